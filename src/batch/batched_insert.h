// Does the work of the executor's ModifyTable node for an INSERT's remaining rows.
#pragma once

#include "batch/source.h"
#include "batch/writer.h"

namespace seqcache::batch {

class BatchedInsert {
  public:
    explicit BatchedInsert(ModifyTableState* node) : node_(node), source_(outerPlanState(node)) {}

    // Checks the source's target list, given the effects of all that is below it.
    std::optional<Decline> check(eligibility::Effects below);

    // The BEFORE STATEMENT triggers have fired. Stock code may have written some rows.
    void start(eligibility::TableFacts facts, uint64 rows_by_stock);

    // Returns the next row of RETURNING, or null once only the AFTER STATEMENT triggers are left.
    TupleTableSlot* next();

    uint64 rows_read() const { return rows_read_; }

  private:
    void end_batch();
    void finish();

    ModifyTableState* node_;
    Source source_;
    Writer* writer_ = nullptr;
    uint64 rows_read_ = 0;
    bool follows_stock_ = false;
    bool exhausted_ = false;
};

}  // namespace seqcache::batch
