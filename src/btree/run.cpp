#include "btree/run.h"

#include "btree/entry_size.h"
#include "btree/leaf.h"
#include "btree/whole_leaves.h"

namespace seqcache::btree {
namespace {

// Whether the row is from a transaction that ran beside the present statement.
bool is_concurrent(Relation table, const std::optional<ItemPointerData>& address) {
    if (!address || !ActiveSnapshotSet() || table->rd_tableam != GetHeapamTableAmRoutine()) {
        return false;
    }
    HeapTupleData row;
    row.t_self = *address;
    Buffer buffer = InvalidBuffer;
    if (!heap_fetch(table, SnapshotAny, &row, &buffer, false)) return false;
    const TransactionId writer = HeapTupleHeaderGetXmin(row.t_data);
    ReleaseBuffer(buffer);
    return !TransactionIdIsCurrentTransactionId(writer) &&
           XidInMVCCSnapshot(writer, GetActiveSnapshot());
}

// A batch that another session's has overtaken lands on an inner leaf, which splits in half. So
// just enough of the entries to fill halves go in first, and the rest then tops every half up. A
// lone writer never comes here: its leaves must have the room that stock's would, for later keys.
//
// For a fill factor f, the first pass takes 50 of every f entries. A leaf that they fill to 50%
// then spans keys enough to fill it to f%. They must be spread evenly, so entry i is taken whenever
// i * 50 / f has just reached a whole number, which is when the remainder is below 50. At f = 90
// those are the entries 0, 2, 4, 6 and 8 of every nine. At 50 or less the first pass takes all.
void fill_gap(Index& index, Relation table, const IndexTuple* entries, int count) {
    constexpr int kHalf = 50;
    const int fill_factor = std::max(BTGetFillFactor(index.rel), kHalf);
    auto* picked = pg::make_array<IndexTuple>(count);
    for (const bool first_pass : {true, false}) {
        int total = 0;
        for (int i = 0; i < count; i++) {
            CHECK_FOR_INTERRUPTS();
            if ((i * kHalf % fill_factor < kHalf) == first_pass) picked[total++] = entries[i];
        }
        for (int done = 0; done < total; done++) {
            done += add_run(index, table, picked + done, total - done);
            if (done < total) _bt_doinsert(index.rel, picked[done], UNIQUE_CHECK_YES, false, table);
        }
    }
    pfree(picked);
}

int add(Index& index, Relation table, const IndexTuple* entries, int count, bool fills_gaps) {
    int done = 0;
    bool may_split = count > 1;
    while (done < count) {
        CHECK_FOR_INTERRUPTS();
        Leaf leaf(index, table, entries[done]);
        const int belonging = leaf.count_belonging(entries + done, count - done);
        if (may_split && leaf.is_rightmost() &&
            leaf.fitting(entries + done, belonging) < belonging) {
            leaf.release();
            done += add_whole_leaves(index, table, entries + done, belonging);
            may_split = false;
            continue;
        }
        if (fills_gaps && belonging > MaxIndexTuplesPerPage && !leaf.is_rightmost()) {
            const std::optional<ItemPointerData> next =
                leaf.row_after_gap(entries + done, belonging);
            leaf.release();
            // An entry that is too large must be refused in its row's turn.
            fills_gaps = is_concurrent(table, next) && have_legal_sizes(entries + done, belonging);
            if (fills_gaps) {
                fill_gap(index, table, entries + done, belonging);
                done += belonging;
            }
            continue;
        }
        const int added = leaf.add(entries + done, belonging);
        leaf.release();
        done += added;
        if (added == 0 || added < belonging) break;
    }
    return done;
}

}  // namespace

int add_run(Index& index, Relation table, const IndexTuple* entries, int count) {
    return add(index, table, entries, count, false);
}

int add_drawn_run(Index& index, Relation table, const IndexTuple* entries, int count) {
    Assert(index.is_unique());
    // Stock splits the leaves of a longer key in other places.
    return add(index, table, entries, count,
               index.rel->rd_index->indimmediate && index.order.columns() == 1);
}

}  // namespace seqcache::btree
