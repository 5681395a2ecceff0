// The server's own steps of a btree split, whose arguments differ between versions.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// Write-locks the key's leaf, and returns the way there, which is empty if the descent began at a
// leaf. Leans on _bt_search, which finishes every incomplete split that it passes.
inline BTStack search_to_write(Relation index, [[maybe_unused]] Relation table, BTScanInsert key,
                               Buffer* leaf) {
    // _bt_insert_parent asserts that there is no target block when it has no stack.
    RelationSetTargetBlock(index, InvalidBlockNumber);
#if PG_VERSION_NUM >= 170000
    return _bt_search(index, table, key, leaf, BT_WRITE);
#elif PG_VERSION_NUM >= 160000
    return _bt_search(index, table, key, leaf, BT_WRITE, nullptr);
#else
    return _bt_search(index, key, leaf, BT_WRITE, nullptr);
#endif
}

// A recycled or new page, empty and write-locked.
inline Buffer allocate_btree_page(Relation index, [[maybe_unused]] Relation table) {
#if PG_VERSION_NUM >= 160000
    return _bt_allocbuf(index, table);
#else
    return _bt_getbuf(index, P_NEW, BT_WRITE);
#endif
}

// Adds the downlink of the page after `left`, and releases `left`. Leans on _bt_finish_split, which
// locks that page itself.
inline void finish_split(Relation index, [[maybe_unused]] Relation table, Buffer left,
                         BTStack stack) {
#if PG_VERSION_NUM >= 160000
    _bt_finish_split(index, table, left, stack);
#else
    _bt_finish_split(index, left, stack);
#endif
}

// _bt_finish_split has a debugging message, which reads as if a split had been interrupted.
inline bool finishes_splits_silently() { return !message_level_is_interesting(DEBUG1); }

}  // namespace seqcache::pg
