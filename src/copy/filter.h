// Drops the lines that WHERE excludes or that ON_ERROR skips.
#pragma once

#include "batch/row.h"
#include "pg/copy_options.h"

namespace seqcache::copy {

class Filter {
  public:
    enum class Verdict : uint8 {
        Keep,
        Drop,
        // Stock gives notice of the line only if no earlier row has failed. Write those, and then
        // call announce() before the next line is read.
        DropWithNotice,
    };

    Filter(CopyFromState copy, EState* estate, const batch::RowFormat* format, int64 excluded)
        : copy_(copy), estate_(estate), format_(*format), bad_lines_(copy), excluded_(excluded) {}

    static bool is_needed(CopyFromState copy) {
        return copy->whereClause != nullptr || pg::BadLines::are_skipped(copy);
    }

    // For the row that the parser has just read.
    Verdict judge(batch::Row& row) {
        if (bad_lines_.found_one()) {
            if (bad_lines_.are_announced()) return Verdict::DropWithNotice;
            bad_lines_.skip();
            return Verdict::Drop;
        }
        if (copy_->whereClause == nullptr || meets_where(row)) return Verdict::Keep;
        pgstat_progress_update_param(PROGRESS_COPY_TUPLES_EXCLUDED, ++excluded_);
        return Verdict::Drop;
    }

    void announce() const { bad_lines_.skip(); }

    // For after the last row.
    void sum_up() const { bad_lines_.sum_up(); }

    int64 excluded() const { return excluded_; }

  private:
    bool meets_where(batch::Row& row) const {
        ExprContext* context = GetPerTupleExprContext(estate_);
        context->ecxt_scantuple = format_.as_virtual_slot(row);
        return ExecQualAndReset(copy_->qualexpr, context);
    }

    CopyFromState copy_;
    EState* estate_;
    const batch::RowFormat& format_;
    pg::BadLines bad_lines_;
    int64 excluded_;
};

}  // namespace seqcache::copy
