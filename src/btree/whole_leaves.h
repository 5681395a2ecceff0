// Adds a run that goes past the end of the rightmost leaf, a new leaf at a time.
#pragma once

#include "btree/index.h"

namespace seqcache::btree {

// Adds leading entries of a sorted run, and returns how many, which may be none. The rest need no
// split, or one that is stock's. The caller must hold no lock on any page of the index.
int add_whole_leaves(Index& index, Relation table, const IndexTuple* entries, int count);

}  // namespace seqcache::btree
