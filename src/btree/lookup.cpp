#include "btree/lookup.h"

#include "btree/wanted.h"
#include "counters/counters.h"
#include "pg/btree_scan.h"
#include "pg/buffers.h"
#include "pg/heap.h"

namespace seqcache::btree {
namespace {

using Spread = KeyOrder::Spread;

// Numbers by which to guess the key's place on its leaf, if it has any.
std::optional<Spread> spread_of(const KeyOrder& order, const Key& key, const Bound* low) {
    const Bound* high = low + 1;
    if (order.lead_kind() > KeyOrder::Kind::Uuid) return std::nullopt;
    const int64 rank = order.rank_of(key.tuple);
    if (key.columns == 1 || (rank != low->rank && rank != high->rank)) {
        return Spread{rank, low->rank, high->rank};
    }
    if (low->rank != high->rank || low->pivot() == nullptr || high->pivot() == nullptr) {
        return std::nullopt;
    }
    return order.spread_of(key, low->pivot(), high->pivot());
}

// A read-locked leaf that a hint names.
class HintedLeaf {
  public:
    HintedLeaf(Index& index, const Key& key, const Bound* low)
        : index_(index), low_(low), spread_(spread_of(index.order, key, low)) {
        if (spread_) {
            const Index::Recent& recent = index.recent;
            const int guess =
                interpolate(spread_->key, spread_->low, spread_->high, recent.leaf_items);
            pg::prefetch_item(index.rel, low->leaf, P_FIRSTKEY + guess, recent.entry_size);
        } else {
            pg::prefetch_page(index.rel, low->leaf);
        }
        buffer_ = pg::read_buffer(index.rel, low->leaf);
        _bt_lockbuf(index.rel, buffer_, BT_READ);
        page_ = BufferGetPage(buffer_);
    }

    // Saves the items with the key, unless another leaf may have some too.
    bool save_all(const Key& key, pg::LeafResult& result) {
        if (!is_live_leaf(page_)) return false;
        BTPageOpaque opaque = BTPageGetOpaque(page_);
        const int first = P_FIRSTDATAKEY(opaque);
        const int end = PageGetMaxOffsetNumber(page_) + 1;
        const int from = first_not_before(key, first, end);
        if (from == first && !index_.map.is_past(*low_, key)) return false;
        const int to =
            gallop(from, end, 1, [&](int i) { return compare(i, key, Precision::Rough) == 0; });
        if (to == end && !P_RIGHTMOST(opaque) &&
            index_.order.side_of(key, item_at(page_, P_HIKEY)) >= 0) {
            return false;
        }
        index_.recent.leaf_items = std::max(1, end - 1);
        index_.recent.entry_size = pg::item_size_on(page_);
        result.save_items(page_, from, to);
        return true;
    }

    Buffer buffer() const { return buffer_; }
    void release() const { _bt_relbuf(index_.rel, buffer_); }

  private:
    int compare(int offset, const Key& key, Precision precision) const {
        return index_.order.compare(item_at(page_, offset), key.tuple, key.columns, precision);
    }

    int first_not_before(const Key& key, int first, int end) {
        const KeyOrder& order = index_.order;
        const auto before = [&](int i, Precision precision = Precision::Exact) {
            return compare(i, key, precision) < 0;
        };
        if (!spread_ || first >= end) return order.search(first, end, before);

        auto [number, low, high] = *spread_;
        if (low == PG_INT64_MIN) low = order.rank_of(item_at(page_, first));
        if (high == PG_INT64_MAX) high = order.rank_of(item_at(page_, end - 1));
        const int guess = first + interpolate(number, low, high, end - first);
        // Among random keys a guess is off by some items, which may be anywhere on the page.
        constexpr int kReach = 8;
        if (index_.recent.guessed_badly) {
            for (int i = std::max(first, guess - kReach); i < std::min(end, guess + kReach); i++) {
                __builtin_prefetch(item_at(page_, i));
            }
        }
        const int found = search_near(first, end, guess, before);
        index_.recent.guessed_badly =
            order.lead_kind() == KeyOrder::Kind::Uuid || std::abs(found - guess) > 2;
        return found;
    }

    Index& index_;
    const Bound* low_;
    std::optional<Spread> spread_;
    Buffer buffer_;
    Page page_;
};

std::optional<bool> read_leaf(Index& index, IndexScanDesc scan, const Key& key, const Bound* low) {
    const BlockNumber block = low->leaf;
    HintedLeaf leaf(index, key, low);
    pg::LeafResult result(scan);
    if (!leaf.save_all(key, result)) {
        leaf.release();
        return std::nullopt;
    }

    // A descent would have ended on this very leaf, and read no other.
    PredicateLockPage(index.rel, block, scan->xs_snapshot);
    pg::count_index_search(scan);
    scan->xs_recheck = false;
    if (result.empty()) {
        leaf.release();
        return false;
    }
    result.take_position(leaf.buffer(), block);
    pg::pin_found_row(scan, index.recent.row_size);
    return true;
}

}  // namespace

std::optional<bool> start_at_hint(Index& index, IndexScanDesc scan) {
    Wanted wanted(index);
    if (!wanted.read(scan->keyData, scan->numberOfKeys) || scan->parallel_scan != nullptr ||
        pg::snapshots_expire()) {
        return std::nullopt;
    }
    const Key key = wanted.key();
    const Bound* low = index.map.find(key);
    const bool spans_leaves = low != nullptr && index.map.is_on_both_sides(low[1], key);
    std::optional<bool> found;
    if (low != nullptr && !spans_leaves) found = read_leaf(index, scan, key, low);
    count(found.has_value() ? Counter::LookupHits : Counter::LookupMisses);
    if (!found.has_value() && !spans_leaves) index.map.missed(key);
    return found;
}

}  // namespace seqcache::btree
