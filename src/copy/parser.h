// Turns COPY's input into rows, faster than the server's own parser and with the same result.
//
// It works on the server's buffer and keeps the server's state, so the two can take turns at any
// line. A line that is not wholly in the buffer, or not plainly well formed, is left to
// NextCopyFrom with nothing consumed. So is the first line of text, which may be a header and
// decides how lines end. Every error about the format is therefore the server's.
//
// In the other lines, the usual spellings of common types are parsed here. Any other field goes to
// its type's input function, in the order of the columns and with the server's error context, and
// so does every value that may be wrong.
#pragma once

#include "batch/row.h"
#include "copy/column.h"
#include "copy/splitter.h"
#include "pg/input_buffer.h"

namespace seqcache::copy {

// How much of a line is kept for errors. The server shows at most 100 bytes, up to the end of a
// character, and must be able to see that there are more. This is a whole number of words, too.
constexpr int kKeptOfLine = 112;

class Parser {
  public:
    Parser(CopyFromState copy, EState* estate);

    // Has values made where Batch::fill would copy them to. Only for a caller that keeps every row.
    void keep_values_in(pg::Arena& arena) { kept_in_ = &arena; }

    // Does what NextCopyFrom does. The row's values last until the next call.
    bool read(batch::Row& row);

    // The line that was read last, without its end. At least 8 more bytes may be read after it.
    const char* line() const { return line_; }
    int line_length() const { return line_length_; }

  private:
    bool read_directly(Datum* values, bool* nulls);
    bool read_by_server(Datum* values, bool* nulls);
    bool find_line();
    Split split();
    Split split_binary();
    void take_line();

    bool parse_text(Datum* values, bool* nulls, pg::Arena& arena);
    bool marks_only_defaults();
    bool call_input(const Column& column, Field field, Datum& value, bool& is_null);
    void show_soft_error(int position, Field field);
    void parse_binary(Datum* values, bool* nulls, pg::Arena& arena);
    Datum call_receive(const Column& column, const char* data, int length);
    void compute_defaults(Datum* values, bool* nulls);

    void note_failure();
    MemoryContext enter_row_context();
    void name_column(const Column& column);

    CopyFromState copy_;
    ExprContext* context_;  // holds what the server has made for the last row
    bool has_used_context_ = false;
    int width_;
    bool has_default_marker_;
    bool can_read_directly_;
    pg::Vector<Column> columns_;  // in the input's order
    pg::IsoLetters letters_;
    pg::Arena* kept_in_ = nullptr;
    pg::Arena own_arena_;
    pg::Vector<char> field_text_;  // for an input function

    pg::InputBuffer input_;
    Splitter splitter_;
    bool follows_own_line_ =
        false;          // whether the last line was ours, and the buffer is as it was then
    int failures_ = 0;  // in a row
    int lines_for_server_ = 0;

    const char* line_ = nullptr;
    int line_length_ = 0;
    const char* next_line_ = nullptr;
};

}  // namespace seqcache::copy
