#include "pg/heap.h"

#include "pg/buffers.h"

namespace seqcache::pg {
namespace {

Size space_for(const TupleTableSlot* row) {
    return MAXALIGN(reinterpret_cast<const HeapTupleTableSlot*>(row)->tuple->t_len) +
           sizeof(ItemIdData);
}

// Rows of one size never fit into the gaps that they leave, so spare pages cannot change their
// order. Rows of several sizes would take a spare page where stock fills a gap.
bool have_one_size(TupleTableSlot* const* rows, int count) {
    const Size space = space_for(rows[0]);
    return space < TOAST_TUPLE_THRESHOLD &&
           std::all_of(rows, rows + count, [space](auto* row) { return space_for(row) == space; });
}

}  // namespace

void insert_rows(Relation table, TupleTableSlot** rows, int count, CommandId command, int options,
                 BulkInsertState bulk) {
    // From 16 on the server extends the table by as many pages as one call's rows need.
    if (PG_VERSION_NUM < 160000 || bulk != nullptr || have_one_size(rows, count)) {
        table_multi_insert(table, rows, count, command, options, bulk);
        return;
    }
    const Size page = BLCKSZ - SizeOfPageHeaderData -
                      RelationGetTargetPageFreeSpace(table, HEAP_DEFAULT_FILLFACTOR);
    for (int from = 0, to = 0; from < count; from = to) {
        Size used = space_for(rows[to++]);
        for (; to < count && used + space_for(rows[to]) <= page; to++) used += space_for(rows[to]);
        table_multi_insert(table, rows + from, to - from, command, options, nullptr);
    }
}

void pin_found_row(IndexScanDesc scan, int& row_size) {
    Relation table = scan->heapRelation;
    if (scan->xs_want_itup || table->rd_tableam != GetHeapamTableAmRoutine()) return;
    Buffer& pinned = reinterpret_cast<IndexFetchHeapData*>(scan->xs_heapfetch)->xs_cbuf;
    if (BufferIsValid(pinned)) return;

    const BlockNumber block = ItemPointerGetBlockNumber(&scan->xs_heaptid);
    prefetch_item(table, block, ItemPointerGetOffsetNumber(&scan->xs_heaptid), row_size);
    pinned = read_buffer(table, block);
    // The fetch prunes only a page that it pinned itself.
    heap_page_prune_opt(table, pinned);
    row_size = item_size_on(BufferGetPage(pinned));
}

}  // namespace seqcache::pg
