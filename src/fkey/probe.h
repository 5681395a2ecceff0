// Finds and locks a parent row without a query.
#pragma once

#include "fkey/constraint.h"

namespace seqcache::fkey {

// Called with each parent index before it is scanned.
extern void (*prepare_index)(Relation index);

// Keeps the parent, its scan and one snapshot open between keys. An older snapshot than stock's is
// safe: a row that it misses, or that has since gone or changed its key, is left to stock.
class Probe {
  public:
    // True if the parent row exists and is now locked FOR KEY SHARE. False proves nothing.
    bool lock_parent(const ChildKey& child, const KeyValues& values);

    bool is_open() const { return parent_ != nullptr; }
    void close();

  private:
    void open(const ChildKey& child);
    bool scan_in(Oid table, Oid index, int columns);
    void end_scan();

    MemoryContext context_ = CurrentMemoryContext;
    Relation parent_ = nullptr;
    ParentKey key_{};
    Snapshot snapshot_ = nullptr;
    ScanKey conditions_ = nullptr;
    IndexScanDesc scan_ = nullptr;
    TupleTableSlot* row_ = nullptr;
};

}  // namespace seqcache::fkey
