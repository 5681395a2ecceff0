// Reading a locked btree page.
#pragma once

#include "pg/server.h"

namespace seqcache::btree {

inline IndexTuple item_at(Page page, int offset) {
    return reinterpret_cast<IndexTuple>(PageGetItem(page, PageGetItemId(page, offset)));
}

// What an entry takes of a page.
inline Size space_for(IndexTuple entry) { return IndexTupleSize(entry) + sizeof(ItemIdData); }

// Makes the tests of _bt_checkpage too. Stock's descent then raises the error for a bad page.
inline bool is_live_leaf(Page page) {
    if (PageIsNew(page) || PageGetSpecialSize(page) != MAXALIGN(sizeof(BTPageOpaqueData))) {
        return false;
    }
    BTPageOpaque opaque = BTPageGetOpaque(page);
    return P_ISLEAF(opaque) && !P_IGNORE(opaque);
}

// In older formats equal keys have no order, and may be on either side of a pivot.
inline bool has_format_4(Relation index) {
    bool ordered_by_address = false;
    bool equal_images = false;
    _bt_metaversion(index, &ordered_by_address, &equal_images);
    return ordered_by_address;
}

// Mirrors BTreeTupleGetNAtts, for a pivot of an index in format 4.
inline int columns_of_pivot(IndexTuple pivot) {
    Assert(BTreeTupleIsPivot(pivot));
    return ItemPointerGetOffsetNumberNoCheck(&pivot->t_tid) & BT_OFFSET_MASK;
}

// Heap addresses as numbers, in the order that breaks ties between equal keys.
inline uint64 tid_number(const ItemPointerData* tid) {
    return uint64{ItemPointerGetBlockNumberNoCheck(tid)} << 16 |
           ItemPointerGetOffsetNumberNoCheck(tid);
}

}  // namespace seqcache::btree
