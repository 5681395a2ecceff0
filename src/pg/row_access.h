// Reads rows with control over which pages stay pinned.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// Drops the pins of a btree scan, which must be restarted before its next use. Leans on btrescan.
inline void unpin_btree_scan(IndexScanDesc scan) {
    if (BTScanPosIsPinned(static_cast<BTScanOpaque>(scan->opaque)->currPos)) {
        index_rescan(scan, nullptr, scan->numberOfKeys, nullptr, 0);
    } else {
        table_index_fetch_reset(scan->xs_heapfetch);
    }
}

// Goes on with another table's slot, or with none, and drops the pin that the present one holds.
inline void switch_slot(TupleTableSlot*& slot, TupleTableSlot* next) {
    if (slot != nullptr && slot != next) ExecClearTuple(slot);
    slot = next;
}

// Puts a heap row that this transaction has inserted into a table's slot, reusing the slot's pin.
// That is enough to read it: nothing prunes such a row, and nothing moves it on a pinned page.
// Mirrors heap_fetch.
inline void fetch_own_row(Relation table, BlockNumber block, int offset, TupleTableSlot* slot) {
    Assert(TTS_IS_BUFFERTUPLE(slot));
    auto* holder = reinterpret_cast<BufferHeapTupleTableSlot*>(slot);
    const bool is_pinned =
        BufferIsValid(holder->buffer) && BufferGetBlockNumber(holder->buffer) == block;
    if (!is_pinned) ExecClearTuple(slot);
    const Buffer buffer = is_pinned ? holder->buffer : ReadBuffer(table, block);
    Page page = BufferGetPage(buffer);
    ItemId item = PageGetItemId(page, offset);
    if (!ItemIdIsNormal(item)) elog(ERROR, "could not fetch a row to check its foreign key");
    HeapTuple row = &holder->base.tupdata;
    row->t_data = reinterpret_cast<HeapTupleHeader>(PageGetItem(page, item));
    row->t_len = ItemIdGetLength(item);
    row->t_tableOid = RelationGetRelid(table);
    ItemPointerSet(&row->t_self, block, offset);
    (is_pinned ? ExecStoreBufferHeapTuple : ExecStorePinnedBufferHeapTuple)(row, slot, buffer);
}

}  // namespace seqcache::pg
