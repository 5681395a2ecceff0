// Adds grouped entries to the tree of a GIN index.
#pragma once

#include "gin/groups.h"

namespace seqcache::gin {

void add_to_tree(Keys& keys, Groups& groups, StockOrder order);

}  // namespace seqcache::gin
