// One table that receives rows: the statement's target, or one of its partitions.
//
// Each row goes through the steps of the server's own insert, in their order: generated columns,
// row-level security, constraints, the partition's bounds, the heap, the indexes, the trigger queue
// and a view's options. The checks are the server's functions. One is left out only where it has
// nothing to test, as NOT NULL has for a row without NULLs. Heap pages are written and logged by
// the table's access method alone.
//
// Rows are in the heap before they have index entries, which is true of each row in stock too.
// Nobody can see them until the transaction commits, and after an error or a crash they are dead
// rows that VACUUM removes, whichever entries they have.
#pragma once

#include "batch/batch.h"
#include "batch/conflict.h"

#include "pg/copy_buffer.h"
#include "pg/heap.h"
#include "writeset/indexes.h"

namespace seqcache::batch {

// What all of a statement's targets have in common.
struct Statement {
    ModifyTableState* node;
    EState* estate;
    bool is_copy;
    OnConflictAction on_conflict;
    Batch batch;
    pg::Arena work;  // for the tuples and index entries of the rows that are being written
    writeset::WriteSet& write_set;
    int heap_options = 0;        // such as TABLE_INSERT_FROZEN
    StockNode* stock = nullptr;  // for the rows that ON CONFLICT DO UPDATE finds a conflict for
    bool has_queued_triggers = false;  // then later rows must not list their foreign keys
    bool puts_off_triggers = false;    // leaves Target::after_insert to the caller
    bool writes_as_stock = false;      // so far, each write to the heap was one of stock COPY's
};

// Whether the heap will take a prepared row.
enum class Fit : uint8 {
    Fits,
    Doubtful,  // only toasting it will tell
    Unformed,  // above the server's limit for one piece of memory
};

class Target {
  public:
    // `drawn` holds the numbers of this table's columns whose values the writer draws.
    Target(Statement* statement, ResultRelInfo* table, const RowFormat* format,
           const Bitmapset* drawn);

    ResultRelInfo* table() const { return table_; }
    const RowFormat& format() const { return format_; }
    writeset::Indexes& indexes() { return indexes_; }

    // True for a partition whose definition changed after the statement was accepted.
    bool needs_single_rows() const { return needs_single_rows_; }

    // Returns false if a BEFORE ROW trigger, which only such a partition has, skips the row.
    bool fire_before_triggers(Row& row);

    // Computes generated columns, forms the tuple and checks the constraints.
    Fit prepare(Row& row) {
        if (generates_) generate(row);
        if (unlikely(!format_.form(row, statement_.work))) return Fit::Unformed;
        if (has_checks_ || format_.has_pointers() || HeapTupleHasNulls(row.tuple())) check(row);
        if (generates_) format_.clear_virtual_slot();
        return row.tuple()->t_len > MaxHeapTupleSize || HeapTupleHasExternal(row.tuple())
                   ? Fit::Doubtful
                   : Fit::Fits;
    }

    // Queues a prepared row for write_heap(). Returns whether it is the first.
    bool enqueue(Row& row) {
        queue_.push_back(row.slot());
        return queue_.size() == 1;
    }

    // COPY's rows may go through a ring of buffers.
    void write_heap(BufferAccessStrategy ring);

    // Gives the next rows of the queue their index entries and triggers. No other table's row comes
    // between the first `unbroken` of them.
    void complete(int count, int unbroken);

    // For ON CONFLICT: how many rows to enqueue for claim_keys(), which may be none.
    int rows_to_offer() const;

    // Writes the leading rows of the queue whose keys are free, and drops the others from it.
    btree::Claim claim_keys();

    // Inserts one prepared row with all its entries, or returns false because it conflicts.
    bool insert_unless_conflict(Row& row);

    // Leaves a row to the server's own node, and returns its RETURNING row, if any.
    TupleTableSlot* hand_to_stock(Row& row);

    // Queues a complete row's triggers, and checks a view's options.
    void after_insert(TupleTableSlot* row, List* recheck);
    bool has_after_work() const { return has_after_work_; }
    TupleTableSlot* slot_for_stored_row() const {
        return ExecGetTriggerNewSlot(statement_.estate, table_);
    }

    pg::PartitionBuffers::Turn turn = 0;
    ConflictTrend trend;

  private:
    void generate(Row& row);
    void check(Row& row);
    void release_queue();

    Statement& statement_;
    ResultRelInfo* table_;
    Relation rel_;
    const RowFormat& format_;
    bool needs_single_rows_;
    writeset::Indexes indexes_;
    std::optional<fkey::Backlog::Checks> key_checks_;
    bool generates_;
    bool checks_partition_;
    bool has_checks_;
    bool has_after_work_;
    pg::Vector<TupleTableSlot*> queue_;
    int completed_ = 0;
    pg::Extent extent_;
};

}  // namespace seqcache::batch
