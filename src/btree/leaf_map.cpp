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

std::optional<LeafHint> LeafMap::find(int64 key) {
    if (segments_.empty() || !Linkage::is_provable()) return std::nullopt;
    if (unlikely(epoch_ != pg::catalog_epoch)) {
        validate();
        if (segments_.empty()) return std::nullopt;
    }

    // Without branches, which random keys would mispredict.
    Segment* segment = segments_.begin();
    for (int left = segments_.size(); left > 1; left -= left / 2) {
        segment += segment[left / 2].low <= key ? left / 2 : 0;
    }
    if (key < segment->low || key >= segment->high || !segment->linkage.holds(index_)) {
        return std::nullopt;
    }
    hints_given_++;

    const int64* bounds = segment->bounds;
    const int count = segment->count;
    // The outermost bounds may be infinite, so the guess is made from the inner ones.
    const int guess = count > 2 ? 1 + interpolate(key, bounds[1], bounds[count - 1], count - 2) : 0;
    __builtin_prefetch(segment->children + guess);
    const int child = search_near(0, count, guess, [&](int i) { return bounds[i + 1] <= key; });
    return LeafHint{segment->children[child], bounds[child], bounds[child + 1]};
}

void LeafMap::learn(int64 key) {
    bool learned = false;
    if (Linkage::is_provable() && make_room()) {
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
std::optional<LeafMap::Segment> LeafMap::read_segment(int64 key) const {
    Buffer buffer = pg::read_root(index_);
    if (!BufferIsValid(buffer)) return std::nullopt;
    std::optional<Segment> segment;
    int64 low = PG_INT64_MIN;
    for (uint32 above = PG_UINT32_MAX;;) {
        Page page = BufferGetPage(buffer);
        BTPageOpaque opaque = BTPageGetOpaque(page);
        if (P_IGNORE(opaque) || opaque->btpo_level == 0 || opaque->btpo_level >= above) break;
        const auto key_at = [&](int offset) { return order_->integer_of(item_at(page, offset)); };
        const int64 high = P_RIGHTMOST(opaque) ? PG_INT64_MAX : key_at(P_HIKEY);
        if (key >= high) break;
        above = opaque->btpo_level;
        if (above == 1) {
            segment = copy_segment(buffer, low, high);
            break;
        }
        // The first item of an inner page has no key.
        const int first = P_FIRSTDATAKEY(opaque);
        const int child = bisect(first + 1, PageGetMaxOffsetNumber(page) + 1,
                                 [&](int offset) { return key_at(offset) <= key; }) -
                          1;
        if (child > first) low = key_at(child);
        buffer =
            _bt_relandgetbuf(index_, buffer, BTreeTupleGetDownLink(item_at(page, child)), BT_READ);
    }
    _bt_relbuf(index_, buffer);
    return segment;
}

LeafMap::Segment LeafMap::copy_segment(Buffer parent, int64 low, int64 high) const {
    Page page = BufferGetPage(parent);
    const int first = P_FIRSTDATAKEY(BTPageGetOpaque(page));
    const int count = PageGetMaxOffsetNumber(page) + 1 - first;
    auto* bounds = pg::make_array<int64>(count + 1 + (count + 1) / 2, memory_);
    auto* children = reinterpret_cast<BlockNumber*>(bounds + count + 1);
    for (int i = 0; i < count; i++) {
        IndexTuple item = item_at(page, first + i);
        bounds[i] = i == 0 ? low : order_->integer_of(item);
        children[i] = BTreeTupleGetDownLink(item);
    }
    bounds[count] = high;
    return {low, high, count, bounds, children, Linkage(index_, parent)};
}

// Puts a segment in place of those that it overlaps. Returns whether that was worth the copy: its
// keys are new to the map, or it brought news to a map whose hints last long enough to be used.
bool LeafMap::keep(const Segment& segment) {
    const int size = segments_.size();
    const int from = bisect(0, size, [&](int i) { return segments_[i].high <= segment.low; });
    const int to = bisect(from, size, [&](int i) { return segments_[i].low < segment.high; });
    const bool known =
        to == from + 1 && segments_[from].linkage == segment.linkage &&
        segments_[from].count == segment.count &&
        std::equal(segment.children, segment.children + segment.count, segments_[from].children);

    segments_.make_room_for(size + 1);
    for (int i = from; i < to; i++) pfree(segments_[i].bounds);
    memmove(segments_.begin() + from + 1, segments_.begin() + to, (size - to) * sizeof(Segment));
    segments_.resize(size + 1 - (to - from));
    segments_[from] = segment;
    highest_block_ =
        std::max({highest_block_, segment.linkage.parent(),
                  *std::max_element(segment.children, segment.children + segment.count)});
    return to == from || (!known && hints_given_ >= kHintsPerCopy);
}

}  // namespace seqcache::btree
