// Does the work of the executor's ModifyTable node for an INSERT's remaining rows.
//
// The source runs a batch ahead of the writes. eligibility/statement.h has shown that nothing in
// the statement could notice: no code runs that could take a new snapshot, and the statement's own
// hides its rows. RETURNING is projected for each row after its index entries, as in stock, and all
// entries are in before the first AFTER trigger. batch/batch.h says how an error keeps to stock's
// row.
#pragma once

#include "batch/source.h"
#include "batch/writer.h"
#include "eligibility/statement.h"

namespace seqcache::batch {

class BatchedInsert {
  public:
    // The BEFORE STATEMENT triggers have fired. Stock code, whose function for the node is given,
    // may have written some rows.
    BatchedInsert(ModifyTableState* node, ExecProcNodeMtd stock, eligibility::Judgement judgement,
                  uint64 rows_by_stock);

    // Returns the next row of RETURNING, or null once all rows and their entries are in.
    TupleTableSlot* next();

    void flush() { writer_->flush_indexes(); }

    // Runs the foreign-key checks that are not in the trigger queue, once all of the statement's
    // rows are in.
    void check_keys() { writer_->finish(follows_stock_); }

    uint64 rows_read() const { return rows_read_; }

  private:
    void end_batch();

    ModifyTableState* node_;
    Source source_;
    Writer* writer_;
    uint64 rows_read_;
    int rows_in_batch_ = 0;  // as it was read
    bool follows_stock_;
    bool exhausted_ = false;
};

}  // namespace seqcache::batch
