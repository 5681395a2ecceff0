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

// When memory is full, the hints in it are kept for a good while: replacing them all the time would
// cost more than having none.
bool LeafMap::make_room() {
    constexpr int kMissesBeforeEmptying = 250'000;
    static int misses_while_full = 0;

    const Size allowed = static_cast<Size>(settings.lookup_memory_kb) * 1024 - pg::kRecentBytes;
    // The margin is for one more block and for the list of segments to double.
    if (bytes_in_use + kBlockSize + bytes_ / 16 > allowed) {
        misses_while_full += interval_;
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
    segments_ = pg::Vector<Segment>(memory_);
    dlist_push_tail(&maps_in_use, &link_);
}

void LeafMap::forget() {
    if (memory_ == nullptr) return;
    dlist_delete(&link_);
    bytes_in_use -= std::exchange(bytes_, 0);
    MemoryContextDelete(std::exchange(memory_, nullptr));
    segments_ = pg::Vector<Segment>(nullptr);
    foreseen_ = {};
    highest_block_ = 0;
}

// Every remembered block must exist. A file is only replaced or cut short along with a catalog
// change.
void LeafMap::validate() {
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

inline LeafMap::Spot LeafMap::locate(const Key& key, Precision precision) const {
    const int64 rank = order_->rank_of(key.tuple);
    const auto passed = [&](const Bound& bound) { return is_past(bound, key, rank, precision); };

    // Without branches, which random keys would mispredict.
    Segment* segment = segments_.begin();
    for (int left = segments_.size(); left > 1; left -= left / 2) {
        const Segment& middle = segment[left / 2];
        const bool is_before = middle.low == rank ? passed(middle.bounds[0]) : middle.low < rank;
        segment += is_before ? left / 2 : 0;
    }
    const Bound* bounds = segment->bounds;
    const int count = segment->count;
    const auto before = [&](int i) { return passed(bounds[i + 1]); };
    int child = 0;
    if (segment->has_distinct_ranks && count > 2) {
        // The outermost bounds may be infinite, so the guess is made from the inner ones.
        const int guess = 1 + interpolate(rank, segment->inner_low, segment->inner_high, count - 2);
        child = search_near(0, count, guess, before);
    } else {
        child = bisect(0, count, before);
    }
    if (child == count || (child == 0 && !passed(bounds[0]))) return {};
    return {segment, bounds + child};
}

// The leaf shows whether a hint was good. So guesses are checked here only for a while after one
// may have been wrong.
LeafMap::Spot LeafMap::locate(const Key& key) {
    if (!order_->can_guess()) return locate(key, Precision::Exact);
    const Spot guess = locate(key, Precision::Rough);
    if (guess.low != nullptr) {
        if (guesses_to_check_ == 0) return guess;
        guesses_to_check_--;
        if (is_past(guess.low[0], key) && !is_past(guess.low[1], key)) return guess;
        guesses_to_check_ = kGuessesAfterError;
    }
    return locate(key, Precision::Exact);
}

bool LeafMap::is_usable() {
    if (segments_.empty() || !Linkage::is_provable()) return false;
    if (unlikely(epoch_ != pg::catalog_epoch)) validate();
    return !segments_.empty();
}

const Bound* LeafMap::prove(Spot spot) {
    if (spot.low == nullptr || !spot.segment->linkage.holds(index_)) return nullptr;
    hints_given_++;
    return spot.low;
}

const Bound* LeafMap::find(const Key& key) { return is_usable() ? prove(locate(key)) : nullptr; }

LeafMap::Foreseen* LeafMap::foreseen(const Key& key) {
    for (Foreseen& one : foreseen_) {
        if (one.entry == key.tuple && one.row == tid_number(&key.tuple->t_tid)) return &one;
    }
    return nullptr;
}

const Bound* LeafMap::find_and_prefetch(const Key& key) {
    if (!is_usable()) return nullptr;
    if (Foreseen* known = foreseen(key)) {
        known->entry = nullptr;
        return prove(known->spot);
    }
    const Spot spot = locate(key);
    if (spot.low != nullptr) pg::prefetch_page(index_, spot.low->leaf);
    return prove(spot);
}

void LeafMap::look_ahead(const Key& key) {
    if (segments_.empty() || epoch_ != pg::catalog_epoch || foreseen(key) != nullptr) return;
    const Spot spot = locate(key);
    if (spot.low == nullptr) return;
    if (spot.low != foreseen_[last_foreseen_].spot.low) pg::prefetch_page(index_, spot.low->leaf);
    last_foreseen_ = (last_foreseen_ + 1) % foreseen_.size();
    foreseen_[last_foreseen_] = {key.tuple, tid_number(&key.tuple->t_tid), spot};
}

void LeafMap::learn(const Key& key) {
    bool learned = false;
    if (order_->is_compiled() && Linkage::is_provable() && has_format_4(index_) && make_room()) {
        if (epoch_ != pg::catalog_epoch) validate();
        if (memory_ == nullptr) start();
        const std::optional<Segment> segment = read_segment(key);
        learned = segment && keep(*segment);
        bytes_in_use -= std::exchange(bytes_, MemoryContextMemAllocated(memory_, false));
        bytes_in_use += bytes_;
    }
    interval_ = learned ? kLeastPatience : std::min(interval_ * 2, kMostPatience);
    patience_ = interval_;
    hints_given_ = 0;
    is_barren_ = segments_.empty();
}

// Descends to the parent of the key's leaf, and gives up if a concurrent change gets in the way.
std::optional<LeafMap::Segment> LeafMap::read_segment(const Key& key) const {
    Buffer buffer = pg::read_root(index_);
    if (!BufferIsValid(buffer)) return std::nullopt;
    std::optional<Segment> segment;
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
            segment = copy_segment(buffer, low);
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
    return segment;
}

bool LeafMap::is_told_by_rank(IndexTuple pivot) const {
    return order_->lead_is_integer() && columns_of_pivot(pivot) == 1 &&
           BTreeTupleGetHeapTID(pivot) == nullptr && order_->rank_of(pivot) != PG_INT64_MIN &&
           order_->rank_of(pivot) != PG_INT64_MAX;
}

LeafMap::Segment LeafMap::copy_segment(Buffer parent, IndexTuple low) const {
    Page page = BufferGetPage(parent);
    const int first = P_FIRSTDATAKEY(BTPageGetOpaque(page));
    const int count = PageGetMaxOffsetNumber(page) + 1 - first;
    IndexTuple high = P_RIGHTMOST(BTPageGetOpaque(page)) ? nullptr : item_at(page, P_HIKEY);
    const auto pivot_at = [&](int i) {
        return i == 0 ? low : i == count ? high : item_at(page, first + i);
    };
    // The outermost pivots are always kept, to compare segments by.
    const auto size_of_copy = [&](int i) -> Size {
        IndexTuple pivot = pivot_at(i);
        if (pivot == nullptr || (i > 0 && i < count && is_told_by_rank(pivot))) return 0;
        return MAXALIGN(IndexTupleSize(pivot));
    };
    Size size = (count + 1) * sizeof(Bound);
    for (int i = 0; i <= count; i++) size += size_of_copy(i);

    auto* bounds = static_cast<Bound*>(MemoryContextAlloc(memory_, size));
    char* copy = reinterpret_cast<char*>(bounds + count + 1);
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
            memcpy(copy, pivot, IndexTupleSize(pivot));
            bound.distance_to_pivot = copy - reinterpret_cast<char*>(&bound);
            copy += bytes;
        }
        distinct = distinct && (i == 0 || bounds[i - 1].rank != bound.rank);
    }
    return {bounds[0].rank, bounds[1].rank, bounds[count - 1].rank, bounds,
            count,          distinct,       Linkage(index_, parent)};
}

// Whether one segment ends no later than the other begins.
bool LeafMap::precedes(const Segment& left, const Segment& right) const {
    IndexTuple end = left.bounds[left.count].pivot();
    IndexTuple start = right.bounds[0].pivot();
    if (end == nullptr || start == nullptr) return false;
    const auto rest_of = [](IndexTuple pivot) {
        const ItemPointerData* row = BTreeTupleGetHeapTID(pivot);
        return std::pair(columns_of_pivot(pivot), row != nullptr ? tid_number(row) + 1 : 0);
    };
    const int order =
        order_->compare(end, start, std::min(columns_of_pivot(end), columns_of_pivot(start)));
    return order != 0 ? order < 0 : rest_of(end) <= rest_of(start);
}

// Puts a segment in place of those that it overlaps. Returns whether that was worth the copy: its
// keys are new to the map, or it brought news to a map whose hints last long enough to be used.
bool LeafMap::keep(const Segment& segment) {
    const int size = segments_.size();
    const int from = bisect(0, size, [&](int i) { return precedes(segments_[i], segment); });
    const int to = bisect(from, size, [&](int i) { return !precedes(segment, segments_[i]); });
    const bool known =
        to == from + 1 && segments_[from].linkage == segment.linkage &&
        segments_[from].count == segment.count &&
        std::equal(segment.bounds, segment.bounds + segment.count, segments_[from].bounds,
                   [](const Bound& a, const Bound& b) { return a.leaf == b.leaf; });

    segments_.make_room_for(size + 1);
    foreseen_ = {};
    for (int i = from; i < to; i++) pfree(segments_[i].bounds);
    memmove(segments_.begin() + from + 1, segments_.begin() + to, (size - to) * sizeof(Segment));
    segments_.resize(size + 1 - (to - from));
    segments_[from] = segment;
    highest_block_ = std::max(highest_block_, segment.linkage.parent());
    for (int i = 0; i < segment.count; i++) {
        highest_block_ = std::max(highest_block_, segment.bounds[i].leaf);
    }
    return to == from || (!known && hints_given_ >= kHintsPerCopy);
}

}  // namespace seqcache::btree
