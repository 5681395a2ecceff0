// Adds sorted entries to a btree, leaf after leaf.
#pragma once

#include "btree/index.h"

namespace seqcache::btree {

// Adds leading entries in their order, and returns how many. The next one needs stock code. Never
// waits for a transaction.
int add_run(Index& index, Relation table, const IndexTuple* entries, int count);

}  // namespace seqcache::btree
