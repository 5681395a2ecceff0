// Mirrors NextCopyFrom, and from 18 on CopyFromTextLikeOneRow and CopyFromBinaryOneRow.
#include "copy/parser.h"

#include "copy/binary_field.h"
#include "copy/text_field.h"
#include "counters/counters.h"

namespace seqcache::copy {

Parser::Parser(CopyFromState copy, EState* estate)
    : copy_(copy),
      context_(CreateExprContext(estate)),
      width_(RelationGetNumberOfAttributes(copy->rel)),
      has_default_marker_(pg::default_marker(copy) != nullptr),
      can_read_directly_(kIsLittleEndian && copy->attnumlist != NIL &&
                         copy->convert_select_flags == nullptr && Splitter::suits(copy)),
      input_(copy, kReadAhead),
      splitter_(copy) {
    columns_.make_room_for(list_length(copy->attnumlist));
    for (int i = 0; i < list_length(copy->attnumlist); i++) {
        columns_.push_back(Column(copy, list_nth_int(copy->attnumlist, i) - 1));
    }
}

inline MemoryContext Parser::enter_row_context() {
    has_used_context_ = true;
    return MemoryContextSwitchTo(context_->ecxt_per_tuple_memory);
}

void Parser::name_column(const Column& column) {
    copy_->cur_attname =
        NameStr(TupleDescAttr(RelationGetDescr(copy_->rel), column.number)->attname);
}

// A line that ends up with the server has been split twice. So after n such lines in a row, the
// next n / 4, and at most 64, go to the server untried.
void Parser::note_failure() {
    constexpr int kFailuresPerServerLine = 4;
    constexpr int kMostFailures = 256;
    failures_ = std::min(failures_ + 1, kMostFailures);
    lines_for_server_ = failures_ / kFailuresPerServerLine;
}

// Finding the line

inline Split Parser::split_binary() {
    const char* at = input_.begin();
    const char* end = input_.end();
    if (end - at < static_cast<int>(sizeof(int16))) return Split::Incomplete;
    if (read_int16(at) != columns_.size()) return Split::Declined;
    at += sizeof(int16);
    for (int i = 0; i < columns_.size(); i++) {
        if (end - at < static_cast<int>(sizeof(int32))) return Split::Incomplete;
        const int length = read_int32(at);
        at += sizeof(int32);
        if (length < -1 || length > RAW_BUF_SIZE) return Split::Declined;
        if (length > end - at) return Split::Incomplete;
        at += std::max(length, 0);
    }
    next_line_ = at;
    return Split::Done;
}

inline Split Parser::split() {
    if (!follows_own_line_) input_.ensure_margin();
    if (input_.begin() == input_.end()) return Split::Incomplete;
    if (copy_->opts.binary) return split_binary();
    return follows_own_line_ ? splitter_.split_next()
                             : splitter_.split(input_.begin(), input_.end(), copy_->eol_type);
}

inline bool Parser::find_line() {
    // Each message means splitting the line again.
    constexpr int kMostMessages = 4;
    constexpr int kLongestBeginning = 4096;
    for (int messages = 0;; messages++) {
        const Split result = split();
        follows_own_line_ = result == Split::Done;
        if (likely(follows_own_line_)) return true;
        if (result == Split::Declined || messages == kMostMessages ||
            input_.end() - input_.begin() > kLongestBeginning || !input_.receive_more()) {
            return false;
        }
    }
}

// Leaves the server's state as it is once CopyReadLine has returned, but with only as much in
// line_buf as an error shows.
inline void Parser::take_line() {
    line_ = input_.begin();
    line_length_ = splitter_.length();
    input_.move_to(splitter_.next_line());
    copy_->cur_lineno += 1 + splitter_.quoted_newlines();

    static_assert(kKeptOfLine <= kReadAhead);
    StringInfoData& shown = copy_->line_buf;
    Assert(shown.maxlen > kKeptOfLine);
    char* text = shown.data;
    shown.len = std::min(line_length_, kKeptOfLine);
    memcpy(text, line_, kKeptOfLine);
    text[std::min(line_length_, kKeptOfLine)] = '\0';
    copy_->line_buf_valid = true;
}

// Text and CSV

// A marker in a column that has no default is an error.
bool Parser::marks_only_defaults() {
    for (int i = 0; i < columns_.size(); i++) {
        const bool is_marked = splitter_.fields()[i].kind == Field::Kind::Default;
        if (pg::mark_default(copy_, columns_[i].number, is_marked) == nullptr && is_marked)
            return false;
    }
    return true;
}

// Returns false after a soft error.
inline bool Parser::call_input(const Column& column, Field field, Datum& value, bool& is_null) {
    MemoryContext caller = enter_row_context();
    char* text = nullptr;
    if (field.kind != Field::Kind::Null) {
        field_text_.make_room_for(field.length + 1);
        text = field_text_.begin();
        pg::copy_bytes(text, field.text, field.length);
        text[field.length] = '\0';
    }
    name_column(column);
    copy_->cur_attval = text;
    bool is_good = true;
    if (field.kind == Field::Kind::Default) {
        value = ExecEvalExpr(pg::mark_default(copy_, column.number, true), context_, &is_null);
    } else {
        count(Counter::CopyFieldsDeclined);
        is_good = pg::call_input_function(copy_, column.number, text, column.typmod, value);
    }
    if (is_good) copy_->cur_attname = copy_->cur_attval = nullptr;
    MemoryContextSwitchTo(caller);
    return is_good;
}

// After a soft error the server goes on pointing at the field in its own buffer, and shows whatever
// is there if the next line is malformed. So it splits this line too.
void Parser::show_soft_error(int position, Field field) {
    input_.move_to(line_);
    copy_->cur_lineno -= 1 + splitter_.quoted_newlines();
    follows_own_line_ = false;
    note_failure();
    char** fields = nullptr;
    int count = 0;
    NextCopyFromRawFields(copy_, &fields, &count);
    copy_->cur_attval = field.kind == Field::Kind::Null ? nullptr
                        : fields[position] == nullptr   ? copy_->opts.null_print
                                                        : fields[position];
}

// Returns false after a soft error.
inline bool Parser::parse_text(Datum* values, bool* nulls, pg::Arena& arena) {
    take_line();
    copy_->cur_attname = copy_->cur_attval = nullptr;
    const Field* next_field = splitter_.fields();
    for (Column& column : columns_) {
        Field field = *next_field++;
        if (unlikely(column.force_null || column.force_not_null)) {
            if (field.kind == Field::Kind::Null) {
                if (column.force_not_null) field.kind = Field::Kind::Value;
            } else if (column.force_null &&
                       splitter_.null_marker().matches(field.text, field.length)) {
                field.kind = Field::Kind::Null;
            }
        }
        Datum& value = values[column.number];
        nulls[column.number] = field.kind == Field::Kind::Null;
        if (likely(field.kind == Field::Kind::Value)) {
            if (likely(parse_text_field(field.text, field.length, column, letters_, arena, value)))
                continue;
        } else if (field.kind == Field::Kind::Null && !column.checks_nulls) {
            value = 0;
            continue;
        }
        if (!call_input(column, field, value, nulls[column.number])) {
            show_soft_error(static_cast<int>(&column - columns_.begin()), field);
            for (const Column* rest = &column + 1; rest < columns_.end(); rest++) {
                values[rest->number] = 0;
                nulls[rest->number] = true;
            }
            return false;
        }
    }
    return true;
}

// Binary

// Mirrors CopyReadBinaryAttribute. A NULL has the length -1.
Datum Parser::call_receive(const Column& column, const char* data, int length) {
    count(Counter::CopyFieldsDeclined);
    MemoryContext caller = enter_row_context();
    name_column(column);
    StringInfo field = length < 0 ? nullptr : &copy_->attribute_buf;
    if (field != nullptr) {
        resetStringInfo(field);
        appendBinaryStringInfo(field, data, length);
    }
    const Datum value = ReceiveFunctionCall(&copy_->in_functions[column.number], field,
                                            copy_->typioparams[column.number], column.typmod);
    if (field != nullptr && field->cursor != field->len) {
        ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
                errmsg("incorrect binary data format"));
    }
    copy_->cur_attname = nullptr;
    MemoryContextSwitchTo(caller);
    return value;
}

inline void Parser::parse_binary(Datum* values, bool* nulls, pg::Arena& arena) {
    const char* at = input_.begin() + sizeof(int16);
    input_.move_to(next_line_);
    copy_->cur_lineno++;
    for (const Column& column : columns_) {
        const int length = read_int32(at);
        at += sizeof(int32);
        Datum& value = values[column.number];
        nulls[column.number] = length < 0;
        if (length < 0) {
            value = column.checks_nulls ? call_receive(column, nullptr, length) : 0;
            continue;
        }
        if (unlikely(!receive_binary_field(at, length, column, arena, value)))
            value = call_receive(column, at, length);
        at += length;
    }
}

// The row

void Parser::compute_defaults(Datum* values, bool* nulls) {
    MemoryContext caller = enter_row_context();
    for (int i = 0; i < copy_->num_defaults; i++) {
        const int column = copy_->defmap[i];
        values[column] = ExecEvalExpr(pg::missing_default(copy_, i), context_, &nulls[column]);
    }
    MemoryContextSwitchTo(caller);
}

// Returns false, with nothing consumed, if the line is left to the server.
pg_attribute_always_inline bool Parser::read_directly(Datum* values, bool* nulls) {
    if (!find_line() || (unlikely(has_default_marker_) && !marks_only_defaults())) return false;
    if (columns_.size() < width_) {
        std::fill_n(values, width_, 0);
        std::fill_n(nulls, width_, true);
    }
    constexpr Size kMostHeld = Size{32} * 1024;
    if (kept_in_ == nullptr && own_arena_.used() > kMostHeld) own_arena_.reset();
    pg::Arena& arena = kept_in_ != nullptr ? *kept_in_ : own_arena_;
    if (copy_->opts.binary) {
        parse_binary(values, nulls, arena);
    } else if (!parse_text(values, nulls, arena) && !pg::kComputesDefaultsOfBadLines) {
        return true;
    }
    if (copy_->num_defaults > 0) compute_defaults(values, nulls);
    return true;
}

bool Parser::read_by_server(Datum* values, bool* nulls) {
    follows_own_line_ = false;
    MemoryContext caller = enter_row_context();
    const bool found = NextCopyFrom(copy_, context_, values, nulls);
    MemoryContextSwitchTo(caller);
    line_ = copy_->line_buf.data;
    line_length_ = copy_->line_buf.len;
    count(Counter::CopyLinesDeclined, found ? 1 : 0);
    return found;
}

bool Parser::read(batch::Row& row) {
    if (std::exchange(has_used_context_, false)) ResetExprContext(context_);
    if (unlikely(lines_for_server_ > 0)) {
        lines_for_server_--;
    } else if (can_read_directly_ && (copy_->eol_type != EOL_UNKNOWN || copy_->opts.binary)) {
        const int earlier_failures = failures_;
        if (likely(read_directly(row.values(), row.nulls()))) {
            if (failures_ == earlier_failures && lines_for_server_ == 0) failures_ = 0;
            return true;
        }
        note_failure();
    }
    return read_by_server(row.values(), row.nulls());
}

}  // namespace seqcache::copy
