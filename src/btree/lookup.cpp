#include "btree/lookup.h"

#include "btree/sought_key.h"
#include "counters/counters.h"
#include "pg/btree_arrays.h"
#include "pg/buffers.h"
#include "pg/heap.h"

namespace seqcache::btree {
namespace {

using Interpolation = KeyOrder::Interpolation;

// Numbers by which to guess the key's place on its leaf, if it has any.
std::optional<Interpolation> interpolation_for(const KeyOrder& order, const Key& key,
                                               const Bound* low) {
    const Bound* high = low + 1;
    if (order.lead_kind() > KeyOrder::Kind::Uuid) return std::nullopt;
    const int64 rank = order.rank_of(key.tuple);
    if (key.columns == 1 || (rank != low->rank && rank != high->rank)) {
        return Interpolation{rank, low->rank, high->rank};
    }
    if (low->rank != high->rank || low->pivot() == nullptr || high->pivot() == nullptr) {
        return std::nullopt;
    }
    return order.interpolation_for(key, low->pivot(), high->pivot());
}

// A read-locked leaf that a hint names.
class HintedLeaf {
  public:
    HintedLeaf(Index& index, const Key& key, const Bound* low)
        : index_(index), low_(low), interpolation_(interpolation_for(index.order, key, low)) {
        if (interpolation_) {
            const Index::Recent& recent = index.recent;
            const int guess = interpolate(interpolation_->key, interpolation_->low,
                                          interpolation_->high, recent.leaf_items);
            pg::prefetch_item(index.rel, low->leaf, P_FIRSTKEY + guess, recent.entry_size);
        } else {
            pg::prefetch_page(index.rel, low->leaf);
        }
        buffer_ = pg::read_buffer(index.rel, low->leaf);
        _bt_lockbuf(index.rel, buffer_, BT_READ);
        page_ = BufferGetPage(buffer_);
    }

    // Saves the items with the key, unless another leaf may have some too. Keys must rise.
    bool save_all(const Key& key, pg::LeafResult& result) {
        if (!is_live_leaf(page_)) return false;
        BTPageOpaque opaque = BTPageGetOpaque(page_);
        const int first = P_FIRSTDATAKEY(opaque);
        const int end = PageGetMaxOffsetNumber(page_) + 1;
        const int from = first_not_before(key, std::max(first, read_until_), end);
        if (from == first && !index_.map.is_past(*low_, key)) return false;
        const int to =
            gallop(from, end, 1, [&](int i) { return compare(i, key, Precision::Exact) == 0; });
        if (to == end && !P_RIGHTMOST(opaque) &&
            index_.order.side_of(key, item_at(page_, P_HIKEY)) >= 0) {
            return false;
        }
        index_.recent.leaf_items = std::max(1, end - 1);
        index_.recent.entry_size = pg::item_size_on(page_);
        result.save_items(page_, from, to);
        read_until_ = to;
        interpolation_.reset();
        return true;
    }

    // The key's order against the high key, in the columns that both have.
    int against_high_key(const Key& key) const {
        if (P_RIGHTMOST(BTPageGetOpaque(page_))) return -1;
        IndexTuple high_key = item_at(page_, P_HIKEY);
        return index_.order.compare(key.tuple, high_key,
                                    std::min(key.columns, columns_of_pivot(high_key)));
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
        if (!interpolation_ || first >= end) return order.search(first, end, before);

        auto [number, low, high] = *interpolation_;
        if (low == PG_INT64_MIN) low = order.rank_of(item_at(page_, first));
        if (high == PG_INT64_MAX) high = order.rank_of(item_at(page_, end - 1));
        const int guess = first + interpolate(number, low, high, end - first);
        return search_near(first, end, guess, before);
    }

    Index& index_;
    const Bound* low_;
    std::optional<Interpolation> interpolation_;
    Buffer buffer_;
    Page page_;
    int read_until_ = 0;
};

// One search of a scan. Each step may find that it is better left to the server.
class Search {
  public:
    // `array` is null for a scan that has none.
    Search(Index& index, IndexScanDesc scan, const pg::ArrayScan* array)
        : index_(index), scan_(scan), array_(array), sought_(index) {}

    // Returns whether the scan is now on a row, or nothing if the server must search.
    std::optional<bool> run() {
        const bool is_read =
            array_ != nullptr
                ? sought_.read(array_->conditions(), scan_->numberOfKeys, pg::ArrayScan::kFlags)
                : sought_.read(scan_->keyData, scan_->numberOfKeys);
        if (!is_read) return std::nullopt;
        const Bound* low = index_.map.find(sought_.key());
        std::optional<bool> found;
        if (low == nullptr) {
            index_.map.missed(sought_.key());
        } else if (!index_.map.is_on_both_sides(low[1], sought_.key()) && !is_crowded(low[1])) {
            found = read_leaf(low);
        }
        count(found.has_value() ? Counter::LookupHits : Counter::LookupMisses);
        return found;
    }

  private:
    bool takes_more_elements() const { return pg::ArrayScan::kSearchesByLeaf && array_ != nullptr; }

    // The server is quicker at a leaf that has many of the elements.
    bool is_crowded(const Bound& high) {
        constexpr int kMostElements = 4;
        if (!takes_more_elements() || array_->elements_left() <= kMostElements) return false;
        return !sought_.replace_last(array_->element(kMostElements)) ||
               !index_.map.is_past(high, sought_.key()) ||
               !sought_.replace_last(array_->element(0));
    }

    // Returns how many elements the leaf has now served, or 0 if the server's search would have
    // gone on to the next leaf, as it does for an element that equals the high key.
    int save_more_elements(HintedLeaf& leaf, pg::LeafResult& result) {
        int elements = 1;
        for (; takes_more_elements() && elements < array_->elements_left(); elements++) {
            if (!sought_.replace_last(array_->element(elements))) return 0;
            const int order = leaf.against_high_key(sought_.key());
            if (order > 0) break;
            if (order == 0 || !leaf.save_all(sought_.key(), result)) return 0;
        }
        return elements;
    }

    std::optional<bool> read_leaf(const Bound* low) {
        const BlockNumber block = low->leaf;
        HintedLeaf leaf(index_, sought_.key(), low);
        pg::LeafResult result(scan_);
        const bool is_right_leaf = leaf.save_all(sought_.key(), result);
        const int elements = is_right_leaf ? save_more_elements(leaf, result) : 0;
        if (elements == 0) {
            leaf.release();
            if (!is_right_leaf) index_.map.missed(sought_.key());
            return std::nullopt;
        }

        // A descent would have ended on this very leaf, and read no other.
        PredicateLockPage(index_.rel, block, scan_->xs_snapshot);
        pg::count_index_search(scan_);
        scan_->xs_recheck = false;
        if (result.empty()) {
            leaf.release();
        } else {
            result.take_position(leaf.buffer(), block);
            if (scan_->heapRelation != nullptr) pg::pin_found_row(scan_, index_.recent.row_size);
        }
        if (array_ != nullptr) array_->end_search(elements);
        return !result.empty();
    }

    Index& index_;
    IndexScanDesc scan_;
    const pg::ArrayScan* array_;
    SoughtKey sought_;
};

bool may_use_hints(IndexScanDesc scan) {
    return scan->parallel_scan == nullptr && !pg::snapshots_expire();
}

std::optional<bool> search(Index& index, IndexScanDesc scan, const pg::ArrayScan* array) {
    return index.map.skips_search() ? std::nullopt : Search(index, scan, array).run();
}

std::optional<pg::ArrayScan> prepared_array(IndexScanDesc scan) {
    const pg::ArrayScan array(scan);
    if (!SoughtKey::has_fitting_form(scan->keyData, scan->numberOfKeys) || !array.prepare())
        return std::nullopt;
    return array;
}

bool next_row(Index& index, IndexScanDesc scan, const pg::ArrayScan& array) {
    return array.next_row([&] { return search(index, scan, &array); });
}

}  // namespace

bool look_up_row(Index& index, IndexScanDesc scan) {
    if (may_use_hints(scan)) {
        if (!pg::ends_with_array(scan)) {
            Assert(!pg::has_position(scan));
            if (const std::optional<bool> found = search(index, scan, nullptr)) return *found;
        } else if (const std::optional<pg::ArrayScan> array = prepared_array(scan)) {
            return next_row(index, scan, *array);
        }
    }
    return btgettuple(scan, ForwardScanDirection);
}

int64 look_up_bitmap(Index& index, IndexScanDesc scan, TIDBitmap* bitmap) {
    if (!may_use_hints(scan)) return btgetbitmap(scan, bitmap);
    int64 rows = 0;
    if (!pg::ends_with_array(scan)) {
        const std::optional<bool> found = search(index, scan, nullptr);
        if (!found.has_value()) return btgetbitmap(scan, bitmap);
        // The step after the last row gives up the position.
        for (bool more = *found; more; more = _bt_next(scan, ForwardScanDirection)) {
            rows += pg::add_saved_rows(scan, bitmap);
        }
        return rows;
    }
    const std::optional<pg::ArrayScan> array = prepared_array(scan);
    if (!array) return btgetbitmap(scan, bitmap);
    while (next_row(index, scan, *array)) rows += pg::add_saved_rows(scan, bitmap);
    return rows;
}

}  // namespace seqcache::btree
