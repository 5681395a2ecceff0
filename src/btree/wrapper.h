// Puts seqcache in front of a btree's insert and scan functions.
#pragma once

#include "btree/index.h"

namespace seqcache::btree {

// Wraps an open index for this session, unless it is no plain btree. Returns null in that case.
Index* wrap(Relation index);

// Sees to it that the indexes which a plan searches for one integer get wrapped, if the session
// turns out to search them often. This allocates nothing.
void wrap_scanned_indexes(PlanState* plan);

}  // namespace seqcache::btree
