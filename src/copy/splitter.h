// Splits lines of text or CSV into fields, and removes their quotes and escapes.
//
// Mirrors CopyReadLineText, CopyReadAttributesText and CopyReadAttributesCSV, for the lines on
// which those raise no error and that have nothing unusual: no end marker, no escape by number, no
// escaped line end, and no quote but around a whole field. It never changes its input.
#pragma once

#include "copy/bytes.h"

namespace seqcache::copy {

struct Field {
    enum class Kind : uint8 { Value, Null, Default };

    const char* text;  // not terminated; kReadAhead more bytes may be read
    int length;
    Kind kind;
};

enum class Split : uint8 {
    Done,
    Incomplete,  // the server would have to read more input too
    Declined,
};

// The bytes that may have a meaning in the format: these three, which need not differ, and line
// ends.
class Specials {
  public:
    Specials(char delimiter, char quote, char escape) {
        delimiter_.fill(delimiter);
        quote_.fill(quote);
        escape_.fill(escape);
    }

    bool include(char byte) const {
        return byte == delimiter_[0] || byte == quote_[0] || byte == escape_[0] || byte == '\n' ||
               byte == '\r';
    }

    Matches among(Bytes bytes) const {
        return (bytes == load<Bytes>(&delimiter_)) | (bytes == load<Bytes>(&quote_)) |
               (bytes == load<Bytes>(&escape_)) | (bytes == '\n') | (bytes == '\r');
    }

  private:
    // The server's memory is not aligned for Bytes.
    using Repeated = std::array<char, sizeof(Bytes)>;

    Repeated delimiter_;
    Repeated quote_;
    Repeated escape_;
};

// Steps from one such byte to the next.
class Scanner {
  public:
    void start(const Specials* specials, const char* from, const char* end) {
        specials_ = specials;
        block_ = from;
        end_ = end;
        found_ = scan_block();
    }

    // A copy can stay in registers while it works.
    void catch_up_with(const Scanner& copy) {
        block_ = copy.block_;
        found_ = copy.found_;
    }

    const char* end() const { return end_; }

    // Returns null at the end.
    const char* next() {
        while (found_ == 0) {
            block_ += kBlock;
            if (block_ >= end_) return nullptr;
            found_ = scan_block();
        }
        const char* at = block_ + pg_rightmost_one_pos64(found_);
        found_ &= found_ - 1;
        return at;
    }

    // Passes over the byte after the last one that was returned.
    void skip(char byte) {
        if (specials_->include(byte)) next();
    }

  private:
    static constexpr int kBlock = 64;

    uint64 scan_block() const {
        uint64 found = 0;
        for (int at = 0; at < kBlock; at += sizeof(Bytes)) {
            found |= uint64{bits_of(specials_->among(load<Bytes>(block_ + at)))} << at;
        }
        return end_ - block_ >= kBlock ? found : found & ((uint64{1} << (end_ - block_)) - 1);
    }

    const Specials* specials_ = nullptr;
    const char* block_ = nullptr;
    const char* end_ = nullptr;
    uint64 found_ = 0;  // in the block, and not yet returned
};

// The text that stands for NULL, or for a default.
class Marker {
  public:
    // Nothing matches a null pointer.
    explicit Marker(const char* text);

    bool matches(const char* text, int length) const {
        // One branch, since many other fields have the same length.
        if (((length ^ length_) | ((load<uint64>(text) ^ head_) & head_mask_)) != 0) return false;
        return length <= static_cast<int>(sizeof(head_)) || memcmp(text, text_, length) == 0;
    }

  private:
    const char* text_;
    int length_;
    uint64 head_ = 0;
    uint64 head_mask_ = 0;
};

class Splitter {
  public:
    explicit Splitter(CopyFromState copy);

    // Whether the options are such that any line can be split.
    static bool suits(CopyFromState copy);

    // Splits the line that begins at `from`.
    Split split(const char* from, const char* end, EolType line_end) {
        scanner_.start(&specials_, from, end);
        next_line_ = from;
        line_end_ = line_end;
        return split_next();
    }

    // Splits the line after one that was Done, in the same input.
    Split split_next() { return is_csv_ ? split_csv() : split_text(); }

    // These describe a line that was Done.
    const Field* fields() const { return fields_; }
    int length() const { return length_; }
    const char* next_line() const { return next_line_; }
    int quoted_newlines() const { return quoted_newlines_; }
    const Marker& null_marker() const { return null_; }

  private:
    class Unescaper;

    Split split_text();
    Split split_csv();
    Split read_quoted(Scanner& scanner, const char*& at, Unescaper& unescaper, Field& field);
    Split finish_line(Scanner& scanner, const char* at, const Field* last);
    Field::Kind kind_of(const char* text, int length) const;

    bool is_csv_;
    char delimiter_;
    char quote_;
    char escape_;
    EolType line_end_ = EOL_UNKNOWN;
    Marker null_;
    Marker default_;
    bool has_default_;
    Specials specials_;
    Scanner scanner_;

    Field* fields_;
    const Field* last_field_;
    MemoryContext context_ = CurrentMemoryContext;
    char* unescaped_ = nullptr;  // holds the fields that had escapes
    const char* next_line_ = nullptr;
    int length_ = 0;
    int quoted_newlines_ = 0;
};

}  // namespace seqcache::copy
