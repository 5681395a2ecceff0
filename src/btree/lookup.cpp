#include "btree/lookup.h"

#include "btree/search.h"
#include "counters/counters.h"
#include "pg/btree_scan.h"
#include "pg/buffers.h"
#include "pg/heap.h"

namespace seqcache::btree {
namespace {

// The size of the number that a condition equates the first column with, or 0 if it does not.
Size width_of_number(const ScanKeyData& key) {
    if (key.sk_attno != 1 || key.sk_strategy != BTEqualStrategyNumber) return 0;
    switch (key.sk_func.fn_oid) {
        case F_INT2EQ:
        case F_INT42EQ:
        case F_INT82EQ:
            return sizeof(int16);
        case F_INT24EQ:
        case F_INT4EQ:
        case F_INT84EQ:
        case F_DATE_EQ:
            return sizeof(int32);
        case F_INT28EQ:
        case F_INT48EQ:
        case F_INT8EQ:
        case F_TIME_EQ:
        case F_TIMESTAMP_EQ:
        case F_TIMESTAMPTZ_EQ:
            return sizeof(int64);
        default:
            return 0;
    }
}

std::optional<int64> probe_of(IndexScanDesc scan) {
    if (scan->numberOfKeys != 1 || scan->keyData[0].sk_flags != 0) return std::nullopt;
    const Datum number = scan->keyData[0].sk_argument;
    switch (width_of_number(scan->keyData[0])) {
        case sizeof(int16):
            return DatumGetInt16(number);
        case sizeof(int32):
            return DatumGetInt32(number);
        case sizeof(int64):
            return DatumGetInt64(number);
        default:
            return std::nullopt;
    }
}

struct Offsets {
    int from;
    int to;
};

// The items with this key, if the page proves that no other leaf has any: it must show a lower key
// and a higher one, or be the index's edge.
std::optional<Offsets> find_all(const KeyOrder& order, Page page, int64 key, const LeafHint& hint) {
    if (!is_live_leaf(page)) return std::nullopt;
    BTPageOpaque opaque = BTPageGetOpaque(page);
    const int first = P_FIRSTDATAKEY(opaque);
    const int end = PageGetMaxOffsetNumber(page) + 1;
    if (first >= end) return std::nullopt;

    const auto key_at = [&](int offset) { return order.integer_of(item_at(page, offset)); };
    const int64 low = hint.low == PG_INT64_MIN ? key_at(first) : hint.low;
    const int64 high = hint.high == PG_INT64_MAX ? key_at(end - 1) : hint.high;
    const int from = search_near(first, end, first + interpolate(key, low, high, end - first),
                                 [&](int offset) { return key_at(offset) < key; });
    if (from == first && !P_LEFTMOST(opaque)) return std::nullopt;
    int to = from;
    while (to < end && key_at(to) == key) to++;
    if (to == end && !P_RIGHTMOST(opaque) && key_at(P_HIKEY) <= key) return std::nullopt;
    return Offsets{from, to};
}

std::optional<bool> read_leaf(Index& index, IndexScanDesc scan, int64 key, const LeafHint& hint) {
    Index::Recent& recent = index.recent;
    const int guess = P_FIRSTKEY + interpolate(key, hint.low, hint.high, recent.leaf_items);
    pg::prefetch_item(index.rel, hint.block, guess, recent.entry_size);
    const Buffer leaf = pg::read_buffer(index.rel, hint.block);
    _bt_lockbuf(index.rel, leaf, BT_READ);
    Page page = BufferGetPage(leaf);
    const std::optional<Offsets> offsets = find_all(index.order, page, key, hint);
    if (!offsets) {
        _bt_relbuf(index.rel, leaf);
        return std::nullopt;
    }

    recent.leaf_items = PageGetMaxOffsetNumber(page);
    recent.entry_size = pg::item_size_on(page);

    // A descent would have ended on this very leaf, and read no other.
    PredicateLockPage(index.rel, hint.block, scan->xs_snapshot);
    pg::count_index_search(scan);
    scan->xs_recheck = false;
    pg::LeafResult result(scan);
    result.save_items(page, offsets->from, offsets->to);
    if (result.empty()) {
        _bt_relbuf(index.rel, leaf);
        return false;
    }
    result.take_position(leaf, hint.block);
    pg::pin_found_row(scan, recent.row_size);
    return true;
}

}  // namespace

bool may_start_at_hint(const ScanKeyData& condition) {
    // A value that is computed at run time may be NULL now and not later.
    return (condition.sk_flags & ~SK_ISNULL) == 0 && width_of_number(condition) != 0;
}

std::optional<bool> start_at_hint(Index& index, IndexScanDesc scan) {
    const std::optional<int64> key = probe_of(scan);
    // The largest number stands for NULL.
    if (!key || *key == PG_INT64_MAX || !index.map.applies() || scan->parallel_scan != nullptr ||
        pg::snapshots_expire()) {
        return std::nullopt;
    }
    const std::optional<LeafHint> hint = index.map.find(*key);
    // Nothing on a leaf is below its lower bound, so that key cannot be proved to start there.
    const bool provable = !hint || hint->low != *key;
    std::optional<bool> found;
    if (hint && provable) found = read_leaf(index, scan, *key, *hint);
    count(found.has_value() ? Counter::LookupHits : Counter::LookupMisses);
    if (!found.has_value() && provable) index.map.missed(*key);
    return found;
}

}  // namespace seqcache::btree
