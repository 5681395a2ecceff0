// Puts seqcache in front of a btree's insert and scan functions.
#pragma once

#include "btree/index.h"

namespace seqcache::btree {

// Wraps an open index for this session, unless it is no plain btree. Returns null in that case.
Index* wrap(Relation index);

// Wraps the indexes that a plan searches with a single condition.
void wrap_scanned_indexes(PlanState* plan);

}  // namespace seqcache::btree
