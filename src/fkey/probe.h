// Finds and locks a parent row without a query.
//
// Stock's check runs SELECT ... FOR KEY SHARE as the parent's owner. A probe does what that query's
// plan would: it scans the parent's unique index, and has the table's access method lock the row in
// the same mode. It stands in only where fkey/constraint.h has found that the owner has the rights,
// and that the index compares keys as the query does.
//
// A probe can only succeed or know nothing. It succeeds if the row is visible, is the newest
// version, and is locked without waiting, and then the query would have found and locked that same
// row. A row that is missing, changed or busy is left to the query, along with every wait and
// error.
#pragma once

#include "fkey/clearance.h"
#include "fkey/partition.h"

namespace seqcache::fkey {

// Keeps the parent, its scan and one snapshot open between keys. An older snapshot than stock's is
// safe: a row that it misses, or that has since gone or changed its key, is left to stock.
//
// It must be discarded once a rollback may have released its locks.
//
// It keeps no page pinned between keys. The next key may wait for a lock, and VACUUM's wait for a
// pin is outside deadlock detection.
class Probe {
  public:
    // For a probe that stays open longer than the current memory context lasts.
    void keep_scans_in(MemoryContext context) { context_ = context; }

    // True if the parent row exists and is now locked FOR KEY SHARE. False proves nothing.
    bool lock_parent(const ChildKey& child, const KeyValues& values, Clearance& clearance);

    // False while another check of the same key might make stock lock more partitions.
    bool has_all_locks() const { return has_all_locks_ || !key_.is_partitioned; }

    bool is_open() const { return parent_ != nullptr; }
    void close();

    // In place of close() between two keys, if other code runs there. It leaves nothing open, but
    // the next key finds the scan ready. The parent must not be partitioned, and the scans must be
    // kept in a context that holds nothing else.
    void set_aside();

  private:
    void open(const ChildKey& child);
    bool resume(const ChildKey& child);
    std::optional<IndexedTable> locate(const ChildKey& child, const KeyValues& values,
                                       Clearance& clearance);
    bool scan_in(Oid table, Oid index, int columns);
    bool fetch_row(int columns, const KeyValues& values);
    bool lock_row();
    void end_scan();
    MemoryContext scan_memory() const {
        return context_ != nullptr ? context_ : CurrentMemoryContext;
    }

    MemoryContext context_ = nullptr;
    Relation parent_ = nullptr;
    uint64 epoch_ = 0;
    ParentKey key_{};
    bool has_all_locks_ = false;
    Snapshot snapshot_ = nullptr;
    ScanKey conditions_ = nullptr;
    IndexScanDesc scan_ = nullptr;
    IndexScanDesc idle_scan_ = nullptr;
    TupleTableSlot* row_ = nullptr;  // has no columns, and so no hold on the table's descriptor
};

}  // namespace seqcache::fkey
