// Sorts new index entries by key, then by heap address.
#pragma once

#include "btree/key_order.h"

namespace seqcache::btree {

// The working memory that sorting needs for each entry.
constexpr Size kSortBytesPerEntry = 2 * sizeof(uint64);

constexpr int kMostSortedEntries = 1 << 24;

// Whether two entries have the same bytes apart from their heap addresses.
inline bool same_image(IndexTuple a, IndexTuple b) {
    return a->t_info == b->t_info && memcmp(a + 1, b + 1, IndexTupleSize(a) - sizeof(*a)) == 0;
}

bool are_sorted(const KeyOrder& order, const IndexTuple* entries, int count);

// Whether many keys are compressed, so that a sort would expand them again at each step.
bool are_often_compressed(Relation index, const IndexTuple* entries, int count);

// Whether sorting would take many calls of a comparison function for each entry.
bool is_slow_to_sort(Relation index, const KeyOrder& order, const IndexTuple* entries, int count);

void sort_entries(const KeyOrder& order, IndexTuple* entries, int count);

}  // namespace seqcache::btree
