// What a session keeps about one btree.
//
// The files of this folder, from the outside in:
//
// - wrapper.h puts seqcache in front of the index's insert and scan functions.
// - single.h, run.h, pending.h and vacancy.h add one entry, a sorted run, a statement's collected
//   entries, and the keys of an upsert. All of them write through leaf.h.
// - whole_leaves.h adds leaves at the right edge, through last_leaf.h. Every other split is
//   stock's.
// - lookup.h answers equality scans.
// - leaf_map.h guesses a key's leaf for writers and readers, and linkage.h proves that such a page
//   is in the tree.
// - key_order.h compares keys.
#pragma once

#include "btree/key_order.h"
#include "btree/leaf_map.h"
#include "pg/fixed_layout.h"

namespace seqcache::btree {

// False while the index is being rebuilt, and before format 4, in which equal keys got an order.
bool takes_entries(Relation rel);

// How many entries ahead leaves are prefetched.
constexpr int kLookAhead = 2;

// The relcache entry's rd_indam points here, so this lives exactly as long as that entry's other
// index data: at least while the index is open. Its file may change meanwhile.
struct Index {
    explicit Index(Relation index)
        : routine(*index->rd_indam),
          rel(index),
          order(index),
          layout(RelationGetDescr(index), index->rd_indexcxt),
          map(index, &order) {}

    static Index& of_wrapped(Relation index) { return *reinterpret_cast<Index*>(index->rd_indam); }

    bool is_unique() const { return rel->rd_index->indisunique; }

    // An entry is searched for without its row if that is how duplicates are found, and stock looks
    // for none of a key with a NULL. Mirrors the start of _bt_doinsert.
    Key key_of(IndexTuple entry) const {
        const bool may_repeat =
            !is_unique() || (order.has_null(entry) && !rel->rd_index->indnullsnotdistinct);
        return {entry, order.columns(), may_repeat};
    }

    // Finds and prefetches the leaf of an entry that is a few turns away. Takes no lock.
    void look_ahead(IndexTuple entry) {
        if (!growing_right) map.look_ahead(key_of(entry));
    }

    // Whether seqcache may add entries now.
    bool is_writable() const;

    // The entry that btinsert would make for a row, after `headroom` bytes for the caller's use.
    // Mirrors index_form_tuple_context.
    IndexTuple form_entry(pg::Arena& arena, Datum* values, bool* nulls, ItemPointer row,
                          Size headroom = 0) const {
        if (!layout.fits(nulls)) return form_any_entry(arena, values, nulls, row, headroom);
        const Size size = MAXALIGN(sizeof(IndexTupleData) + layout.size());
        auto* entry = reinterpret_cast<IndexTuple>(arena.allocate(headroom + size) + headroom);
        entry->t_tid = *row;
        entry->t_info = size;
        layout.fill(reinterpret_cast<char*>(entry + 1), values);
        return entry;
    }

    // What the last lookup saw, for the next one to prefetch by.
    struct Recent {
        int leaf_items = 1;
        int entry_size = 0;
        int row_size = 0;
    };

    IndexAmRoutine routine;
    Relation rel;
    KeyOrder order;
    pg::FixedLayout layout;
    LeafMap map;
    Recent recent;
    bool growing_right = true;  // whether the last entry went to the rightmost leaf
    int failure_score = 0;      // these two are the back-off of single.cpp
    int entries_to_skip = 0;

  private:
    IndexTuple form_any_entry(pg::Arena& arena, Datum* values, bool* nulls, ItemPointer row,
                              Size headroom) const;
};

}  // namespace seqcache::btree
