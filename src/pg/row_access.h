// Reads rows with control over which pages stay pinned.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// Drops the pins of a btree scan, which must be restarted before its next use.
inline void unpin_btree_scan(IndexScanDesc scan) {
    if (BTScanPosIsPinned(static_cast<BTScanOpaque>(scan->opaque)->currPos)) {
        index_rescan(scan, nullptr, scan->numberOfKeys, nullptr, 0);
    } else {
        table_index_fetch_reset(scan->xs_heapfetch);
    }
}

// A heap row that this transaction has inserted. The pin is enough to read it: nothing prunes such
// a row, and nothing moves it on a pinned page.
inline HeapTupleData own_row(Relation table, Buffer pinned, BlockNumber block,
                             OffsetNumber offset) {
    Assert(table->rd_tableam == GetHeapamTableAmRoutine());
    Page page = BufferGetPage(pinned);
    ItemId item = PageGetItemId(page, offset);
    if (!ItemIdIsNormal(item)) elog(ERROR, "could not fetch a row to check its foreign key");
    HeapTupleData row;
    row.t_data = reinterpret_cast<HeapTupleHeader>(PageGetItem(page, item));
    row.t_len = ItemIdGetLength(item);
    row.t_tableOid = RelationGetRelid(table);
    ItemPointerSet(&row.t_self, block, offset);
    return row;
}

}  // namespace seqcache::pg
