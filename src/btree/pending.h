// Entries for a non-unique btree, collected so that they can be written in sorted runs.
#pragma once

#include "btree/index.h"
#include "btree/sort.h"

namespace seqcache::btree {

// Adding to such an index never waits for a transaction and never finds a conflict, so nobody can
// tell when it happens, as long as it does before the rows become visible.
class Pending {
  public:
    Pending(Index* index, Relation table) : index_(*index), table_(table) {}

    // Returns the memory that the entry takes, or 0 if it is too large and stock must reject it.
    Size add(Datum* values, bool* nulls, ItemPointer row) {
        IndexTuple entry = index_.form_entry(arena_, values, nulls, row);
        if (IndexTupleSize(entry) > pg::max_entry_size()) return 0;
        entries_.push_back(entry);
        // The list of entries may be half empty.
        return IndexTupleSize(entry) + 2 * sizeof(IndexTuple) + kSortBytesPerEntry;
    }

    // The most memory that may be pending, so that the entries can be sorted in one go.
    static constexpr Size kMostBytes = kMostSortedEntries * kSortBytesPerEntry;

    void flush();

  private:
    void write(IndexTuple* entries, int count, bool keep_shape);

    Index& index_;
    Relation table_;
    pg::Arena arena_;
    pg::Vector<IndexTuple> entries_;
};

}  // namespace seqcache::btree
