#include "pg/heap.h"

#include "pg/buffers.h"

namespace seqcache::pg {
namespace {

template <typename Write>
void with_bulk_state(const HeapWrite& how, Write write) {
    BulkInsertStateData& state = how.extent->state;
    state.strategy = how.ring;
#if PG_VERSION_NUM >= 160000
    // Otherwise each extension is as large as all before it together, however few the rows.
    if (how.placement != Placement::StockCopy) state.already_extended_by = 0;
#endif
    write(&state);
    if (BufferIsValid(state.current_buf)) {
        ReleaseBuffer(std::exchange(state.current_buf, InvalidBuffer));
    }
    // A single insert would look for a gap before it took a new page.
    if (how.placement == Placement::Single) ReleaseBulkInsertStatePin(&state);
}

void insert_in_bulk(Relation table, TupleTableSlot** rows, int count, const HeapWrite& how) {
    with_bulk_state(how, [&](BulkInsertState state) {
        table_multi_insert(table, rows, count, how.command, how.options, state);
    });
}

void insert_singly(Relation table, TupleTableSlot** rows, int count, const HeapWrite& how) {
    with_bulk_state(how, [&](BulkInsertState state) {
        for (int i = 0; i < count; i++) {
            CHECK_FOR_INTERRUPTS();
            table_tuple_insert(table, rows[i], how.command, how.options & ~kRowByRow, state);
        }
    });
}

#if PG_VERSION_NUM < 160000

void insert_together(Relation table, TupleTableSlot** rows, int count, const HeapWrite& how) {
    insert_in_bulk(table, rows, count, how);
}

#else

Size space_for(const TupleTableSlot* row) {
    return MAXALIGN(reinterpret_cast<const HeapTupleTableSlot*>(row)->tuple->t_len) +
           sizeof(ItemIdData);
}

bool have_one_size(TupleTableSlot* const* rows, int count) {
    const Size space = space_for(rows[0]);
    return space < TOAST_TUPLE_THRESHOLD &&
           std::all_of(rows, rows + count, [space](auto* row) { return space_for(row) == space; });
}

// How many of the leading rows fill at most this many pages, up to any row that exceeds a page.
int rows_for(TupleTableSlot* const* rows, int count, int pages, Size page) {
    Size used = 0;
    for (int i = 0; i < count; i++) {
        const Size space = space_for(rows[i]);
        used += space;
        if (used <= page) continue;
        if (space > page || --pages == 0) return i;
        used = space;
    }
    return count;
}

// Leans on heap_multi_insert, RelationGetBufferForTuple and RelationAddBlocks.
//
// The server extends the table by as many pages as one call's rows need. A row would take one of
// those where a single insert fills a gap on an earlier page, so INSERT's rows go a page at a time,
// unless they have one size and leave no such gap. A bulk state keeps the new pages out of the free
// space map, whose update would send later statements' rows elsewhere.
void insert_together(Relation table, TupleTableSlot** rows, int count, const HeapWrite& how) {
    if (how.placement == Placement::StockCopy) {
        insert_in_bulk(table, rows, count, how);
        return;
    }
    constexpr int kPagesPerCall = 32;  // one extension is enough for these
    const Size page = BLCKSZ - SizeOfPageHeaderData -
                      RelationGetTargetPageFreeSpace(table, HEAP_DEFAULT_FILLFACTOR);
    const int pages =
        how.placement == Placement::Bulk || have_one_size(rows, count) ? kPagesPerCall : 1;
    for (int from = 0; from < count;) {
        const int taken = rows_for(rows + from, count - from, pages, page);
        // In a list, the server would count two pages for a row that exceeds the fill factor. But
        // only a list keeps a frozen page all-visible.
        if (taken == 0 && (how.options & TABLE_INSERT_FROZEN) == 0) {
            insert_singly(table, rows + from, 1, how);
        } else {
            insert_in_bulk(table, rows + from, std::max(taken, 1), how);
        }
        from += std::max(taken, 1);
    }
}

#endif

}  // namespace

void insert_rows(Relation table, TupleTableSlot** rows, int count, const HeapWrite& how) {
    ((how.options & kRowByRow) != 0 ? insert_singly : insert_together)(table, rows, count, how);
}

// Leans on heapam_index_fetch_tuple.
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
