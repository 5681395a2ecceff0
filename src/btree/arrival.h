// The order in which pending entries arrived, which is the order in which stock would add them. An
// entry's "arrival" is its position in that order. pending.cpp says why it matters.
#pragma once

#include "btree/page.h"

namespace seqcache::btree {

// An entry's number is kept just before it. Heap addresses would not do, since rows fill old gaps.
constexpr Size kArrivalBytes = MAXIMUM_ALIGNOF;

inline uint32& arrival_of(IndexTuple entry) { return reinterpret_cast<uint32*>(entry)[-1]; }

bool arrived_in_order(const IndexTuple* entries, int count);

// Moves the entries of the first half of the time to the front, and returns their number, which
// is neither none nor all. Both groups keep their order.
int bring_earlier_half_forward(IndexTuple* entries, int count);

constexpr int kMostToChooseFrom = 2 * MaxIndexTuplesPerPage;

// For entries that need more than `room`. Moves those that would go in before one fails to fit to
// the front, and returns their number. That one comes next. The others keep their order.
int bring_fitting_forward(IndexTuple* entries, int count, Size room);

}  // namespace seqcache::btree
