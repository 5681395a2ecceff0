// Entries for a non-unique btree, collected so that they can be written in sorted runs.
//
// Adding to such an index never waits for a transaction and never finds a duplicate. So nobody can
// tell when it happens, as long as it does before the rows become visible; writeset/write_set.h
// sees to that. The one entry that stock would refuse, an oversize one, is never collected. Each
// write tests for serializable conflicts, and a reader that came earlier has left its predicate
// lock for that test to find.
//
// No page is locked or pinned while entries wait. After an error or a crash they are lost, along
// with their uncommitted rows.
#pragma once

#include "btree/arrival.h"
#include "btree/index.h"
#include "btree/sort.h"

namespace seqcache::btree {

class Pending {
  public:
    Pending(Index* index, Relation table) : index_(*index), table_(table) {}

    // Returns the memory that the entry takes, or 0 if it is too large and stock must reject it.
    Size add(Datum* values, bool* nulls, ItemPointer row) {
        IndexTuple entry = index_.form_entry(arena_, values, nulls, row, kArrivalBytes);
        const Size size = IndexTupleSize(entry);
        if (size > pg::max_entry_size()) return 0;
        arrival_of(entry) = entries_.size();
        entries_.push_back(entry);
        excess_width_ += static_cast<int64>(size) * (static_cast<int64>(size) - kWideEntry);
        // The list of entries may be half empty.
        return kArrivalBytes + size + 2 * sizeof(IndexTuple) + kSortBytesPerEntry;
    }

    // The most memory that may be pending, so that the entries can be sorted in one go.
    static constexpr Size kMostBytes = kMostSortedEntries * kSortBytesPerEntry;

    void flush();

  private:
    // With entries no wider than this, inner pages are a few percent of an index.
    static constexpr int kWideEntry = BLCKSZ / 32;

    bool is_worth_sorting() const;
    void write(IndexTuple* entries, int count);
    int write_first_leaf(IndexTuple* entries, int count);
    void write_in_order(const IndexTuple* entries, int count);
    void write_as_they_came(const IndexTuple* entries, int count);
    void add_by_stock(IndexTuple entry);

    Index& index_;
    Relation table_;
    pg::Arena arena_;
    pg::Vector<IndexTuple> entries_;
    // The sum of size * (size - kWideEntry). Weighted by size like this, it is positive if the
    // average byte belongs to a wide entry.
    int64 excess_width_ = 0;
};

}  // namespace seqcache::btree
