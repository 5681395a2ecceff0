#include "btree/split_rule.h"

#include "btree/draft.h"
#include "pg/compat.h"

namespace seqcache::btree {
namespace {

// This misses equal values that were compressed in different ways, which then stay apart.
bool have_same_bytes(IndexTuple a, IndexTuple b) {
    return a->t_info == b->t_info && memcmp(a + 1, b + 1, IndexTupleSize(a) - sizeof(*a)) == 0;
}

}  // namespace

// Mirrors _bt_delete_or_dedup_one_page, which leaves a unique index alone if the key is new.
SplitRule::SplitRule(Relation index) : index_(index) {
    bool ordered_by_address = false;
    _bt_metaversion(index, &ordered_by_address, &equal_images_);
    Assert(ordered_by_address);
    deduplicates_ = equal_images_ && !index->rd_index->indisunique && BTGetDeduplicateItems(index);
}

bool SplitRule::would_merge(const IndexTuple* items, int count) const {
    return deduplicates_ &&
           std::adjacent_find(items, items + count, have_same_bytes) != items + count;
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

    // The server sorts all possible points, which takes as long as the rest of a split.
    const std::optional<int> point = balanced_point(items, fitting, used);
    if (!point || !gives_shortest_high_key(items, fitting, *point)) {
        return {servers_point(items, fitting), true};
    }
    Assert(!equal_images_ || *point == servers_point(items, fitting));
    return {*point, true};
}

// Mirrors _bt_recsplitloc and _bt_deltasortsplits: the best point divides the free space as the
// fill factor says. The imbalance changes steadily from point to point, so the search ends when it
// stops falling. There is no answer if rounding would decide between two points.
std::optional<int> SplitRule::balanced_point(const IndexTuple* items, int overflow,
                                             int used) const {
    constexpr int kPercent = 100;
    constexpr int kRounding = 2 * kPercent;
    constexpr int kRowInHighKey = MAXALIGN(sizeof(ItemPointerData));
    const int fill_factor = BTGetFillFactor(index_);

    std::optional<int> best;
    int least = PG_INT32_MAX;
    // The item at the point counts on both sides, since the high key is made from it.
    int left_free =
        kLeafSpace - used - static_cast<int>(space_for(items[overflow])) - kRowInHighKey;
    int right_free = kLeafSpace;
    for (int point = overflow; point > 0; point--) {
        const int space = static_cast<int>(space_for(items[point]));
        right_free -= space;
        if (right_free < 0) break;
        if (left_free >= 0) {
            const int imbalance =
                std::abs(fill_factor * left_free - (kPercent - fill_factor) * right_free);
            if (std::abs(imbalance - least) < kRounding) return std::nullopt;
            if (imbalance > least) break;
            least = imbalance;
            best = point;
        }
        left_free += space;
    }
    return best;
}

// Mirrors _bt_strategy and _bt_bestsplitloc, which leave the best point only for one whose high key
// needs fewer columns. None needs fewer than it takes to tell the first item from the last.
bool SplitRule::gives_shortest_high_key(const IndexTuple* items, int overflow, int point) const {
    const int columns = _bt_keep_natts_fast(index_, items[point - 1], items[point]);
    return columns == 1 || (columns <= IndexRelationGetNumberOfKeyAttributes(index_) &&
                            columns == _bt_keep_natts_fast(index_, items[0], items[overflow]));
}

// Leans on _bt_findsplitloc, which reads nothing but the page that it is shown.
int SplitRule::servers_point(const IndexTuple* items, int overflow) const {
    Draft full;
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
