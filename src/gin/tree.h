// Adds grouped entries to the tree of a GIN index.
#pragma once

#include "gin/groups.h"

namespace seqcache::gin {

// The order in which stock code would add the keys. It decides where leaves split, and so how full
// they end up.
enum class StockOrder : uint8 {
    Sorted,   // a clean-up of the pending list
    Arrival,  // rows that skip the list
};

void add_to_tree(Keys& keys, Groups& groups, StockOrder order);

}  // namespace seqcache::gin
