// Stock lists every point at which it could split the leaf, and sorts them by imbalance: how far
// the free space on the two pages is from the ratio that the fill factor asks for. At a fill factor
// f, the ideal is f * left_free = (100 - f) * right_free. Of the points whose free space is within
// 5% of the items' size of the best one's, it takes the first that gives the shortest high key.
//
// The imbalance rises steadily from the rightmost point to the left. So usual_point() needs no
// sort: it starts where the sign changes and walks outwards, each time to the side that is better
// balanced. In any case that is not plain, the server's own function is asked.
#include "btree/split_rule.h"

#include "btree/private_leaf.h"
#include "btree/search.h"
#include "btree/sort.h"
#include "pg/compat.h"

namespace seqcache::btree {
namespace {

constexpr int kPercent = 100;

// A place to split at, and the bytes that each page would have left.
struct Point {
    int first_right;
    int left_free;
    int right_free;
    // In hundredths of a byte. It is zero where the free space is divided as the fill factor says,
    // and rises towards the left.
    int imbalance;
};

// Stores the points at which both pages have room, from right to left, until one is more than
// `tolerance` bytes past the balance. Returns their number. Mirrors _bt_recsplitloc and
// _bt_deltasortsplits.
int list_points(const IndexTuple* items, int overflow, int used, int fill_factor, int tolerance,
                Point* points) {
    const auto space = [items](int i) { return static_cast<int>(space_for(items[i])); };
    // The first item on the right counts on the left too, as a high key that may need a row.
    constexpr int kRow = MAXALIGN(sizeof(ItemPointerData));
    int left_free = kLeafSpace - used - space(overflow) - kRow;
    int right_free = kLeafSpace;
    int far_enough = PG_INT32_MAX;
    int count = 0;
    for (int i = overflow; i > 0; left_free += space(i--)) {
        right_free -= space(i);
        if (left_free < 0 || right_free < 0) continue;
        const int imbalance = fill_factor * left_free - (kPercent - fill_factor) * right_free;
        points[count++] = {i, left_free, right_free, imbalance};
        if (left_free > far_enough) break;
        if (imbalance > 0) far_enough = std::min(far_enough, left_free + tolerance);
    }
    return count;
}

}  // namespace

// Mirrors _bt_delete_or_dedup_one_page, which leaves a unique index alone if the key is new.
SplitRule::SplitRule(Relation index) : index_(index) {
    bool ordered_by_address = false;
    _bt_metaversion(index, &ordered_by_address, &equal_images_);
    Assert(ordered_by_address);
    deduplicates_ = equal_images_ && !index->rd_index->indisunique && BTGetDeduplicateItems(index);
}

// This misses equal values that were compressed in different ways, which then stay apart.
bool SplitRule::would_merge(const IndexTuple* items, int count) const {
    return deduplicates_ && std::adjacent_find(items, items + count, same_image) != items + count;
}

SplitRule::Outcome SplitRule::fill(const IndexTuple* items, int count) const {
    const Size largest = pg::max_entry_size();
    int fitting = 0;
    int used = 0;
    for (;; fitting++) {
        if (fitting == count || IndexTupleSize(items[fitting]) > largest) return {fitting, false};
        const int space = static_cast<int>(space_for(items[fitting]));
        if (used + space > kLeafSpace) break;
        used += space;
    }
    if (would_merge(items, fitting)) return {fitting, false};

    // The server sorts all possible points, which takes longer than the rest of a split.
    const std::optional<int> point = usual_point(items, fitting, used);
    Assert(!point || !equal_images_ || *point == servers_point(items, fitting));
    return {point ? *point : servers_point(items, fitting), true};
}

// Of the points near the best balance, this takes the first whose high key needs the fewest
// columns. There is no answer if all of them are between equal keys, or if rounding would decide
// their order. Mirrors _bt_defaultinterval, _bt_strategy and _bt_bestsplitloc.
std::optional<int> SplitRule::usual_point(const IndexTuple* items, int overflow, int used) const {
    // The server cuts each imbalance down to whole bytes, so two that are this close might tie.
    constexpr int kRounding = 2 * kPercent;
    const int tolerance = used / 20;  // the server's LEAF_SPLIT_DISTANCE
    std::array<Point, MaxIndexTuplesPerPage> points;
    const int count =
        list_points(items, overflow, used, BTGetFillFactor(index_), tolerance, points.data());
    int after = bisect(0, count, [&](int i) { return points[i].imbalance <= 0; });
    int before = after - 1;

    // No high key needs fewer columns than it takes to tell the first item from the last.
    const int fewest = _bt_keep_natts_fast(index_, items[0], items[overflow]);
    int best_columns = IndexRelationGetNumberOfKeyAttributes(index_) + 1;
    std::optional<int> best;
    const Point* balanced = nullptr;
    while (best_columns > fewest && (before >= 0 || after < count)) {
        // Positive if the point before is the better balanced of the two. Their signs differ, so
        // the sum compares their sizes.
        const int advantage = before < 0       ? -kRounding
                              : after == count ? kRounding
                                               : points[after].imbalance + points[before].imbalance;
        if (std::abs(advantage) < kRounding) return std::nullopt;
        const Point& point = points[advantage > 0 ? before-- : after++];
        if (balanced == nullptr) balanced = &point;
        if (std::abs(point.left_free - balanced->left_free) > tolerance ||
            std::abs(point.right_free - balanced->right_free) > tolerance) {
            break;
        }
        const int columns =
            _bt_keep_natts_fast(index_, items[point.first_right - 1], items[point.first_right]);
        if (columns < best_columns) {
            best_columns = columns;
            best = point.first_right;
        }
    }
    return best;
}

// Leans on _bt_findsplitloc, which reads nothing but the page that it is shown.
int SplitRule::servers_point(const IndexTuple* items, int overflow) const {
    PrivateLeaf full;
    [[maybe_unused]] const bool fits = full.append(items, overflow);
    Assert(fits);
    bool overflow_goes_left = false;
    const OffsetNumber first_right =
        _bt_findsplitloc(index_, full.page(), FirstOffsetNumber + overflow,
                         IndexTupleSize(items[overflow]), items[overflow], &overflow_goes_left);
    Assert(!overflow_goes_left);
    return first_right - FirstOffsetNumber;
}

}  // namespace seqcache::btree
