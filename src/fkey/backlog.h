// A statement's own list of foreign-key checks, in place of the server's trigger queue.
#pragma once

#include "fkey/checker.h"
#include "fkey/row_list.h"
#include "pg/memory.h"

namespace seqcache::fkey {

// Whether every AFTER INSERT trigger here, if there is any, checks a NOT DEFERRABLE foreign key.
// Then nothing can run between the last row and the checks, or between two checks.
bool only_checks_keys(const TriggerDesc* triggers);

// Lists where the rows are, and then checks them in row order and trigger order, as stock does.
class Backlog {
  public:
    // One table's checks.
    struct Checks {
        int table = -1;  // negative if it has none
    };

    // The table must be a heap.
    Checks add_table(ResultRelInfo* table);

    void add_row(Checks checks, TupleTableSlot* row) {
        if (checks.table >= 0) rows_.add(checks.table, row->tts_tid);
    }

    // Runs the checks, once all rows and index entries are in.
    void finish(EState* estate);

  private:
    // Shared by the partitions that have inherited the constraint.
    struct Constraint {
        Oid root;
        Checker checker;
        Clearance clearance;
    };

    struct Check {
        Trigger* trigger;
        ChildKey key;
        Constraint* constraint;  // null, with no key yet, until a row is checked
    };

    struct Table {
        ResultRelInfo* info;
        pg::Vector<Check> checks;
    };

    void prepare(Check& check);
    void check_run(const RowList::Run& run, EState* estate);
    void check_row(const Check& check, Relation table, TupleTableSlot* row);
    void close_probes();

    MemoryContext context_ = CurrentMemoryContext;
    MemoryContext keys_ = nullptr;
    RowList rows_;
    pg::Vector<Table> tables_;
    pg::Vector<Constraint*> constraints_;
    int open_probes_ = 0;
};

}  // namespace seqcache::fkey
