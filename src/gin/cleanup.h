// Moves a GIN index's pending list into its tree.
#pragma once

#include "gin/keys.h"

namespace seqcache::gin {

// The row whose tuples would make the list too long goes into the tree with it. Returns false, and
// does nothing, if another session is at the same job or has just done it.
bool clean_up(Keys& keys, const IndexTuple* row, int count);

}  // namespace seqcache::gin
