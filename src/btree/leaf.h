// A write-locked leaf, and the adding of a sorted run of entries to it.
//
// This does for many entries, under one lock, what _bt_doinsert does for one that fits its leaf and
// has no possible duplicate. It stops at the first entry of any other kind, which the caller hands
// to stock. So it never waits for a transaction, splits a page, deletes or merges items, or raises
// an error about an entry.
//
// The leaf is the one that stock would lock. It comes from the server's descent, or else from a
// hint: the relation's target block or the leaf map. Under the lock, a hinted page must prove to be
// a live leaf in the tree (linkage.h) with no incomplete split. The entry must be within its high
// key, and after one of its items or its remembered lower bound, so that no leaf to the left could
// take it.
//
// A unique key needs no look at the heap. Stock's inserters of a key all lock the first leaf that
// could hold it, and keep that lock until their entry is in. This is that leaf. If the key is
// strictly below the high key, all versions of it are here, next to where it would go. So if that
// item has another key, the index has no version of it, live or dead, and nobody can add one
// meanwhile. An equal key is left to stock, whatever the state of its row.
//
// Only this one page is locked. All that can fail, which is the comparisons and the test for
// serializable conflicts, comes before the page changes; an error leaves it as it was.
// leaf_write.cpp has the argument for crashes.
#pragma once

#include "btree/index.h"

namespace seqcache::btree {

// Entries are sorted by key, then by heap address. In a unique index their keys all differ,
// and one that may repeat because of a NULL comes alone.
class Leaf {
  public:
    // Entries, each with the offset of the present item that it goes before.
    struct Plan {
        const IndexTuple* entries;
        int count;
        int inside;  // how many of them go before the last item
        std::array<OffsetNumber, MaxIndexTuplesPerPage> offsets;
    };

    // Locks the leaf where stock would start to insert the entry. The index must be writable.
    Leaf(Index& index, Relation table, IndexTuple entry);

    bool is_rightmost() const { return P_RIGHTMOST(opaque_); }

    // How many of the leading entries belong on this leaf. Looks ahead for those that follow.
    int count_belonging(const IndexTuple* entries, int count) const;

    // The bytes that are free for entries and their line pointers.
    Size room() const { return PageGetExactFreeSpace(page_); }

    // How many of the leading entries there is room for.
    int fitting(const IndexTuple* entries, int count) const;

    // Adds leading entries of those that belong here, and returns how many. The next one needs
    // stock code: it does not fit, may be a duplicate, or falls inside a posting list. An interrupt
    // ends the run too.
    int add(const IndexTuple* entries, int count) {
        Plan planned;
        if (plan(entries, count, planned) > 0) carry_out(planned);
        return planned.count;
    }

    // The two halves of add(). In between, a unique index's entries may still get their addresses.
    int plan(const IndexTuple* entries, int count, Plan& plan) const;
    void carry_out(const Plan& plan);

    void release() const { _bt_relbuf(index_.rel, buffer_); }

  private:
    // The first item that is not before an entry.
    struct Place {
        int offset;
        bool clashes;  // a unique key is the same, or the entry falls inside a posting list
    };

    void use(Buffer buffer);
    bool try_buffer(Buffer buffer, IndexTuple entry, const Bound* low);
    bool try_rightmost(IndexTuple entry);
    bool try_map(IndexTuple entry);
    Key key_of(IndexTuple entry) const { return {entry, index_.order.columns(), !unique_}; }
    bool is_before(int offset, IndexTuple entry) const;
    bool is_within_high_key(IndexTuple entry) const;
    Place place_of(IndexTuple entry, int from, int expected_distance) const;

    // leaf_check.cpp; for builds with assertions.
    void assert_may_write(const Plan& plan) const;
    void assert_written(const Plan& plan, Size room_before) const;

    void write(const Plan& plan);
    void merge(const Plan& plan, Size bytes);
    void add_and_log_each(const Plan& plan);

    Index& index_;
    bool unique_;  // whether the entries must differ from all items in their keys

    Buffer buffer_ = InvalidBuffer;
    Page page_ = nullptr;
    BTPageOpaque opaque_ = nullptr;
    int end_ = 0;  // the offset after the last item

    // The entry that a hinted leaf was proved right for, and where it goes.
    IndexTuple searched_entry_ = nullptr;
    Place found_place_{};
};

}  // namespace seqcache::btree
