#include "btree/leaf_map.h"

#include "btree/search.h"
#include "pg/buffers.h"
#include "pg/catalog.h"
#include "settings/settings.h"

namespace seqcache::btree {
namespace {

constexpr Size kBlockSize = Size{64} * 1024;

dlist_head maps_in_use = DLIST_STATIC_INIT(maps_in_use);
Size bytes_in_use = 0;

}  // namespace

// Returns whether another page may be copied. When memory is full, the hints in it are kept for a
// good while, and then all dropped: replacing them all the time would cost more than having none.
bool LeafMap::make_room() {
    constexpr int kMissesBeforeEmptying = 250'000;
    static int misses_while_full = 0;

    const Size allowed = static_cast<Size>(settings.lookup_memory_kb) * 1024 - pg::kRecentBytes;
    // The margin is for one more block, and for the list of copies to double, which is small beside
    // the copies themselves.
    if (bytes_in_use + kBlockSize + bytes_ / 16 > allowed) {
        misses_while_full += misses_per_copy_;
        if (bytes_in_use <= allowed && misses_while_full < kMissesBeforeEmptying) return false;
        misses_while_full = 0;
        while (!dlist_is_empty(&maps_in_use)) {
            void* first = dlist_head_element_off(&maps_in_use, offsetof(LeafMap, link_));
            static_cast<LeafMap*>(first)->forget();
        }
    }
    return true;
}

void LeafMap::start() {
    if (on_destruction_.func == nullptr) {
        on_destruction_.func = [](void* map) { static_cast<LeafMap*>(map)->forget(); };
        on_destruction_.arg = this;
        MemoryContextRegisterResetCallback(index_->rd_indexcxt, &on_destruction_);
    }
    memory_ = AllocSetContextCreate(CacheMemoryContext, "seqcache leaf hints", 0,
                                    ALLOCSET_SMALL_INITSIZE, kBlockSize);
    parents_ = pg::Vector<ParentCopy>(memory_);
    dlist_push_tail(&maps_in_use, &link_);
}

void LeafMap::forget() {
    if (memory_ == nullptr) return;
    dlist_delete(&link_);
    bytes_in_use -= std::exchange(bytes_, 0);
    MemoryContextDelete(std::exchange(memory_, nullptr));
    parents_ = pg::Vector<ParentCopy>(nullptr);
    early_hints_ = {};
    highest_block_ = 0;
}

// Every remembered block must exist. A file is only replaced or cut short along with a catalog
// change.
void LeafMap::forget_if_file_changed() {
    const Oid file_number = pg::file_number(pg::file_of(index_));
    if (file_number_ != file_number || highest_block_ >= RelationGetNumberOfBlocks(index_))
        forget();
    file_number_ = file_number;
    epoch_ = pg::catalog_epoch;
}

inline bool LeafMap::is_past(const Bound& bound, const Key& key, int64 rank,
                             Precision precision) const {
    if (bound.rank != rank) return bound.rank < rank;
    IndexTuple pivot = bound.pivot();
    return pivot != nullptr ? order_->side_of(key, pivot, precision) > 0 : rank != PG_INT64_MAX;
}

bool LeafMap::is_past(const Bound& bound, const Key& key) const {
    return is_past(bound, key, order_->rank_of(key.tuple), Precision::Exact);
}

inline LeafMap::Hint LeafMap::locate(const Key& key, Precision precision) const {
    const int64 rank = order_->rank_of(key.tuple);
    const auto passed = [&](const Bound& bound) { return is_past(bound, key, rank, precision); };

    // Bisects for the last copy that begins before the key, without the branches that random keys
    // would mispredict.
    ParentCopy* copy = parents_.begin();
    for (int left = parents_.size(); left > 1; left -= left / 2) {
        const ParentCopy& middle = copy[left / 2];
        const bool is_before = middle.low == rank ? passed(middle.bounds[0]) : middle.low < rank;
        copy += is_before ? left / 2 : 0;
    }
    const Bound* bounds = copy->bounds;
    const int count = copy->count;
    const auto before = [&](int i) { return passed(bounds[i + 1]); };
    int child = 0;
    if (copy->has_distinct_ranks && count > 2) {
        // The outermost bounds may be infinite, so the guess is made from the inner ones.
        const int guess = 1 + interpolate(rank, copy->inner_low, copy->inner_high, count - 2);
        child = search_near(0, count, guess, before);
    } else {
        child = bisect(0, count, before);
    }
    if (child == count || (child == 0 && !passed(bounds[0]))) return {};
    return {copy, bounds + child};
}

// The leaf shows whether a hint was good. So guesses are checked here only for a while after one
// may have been wrong.
LeafMap::Hint LeafMap::locate(const Key& key) {
    if (!order_->can_guess()) return locate(key, Precision::Exact);
    const Hint guess = locate(key, Precision::Rough);
    if (guess.low != nullptr) {
        if (guesses_to_check_ == 0) return guess;
        guesses_to_check_--;
        if (is_past(guess.low[0], key) && !is_past(guess.low[1], key)) return guess;
        guesses_to_check_ = kGuessesAfterError;
    }
    return locate(key, Precision::Exact);
}

bool LeafMap::is_usable() {
    if (parents_.empty() || !DownlinkProof::is_provable()) return false;
    if (unlikely(epoch_ != pg::catalog_epoch)) forget_if_file_changed();
    return !parents_.empty();
}

const Bound* LeafMap::prove(Hint hint) {
    if (hint.low == nullptr || !hint.copy->proof.holds(index_)) return nullptr;
    hints_given_++;
    return hint.low;
}

const Bound* LeafMap::find(const Key& key) { return is_usable() ? prove(locate(key)) : nullptr; }

LeafMap::EarlyHint* LeafMap::early_hint_for(const Key& key) {
    for (EarlyHint& one : early_hints_) {
        if (one.entry == key.tuple && one.row == tid_number(&key.tuple->t_tid)) return &one;
    }
    return nullptr;
}

const Bound* LeafMap::find_and_prefetch(const Key& key) {
    if (!is_usable()) return nullptr;
    if (EarlyHint* known = early_hint_for(key)) {
        known->entry = nullptr;
        return prove(known->hint);
    }
    const Hint hint = locate(key);
    if (hint.low != nullptr) pg::prefetch_page(index_, hint.low->leaf);
    return prove(hint);
}

void LeafMap::look_ahead(const Key& key) {
    if (parents_.empty() || epoch_ != pg::catalog_epoch || early_hint_for(key) != nullptr) return;
    const Hint hint = locate(key);
    if (hint.low == nullptr) return;
    if (hint.low != early_hints_[last_early_hint_].hint.low)
        pg::prefetch_page(index_, hint.low->leaf);
    last_early_hint_ = (last_early_hint_ + 1) % early_hints_.size();
    early_hints_[last_early_hint_] = {key.tuple, tid_number(&key.tuple->t_tid), hint};
}

// A copy that was of no use doubles the number of misses before the next one, so an index that
// changes faster than its hints pay off costs little.
void LeafMap::copy_parent_of(const Key& key) {
    bool was_useful = false;
    if (order_->is_compiled() && DownlinkProof::is_provable() && has_format_4(index_) &&
        make_room()) {
        if (epoch_ != pg::catalog_epoch) forget_if_file_changed();
        if (memory_ == nullptr) start();
        const std::optional<ParentCopy> copy = read_parent(key);
        was_useful = copy && replace_overlapping(*copy);
        bytes_in_use -= std::exchange(bytes_, MemoryContextMemAllocated(memory_, false));
        bytes_in_use += bytes_;
    }
    misses_per_copy_ =
        was_useful ? kFewestMissesPerCopy : std::min(misses_per_copy_ * 2, kMostMissesPerCopy);
    misses_until_copy_ = misses_per_copy_;
    hints_given_ = 0;
    found_no_parent_ = parents_.empty();
}

// Descends to the parent of the key's leaf, and gives up if a concurrent change gets in the way.
std::optional<LeafMap::ParentCopy> LeafMap::read_parent(const Key& key) const {
    Buffer buffer = pg::read_root(index_);
    if (!BufferIsValid(buffer)) return std::nullopt;
    std::optional<ParentCopy> copy;
    PGAlignedBlock copy_of_low;
    IndexTuple low = nullptr;
    for (uint32 above = PG_UINT32_MAX;;) {
        Page page = BufferGetPage(buffer);
        BTPageOpaque opaque = BTPageGetOpaque(page);
        if (P_IGNORE(opaque) || opaque->btpo_level == 0 || opaque->btpo_level >= above) break;
        const auto passed = [&](int offset) {
            return order_->side_of(key, item_at(page, offset)) > 0;
        };
        if (!P_RIGHTMOST(opaque) && passed(P_HIKEY)) break;
        above = opaque->btpo_level;
        if (above == 1) {
            copy = copy_parent(buffer, low);
            break;
        }
        // The first item of an inner page has no key.
        const int first = P_FIRSTDATAKEY(opaque);
        const int child = bisect(first + 1, PageGetMaxOffsetNumber(page) + 1, passed) - 1;
        IndexTuple downlink = item_at(page, child);
        if (child > first) {
            low = static_cast<IndexTuple>(
                memcpy(copy_of_low.data, downlink, IndexTupleSize(downlink)));
        }
        buffer = _bt_relandgetbuf(index_, buffer, BTreeTupleGetDownLink(downlink), BT_READ);
    }
    _bt_relbuf(index_, buffer);
    return copy;
}

bool LeafMap::is_implied_by_rank(IndexTuple pivot) const {
    return order_->lead_is_integer() && columns_of_pivot(pivot) == 1 &&
           BTreeTupleGetHeapTID(pivot) == nullptr && order_->rank_of(pivot) != PG_INT64_MIN &&
           order_->rank_of(pivot) != PG_INT64_MAX;
}

LeafMap::ParentCopy LeafMap::copy_parent(Buffer parent, IndexTuple low) const {
    Page page = BufferGetPage(parent);
    const int first = P_FIRSTDATAKEY(BTPageGetOpaque(page));
    const int count = PageGetMaxOffsetNumber(page) + 1 - first;
    IndexTuple high = P_RIGHTMOST(BTPageGetOpaque(page)) ? nullptr : item_at(page, P_HIKEY);
    const auto pivot_at = [&](int i) {
        return i == 0 ? low : i == count ? high : item_at(page, first + i);
    };
    // The outermost pivots are always kept, to compare copies by.
    const auto size_of_copy = [&](int i) -> Size {
        IndexTuple pivot = pivot_at(i);
        if (pivot == nullptr || (i > 0 && i < count && is_implied_by_rank(pivot))) return 0;
        return MAXALIGN(IndexTupleSize(pivot));
    };
    Size size = (count + 1) * sizeof(Bound);
    for (int i = 0; i <= count; i++) size += size_of_copy(i);

    auto* bounds = static_cast<Bound*>(MemoryContextAlloc(memory_, size));
    char* pivots = reinterpret_cast<char*>(bounds + count + 1);
    bool distinct = true;
    for (int i = 0; i <= count; i++) {
        Bound& bound = bounds[i];
        IndexTuple pivot = pivot_at(i);
        bound.rank = pivot != nullptr ? order_->rank_of(pivot)
                     : i == 0         ? PG_INT64_MIN
                                      : PG_INT64_MAX;
        bound.leaf = i < count ? BTreeTupleGetDownLink(item_at(page, first + i)) : P_NONE;
        bound.distance_to_pivot = 0;
        if (const Size bytes = size_of_copy(i); bytes > 0) {
            memcpy(pivots, pivot, IndexTupleSize(pivot));
            bound.distance_to_pivot = pivots - reinterpret_cast<char*>(&bound);
            pivots += bytes;
        }
        distinct = distinct && (i == 0 || bounds[i - 1].rank != bound.rank);
    }
    return {bounds[0].rank, bounds[1].rank, bounds[count - 1].rank,       bounds,
            count,          distinct,       DownlinkProof(index_, parent)};
}

// Whether one copy's range of keys ends no later than the other begins.
bool LeafMap::precedes(const ParentCopy& left, const ParentCopy& right) const {
    IndexTuple end = left.bounds[left.count].pivot();
    IndexTuple start = right.bounds[0].pivot();
    if (end == nullptr || start == nullptr) return false;
    // Between pivots that agree in their common columns, what was cut off counts as lowest.
    const auto rest_of = [](IndexTuple pivot) {
        const ItemPointerData* row = BTreeTupleGetHeapTID(pivot);
        return std::pair(columns_of_pivot(pivot), row != nullptr ? tid_number(row) + 1 : 0);
    };
    const int order =
        order_->compare(end, start, std::min(columns_of_pivot(end), columns_of_pivot(start)));
    return order != 0 ? order < 0 : rest_of(end) <= rest_of(start);
}

// Puts a copy in place of those that it overlaps. Returns whether it was worth making: its keys are
// new to the map, or it brought news to a map whose hints last long enough to be used.
bool LeafMap::replace_overlapping(const ParentCopy& copy) {
    const int size = parents_.size();
    const int from = bisect(0, size, [&](int i) { return precedes(parents_[i], copy); });
    const int to = bisect(from, size, [&](int i) { return !precedes(copy, parents_[i]); });
    const bool known = to == from + 1 && parents_[from].proof == copy.proof &&
                       parents_[from].count == copy.count &&
                       std::equal(copy.bounds, copy.bounds + copy.count, parents_[from].bounds,
                                  [](const Bound& a, const Bound& b) { return a.leaf == b.leaf; });

    parents_.make_room_for(size + 1);
    early_hints_ = {};
    for (int i = from; i < to; i++) pfree(parents_[i].bounds);
    memmove(parents_.begin() + from + 1, parents_.begin() + to, (size - to) * sizeof(ParentCopy));
    parents_.resize(size + 1 - (to - from));
    parents_[from] = copy;
    highest_block_ = std::max(highest_block_, copy.proof.parent());
    for (int i = 0; i < copy.count; i++) {
        highest_block_ = std::max(highest_block_, copy.bounds[i].leaf);
    }
    return to == from || (!known && hints_given_ >= kHintsPerCopy);
}

}  // namespace seqcache::btree
