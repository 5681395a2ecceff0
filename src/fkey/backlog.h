// A statement's own list of foreign-key checks, in place of the server's trigger queue.
#pragma once

#include "fkey/key_set.h"
#include "fkey/probe.h"
#include "pg/memory.h"

namespace seqcache::fkey {

// Whether every AFTER INSERT trigger here, if there is any, checks a NOT DEFERRABLE foreign key.
// Then nothing can run between the last row and the checks, or between two checks.
bool only_checks_keys(const TriggerDesc* triggers);

// Lists the first row with each key, so parents are still locked in row order, then trigger order.
class Backlog {
  public:
    // One table's checks.
    struct Checks {
        int from = 0;
        int to = 0;
    };

    Backlog();

    Checks add_table(ResultRelInfo* table);
    void add_row(Checks checks, TupleTableSlot* row);

    // Runs the checks, once all rows and index entries are in.
    void finish(EState* estate);

  private:
    struct Check {
        ResultRelInfo* table;
        Trigger* trigger;
        ChildKey key;
        KeySet listed;
        Probe probe;
    };

    struct Item {
        int check;
        ItemPointerData row;
    };

    void spill();
    void run_items(EState* estate);
    void run(Check& check, TupleTableSlot* row);
    void close_probes();

    MemoryContext context_ = CurrentMemoryContext;
    MemoryContext keys_;
    pg::Vector<Check*> checks_;
    pg::Vector<Item> items_;
    pg::Vector<Probe*> open_probes_;
    BufFile* file_ = nullptr;
    int64 spills_ = 0;
};

}  // namespace seqcache::fkey
