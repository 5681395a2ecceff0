// Takes rows from INSERT or COPY and writes them a batch at a time.
//
// A batch is written in parts. The rows of a part are first prepared: routed, formed and checked.
// They are then placed in the heap together, and completed one after another with their index
// entries and triggers. A part ends early where a row must find all earlier ones complete.
#pragma once

#include "batch/router.h"
#include "eligibility/table.h"

namespace seqcache::batch {

// Make it after the BEFORE STATEMENT triggers, in the statement's memory context. After an error it
// needs no cleaning up: the rows that lack index entries die with their transaction.
class Writer {
  public:
    Writer(ModifyTableState* node, const Ids* ids, eligibility::TableFacts facts,
           writeset::WriteSet* write_set);

    const RowFormat& format() const { return format_; }
    Statement& statement() { return statement_; }
    Batch& batch() { return statement_.batch; }

    // Draws the ids of a batch that has just been filled.
    void start_batch();

    // Completes rows of the batch until one has a RETURNING row, which lasts until the next call.
    // Returns null when none is left.
    TupleTableSlot* write_one();

    void write_all();

    // How many of the batch's rows it put in itself, and how many it left out.
    int written() const { return completed_ - skipped_ - handed_over_; }
    int skipped() const { return skipped_; }

    // Writes the pending index entries.
    void flush_indexes();

    // For after flush_indexes(), once all of the statement's rows are in. Runs the foreign-key
    // checks that are not in the trigger queue. It may be called again, and then does nothing.
    void finish(bool follows_stock);

  private:
    // What is known about the keys of the next rows of ON CONFLICT.
    enum class Keys : uint8 { Claimed, LikelyTaken, Unknown };

    bool find_work();
    void prepare_part();
    bool prepare_next();
    void route(Row& row);
    void place();
    TupleTableSlot* complete(int most);
    Keys claim_keys(Target& target);
    TupleTableSlot* resolve(Row& row, Keys keys);
    BufferAccessStrategy ring();

    Statement statement_;
    const Ids& ids_;
    RowFormat format_;
    Router router_;
    bool keeps_partition_order_ = false;
    bool may_wait_ = false;  // whether a row of any target so far can wait for a transaction

    // How many of the batch's rows have passed each step.
    int routed_ = 0;
    int prepared_ = 0;
    int placed_ = 0;
    int completed_ = 0;
    int same_target_until_ = 0;  // from the next row to complete
    Fit last_fit_ = Fit::Fits;   // of the last row prepared; all before it fit
    int claimed_until_ = 0;
    bool is_for_stock_ = false;  // the part is one row, which was not prepared
    int skipped_ = 0;
    int handed_over_ = 0;  // to stock code

    pg::Vector<Target*> queued_;
    Size bytes_written_ = 0;
    BufferAccessStrategy ring_ = nullptr;
};

}  // namespace seqcache::batch
