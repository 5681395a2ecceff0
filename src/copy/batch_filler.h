// Fills a writer's batches with the lines of a COPY, and tells which line an error is about.
#pragma once

#include "batch/writer.h"
#include "copy/filter.h"
#include "copy/parser.h"
#include "pg/copy_watch.h"

namespace seqcache::copy {

class BatchFiller {
  public:
    // Starts with the row that CopyFrom has read, if there is one.
    BatchFiller(CopyFromState copy, batch::Writer* writer, const batch::Ids& ids,
                const pg::CopyPosition& start);

    // Fills the batch afresh, once the last one is written. Returns false at the end of the input.
    bool fill();

    // Of the batch's lines, if the statement puts its triggers off.
    const pg::Vector<int>& line_lengths() const { return line_lengths_; }

    const Filter& filter() const { return filter_; }

    // Has the server describe the line that an error is about, as it would have without a batch.
    static void add_context(void* argument);

  private:
    bool read(batch::Row& row);
    bool read_filtered(batch::Row& row);
    bool take_stock_row(batch::Row& row);
    void keep_line(batch::Row& row, const char* line, int length);

    CopyFromState copy_;
    batch::Writer& writer_;
    batch::Batch& batch_;
    const batch::Ids& ids_;
    Filter filter_;
    Parser parser_;
    TupleTableSlot* stock_row_;
    bool stock_would_buffer_;
    pg::CopyBuffer stock_buffer_;
    bool fills_stock_buffer_ = false;  // of the last row
    pg::Vector<int> line_lengths_;
    int64 rows_read_;
    int64 lines_filtered_ = 0;
    int64 last_line_ = PG_INT64_MAX;  // of those, that the batch may reach
    bool owes_notice_ = false;
    bool has_ended_ = false;
};

}  // namespace seqcache::copy
