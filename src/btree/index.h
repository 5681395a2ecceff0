// What a session keeps about one btree.
#pragma once

#include "btree/key_order.h"
#include "btree/leaf_map.h"
#include "pg/fixed_layout.h"

namespace seqcache::btree {

// False while the index is being rebuilt, and before format 4, in which equal keys got an order.
bool takes_entries(Relation rel);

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

    // Whether seqcache may add entries now.
    bool is_writable() const;

    // The entry that btinsert would make for a row, after `headroom` bytes for the caller's use.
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
    Buffer rightmost_buffer = InvalidBuffer;  // where the target block was last found
    bool growing_right = true;                // whether the last entry went to the rightmost leaf
    int failures = 0;                         // of single inserts lately; see wrapper.cpp
    int pause = 0;

  private:
    IndexTuple form_any_entry(pg::Arena& arena, Datum* values, bool* nulls, ItemPointer row,
                              Size headroom) const;
};

}  // namespace seqcache::btree
