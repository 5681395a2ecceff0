// A statement's own list of foreign-key checks, in place of the server's trigger queue.
//
// Stock queues one event for each row and key, and runs a query for each when the statement ends.
// The list holds only the first row with each key. A later row with that key is never checked: the
// first one's check locks the parent, and the list is used only where no other trigger, and so no
// code that could delete that parent, runs between two checks. If the first row fails, stock would
// have stopped there too.
//
// The checks run when stock's would, after the last index entry, and in its order, so parents are
// locked in the same order. A probe can only pass a row. Any other outcome goes to the server's
// trigger function, which waits or raises the error. After an error the list is dropped along with
// its rows.
#pragma once

#include "fkey/checker.h"
#include "fkey/key_set.h"
#include "fkey/row_list.h"
#include "pg/memory.h"

namespace seqcache::fkey {

// Whether every AFTER INSERT trigger here that can fire checks a NOT DEFERRABLE foreign key
// without users' code. Then nothing can run between the last row and the checks, or between two
// checks. It reads the catalogs, so the triggers must not be the relcache's own.
bool only_checks_keys(const TriggerDesc* triggers);

// Lists the first row with each key, so parents are still locked in row order, then trigger order.
class Backlog {
  public:
    // One table's checks.
    struct Checks {
        int table = -1;  // negative if it has none
    };

    Checks add_table(ResultRelInfo* table);
    void add_row(Checks checks, TupleTableSlot* row);

    // Runs the checks, once all rows and index entries are in.
    void finish(EState* estate);

  private:
    // Shared by the partitions that have inherited the constraint.
    struct Constraint {
        void forget_keys() {
            listed.clear();
            has_listed_null = false;
            repeats_listed = 0;
        }

        Oid root;
        int repeats_wanted;  // because stock's query may lock more when it is run again
        KeySet listed;
        bool has_listed_null;
        int repeats_listed;
        Checker checker;
        Clearance clearance;
    };

    struct Check {
        Trigger* trigger;
        ChildKey key;
        Constraint* constraint;
        uint32 mark;  // its bit in a listed row's marks
    };

    struct Table {
        ResultRelInfo* info;
        pg::Vector<Check> checks;
    };

    Constraint* constraint_of(const ChildKey& key);
    static bool is_new(const Check& check, TupleTableSlot* row);
    uint32 marks_for(int table, TupleTableSlot* row);
    void check_run(const RowList::Run& run, TupleTableSlot* slot, EState* estate);
    bool passes(const Check& check, TupleTableSlot* row);
    void close_probes();

    MemoryContext context_ = CurrentMemoryContext;
    MemoryContext keys_ = nullptr;
    RowList rows_;
    pg::Vector<Table> tables_;
    pg::Vector<Constraint*> constraints_;
    int open_probes_ = 0;
};

}  // namespace seqcache::fkey
