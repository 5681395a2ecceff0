#include "pg/heap.h"

#include "pg/buffers.h"

namespace seqcache::pg {

#if PG_VERSION_NUM < 160000

void insert_rows(Relation table, TupleTableSlot** rows, int count, CommandId command, int options,
                 BulkInsertState bulk) {
    table_multi_insert(table, rows, count, command, options, bulk);
}

#else

namespace {

Size space_for(const TupleTableSlot* row) {
    return MAXALIGN(reinterpret_cast<const HeapTupleTableSlot*>(row)->tuple->t_len) +
           sizeof(ItemIdData);
}

bool have_one_size(TupleTableSlot* const* rows, int count) {
    const Size space = space_for(rows[0]);
    return space < TOAST_TUPLE_THRESHOLD &&
           std::all_of(rows, rows + count, [space](auto* row) { return space_for(row) == space; });
}

}  // namespace

// The server extends the table by as many pages as one call's rows need. A row would take one of
// those where a single insert fills a gap on an earlier page.
void insert_rows(Relation table, TupleTableSlot** rows, int count, CommandId command, int options,
                 BulkInsertState bulk) {
    const Size page = BLCKSZ - SizeOfPageHeaderData -
                      RelationGetTargetPageFreeSpace(table, HEAP_DEFAULT_FILLFACTOR);
    if (bulk != nullptr) {
        table_multi_insert(table, rows, count, command, options, bulk);
    } else if (space_for(rows[0]) <= page && have_one_size(rows, count)) {
        // These leave no gap that one of them fits. A bulk state keeps the new pages out of the
        // free space map, whose update would send later statements' rows elsewhere. It must see
        // only one extension, because it makes each further one as large.
        constexpr int kPagesPerCall = 32;
        const int most = kPagesPerCall * static_cast<int>(page / space_for(rows[0]));
        for (int from = 0; from < count; from += most) {
            BulkInsertStateData own{nullptr, InvalidBuffer, InvalidBlockNumber, InvalidBlockNumber,
                                    0};
            table_multi_insert(table, rows + from, std::min(most, count - from), command, options,
                               &own);
            ReleaseBulkInsertStatePin(&own);
        }
    } else {
        for (int from = 0, to = 0; from < count; from = to) {
            Size used = space_for(rows[to++]);
            while (to < count && used + space_for(rows[to]) <= page) used += space_for(rows[to++]);
            // The server would count two pages for a row that exceeds the fill factor.
            if (used > page) {
                table_tuple_insert(table, rows[from], command, options, nullptr);
            } else {
                table_multi_insert(table, rows + from, to - from, command, options, nullptr);
            }
        }
    }
}

#endif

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
