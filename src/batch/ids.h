// The columns whose values the writer draws from sequences, a batch at a time.
//
// Stock calls nextval row by row, and this does it column by column. Each row gets the same ids as
// long as no two columns use one sequence and nothing else in the statement calls a sequence
// function. Otherwise the calls stay in the statement's expressions, and run in stock's order.
//
// If a draw fails, or a value does not fit its column, the batch keeps the error for that row, and
// the earlier rows are written first. The ids of the later rows are lost; head_start() bounds how
// many.
#pragma once

#include "batch/batch.h"
#include "eligibility/effects.h"
#include "pg/memory.h"

namespace seqcache::batch {

struct IdColumn {
    int column;  // counted from 0
    Oid sequence;
    Oid type;
    bool is_identity;  // which needs no right to its sequence
};

class Ids {
  public:
    // Notes a column's expression. Call it in the order in which stock evaluates them.
    void consider(int column, const Expr* expression);

    // Notes what else produces the rows.
    void consider(eligibility::Effects effects) { others_.add(effects); }

    // Returns false if the expressions forbid batching. If the order of calls to the sequences
    // could matter, or the expressions cannot be changed, the calls stay where they are.
    bool choose_source(bool can_take_out);

    const pg::Vector<IdColumn>& columns() const { return columns_; }
    bool has_column(int column) const;

    // How many rows the first batch may have, so that a failure wastes few ids; see Batch.
    int head_start() const;

    bool are_used() const { return !columns_.empty() || others_.sequence_calls > 0; }

    void fill(Batch& batch) const;

    // Draws one value of a column, and raises the error if it does not fit.
    static void draw_one(const IdColumn& id);

  private:
    pg::Vector<IdColumn> columns_;
    eligibility::Effects others_;
};

}  // namespace seqcache::batch
