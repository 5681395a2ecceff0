// Turns COPY's input into rows.
#pragma once

#include "batch/row.h"

namespace seqcache::copy {

class Parser {
  public:
    Parser(CopyFromState copy, EState* estate) : copy_(copy), context_(CreateExprContext(estate)) {}

    // Does what NextCopyFrom does. The row's values last until the next call.
    bool read(batch::Row& row) {
        ResetExprContext(context_);
        MemoryContext caller = MemoryContextSwitchTo(context_->ecxt_per_tuple_memory);
        const bool found = NextCopyFrom(copy_, context_, row.values(), row.nulls());
        MemoryContextSwitchTo(caller);
        return found;
    }

    // The line that was read last, without its end. At least 8 more bytes may be read after it.
    const char* line() const { return copy_->line_buf.data; }
    int line_length() const { return copy_->line_buf.len; }

  private:
    CopyFromState copy_;
    ExprContext* context_;  // holds the values of the last row
};

}  // namespace seqcache::copy
