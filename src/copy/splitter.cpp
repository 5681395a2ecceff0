#include "copy/splitter.h"

#include "pg/memory.h"
#include "pg/parsing.h"

namespace seqcache::copy {
namespace {

bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

// What a byte stands for after a backslash, or zero if that is left to the server.
char unescaped(char byte) {
    switch (byte) {
        case 'b':
            return '\b';
        case 'f':
            return '\f';
        case 'n':
            return '\n';
        case 'r':
            return '\r';
        case 't':
            return '\t';
        case 'v':
            return '\v';
        default:
            const bool is_number = byte == 'x' || (byte >= '0' && byte <= '7');
            return is_number || byte == '.' || is_line_end(byte) ? '\0' : byte;
    }
}

}  // namespace

Marker::Marker(const char* text)
    : text_(text), length_(text == nullptr ? -1 : static_cast<int>(strlen(text))) {
    if (length_ <= 0) return;
    const Size size = std::min<Size>(length_, sizeof(head_));
    memcpy(&head_, text, size);
    memset(&head_mask_, 0xFF, size);
}

// Puts together the fields of one line that have escapes. The others stay where they are.
class Splitter::Unescaper {
  public:
    explicit Unescaper(Splitter& splitter) : splitter_(splitter) {}

    // Replaces the two bytes at `at`, in a field that begins at `start`.
    void replace(const char* start, const char* at, char byte) {
        if (field_ == nullptr) {
            field_ = out_ = out_ == nullptr ? buffer() : out_;
            rest_ = start;
        }
        copy_until(at);
        *out_++ = byte;
        rest_ = at + 2;
    }

    Field finish(const char* start, const char* end, Field::Kind kind) {
        if (likely(field_ == nullptr)) return {start, static_cast<int>(end - start), kind};
        copy_until(end);
        const char* text = std::exchange(field_, nullptr);
        return {text, static_cast<int>(out_ - text), kind};
    }

  private:
    char* buffer() const {
        char*& buffer = splitter_.unescaped_;
        if (buffer == nullptr)
            buffer = pg::make_array<char>(INPUT_BUF_SIZE + kReadAhead, splitter_.context_);
        return buffer;
    }

    void copy_until(const char* end) {
        const Size size = end - rest_;
        if (size <= 2 * sizeof(Bytes)) {
            memcpy(out_, rest_, 2 * sizeof(Bytes));
        } else {
            memcpy(out_, rest_, size);
        }
        out_ += size;
    }

    Splitter& splitter_;
    char* field_ = nullptr;  // null until the present field has had an escape
    char* out_ = nullptr;
    const char* rest_ = nullptr;  // of the field in the input
};

Splitter::Splitter(CopyFromState copy)
    : is_csv_(copy->opts.csv_mode),
      delimiter_(copy->opts.delim[0]),
      quote_(is_csv_ ? copy->opts.quote[0] : '\\'),
      escape_(is_csv_ ? copy->opts.escape[0] : '\\'),
      null_(copy->opts.null_print),
      default_(pg::default_marker(copy)),
      has_default_(pg::default_marker(copy) != nullptr),
      specials_(delimiter_, quote_, escape_),
      fields_(pg::make_array<Field>(list_length(copy->attnumlist))),
      last_field_(fields_ + list_length(copy->attnumlist) - 1) {}

bool Splitter::suits(CopyFromState copy) {
    return !copy->opts.csv_mode ||
           (!is_line_end(copy->opts.quote[0]) && !is_line_end(copy->opts.escape[0]));
}

inline Field::Kind Splitter::kind_of(const char* text, int length) const {
    if (null_.matches(text, length)) return Field::Kind::Null;
    if (unlikely(has_default_) && default_.matches(text, length)) return Field::Kind::Default;
    return Field::Kind::Value;
}

// `at` is where the line's last field ends.
pg_attribute_always_inline Split Splitter::finish_line(Scanner& scanner, const char* at,
                                                       const Field* last) {
    if (last != last_field_ || *at != (line_end_ == EOL_NL ? '\n' : '\r')) return Split::Declined;
    length_ = static_cast<int>(at - next_line_);
    if (line_end_ != EOL_NL) {
        // The server may look at the next byte, and report it here if it is badly encoded.
        if (at + 1 == scanner.end())
            return line_end_ == EOL_CR ? Split::Declined : Split::Incomplete;
        if (line_end_ == EOL_CRNL) {
            if (*++at != '\n') return Split::Declined;
            scanner.next();
        }
    }
    next_line_ = at + 1;
    scanner_.catch_up_with(scanner);
    return Split::Done;
}

Split Splitter::split_text() {
    Scanner scanner = scanner_;
    Unescaper unescaper(*this);
    const char* start = next_line_;
    for (Field* field = fields_;;) {
        const char* at = scanner.next();
        if (at == nullptr) return Split::Incomplete;
        if (*at == '\\') {
            if (at + 1 == scanner.end()) return Split::Incomplete;
            const char byte = unescaped(at[1]);
            if (byte == '\0') return Split::Declined;
            unescaper.replace(start, at, byte);
            scanner.skip(at[1]);
            continue;
        }
        *field = unescaper.finish(start, at, kind_of(start, static_cast<int>(at - start)));
        if (*at != delimiter_) return finish_line(scanner, at, field);
        if (field++ == last_field_) return Split::Declined;
        start = at + 1;
    }
}

// Moves `at` from the opening quote to the byte after the closing one.
pg_attribute_always_inline Split Splitter::read_quoted(Scanner& scanner, const char*& at,
                                                       Unescaper& unescaper, Field& field) {
    const char* start = at + 1;
    for (;;) {
        at = scanner.next();
        if (at == nullptr || at + 1 == scanner.end()) return Split::Incomplete;
        if (*at == escape_ && (at[1] == quote_ || at[1] == escape_)) {
            unescaper.replace(start, at, at[1]);
            scanner.next();
        } else if (*at == quote_) {
            break;
        } else if (*at == (line_end_ == EOL_NL ? '\n' : '\r')) {
            quoted_newlines_++;
        }
    }
    field = unescaper.finish(start, at, Field::Kind::Value);
    at++;
    return scanner.next() == at ? Split::Done : Split::Declined;
}

Split Splitter::split_csv() {
    Scanner scanner = scanner_;
    Unescaper unescaper(*this);
    const char* start = next_line_;
    // Before 18 this may be the end marker.
    if (scanner.end() - start >= 2 && start[0] == '\\' && start[1] == '.') return Split::Declined;
    quoted_newlines_ = 0;
    for (Field* field = fields_;;) {
        const char* at = scanner.next();
        if (at == nullptr) return Split::Incomplete;
        if (*at == delimiter_ || is_line_end(*at)) {
            const int length = static_cast<int>(at - start);
            *field = {start, length, kind_of(start, length)};
        } else if (*at != quote_) {
            continue;  // Outside quotes the escape is an ordinary byte.
        } else if (at != start) {
            return Split::Declined;
        } else if (const Split split = read_quoted(scanner, at, unescaper, *field);
                   split != Split::Done) {
            return split;
        }
        if (*at != delimiter_) return finish_line(scanner, at, field);
        if (field++ == last_field_) return Split::Declined;
        start = at + 1;
    }
}

}  // namespace seqcache::copy
