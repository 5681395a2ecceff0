// Reads an INSERT's rows from the plan below it.
#pragma once

#include "batch/ids.h"
#include "counters/counters.h"

namespace seqcache::batch {

class Source {
  public:
    // Stops the plan from drawing the ids that the writer draws. `below` is for all that is below
    // its top target list.
    Source(PlanState* node, eligibility::Effects below);

    // Fills the batch afresh. Returns false when there are no more rows.
    bool fill(Batch& batch, const RowFormat& format);

    // For a row that could not be read: draws the ids that stock would have drawn before the error.
    void draw_for_failed_row() const;

    const Ids& ids() const { return ids_; }

  private:
    // A column that is a constant, or a column of the top node's input.
    struct PlainColumn {
        int input;    // counted from 0; -1 for a constant
        bool widens;  // from integer to bigint
        bool is_null;
        Datum constant;
    };

    static std::optional<PlainColumn> as_plain_column(const Expr* expression);
    bool find_plain_columns();
    void take_ids_out_of_projection();
    TupleTableSlot* next_input() const;
    TupleTableSlot* next_projected() const;
    bool read_plain(Row& row) const;
    bool read_projected(Row& row, const RowFormat& format) const;
    bool& projected_null(const IdColumn& id) const;

    PlanState* node_;
    Ids ids_;
    bool reads_input_ = false;               // instead of calling the top node
    pg::Vector<PlainColumn> plain_columns_;  // empty unless they replace the whole projection
};

}  // namespace seqcache::batch
