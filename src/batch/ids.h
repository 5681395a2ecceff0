// The columns whose values the writer draws from sequences, a batch at a time.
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
