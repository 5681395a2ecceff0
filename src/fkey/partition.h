// Finds the partition of a parent table that should hold a key.
#pragma once

#include "fkey/constraint.h"

namespace seqcache::fkey {

struct IndexedTable {
    Oid table;
    Oid index;
};

// The leaf, locked as stock's query would lock it, with its part of the key's index. A wrong answer
// does no harm: the key is not found there, and stock looks for it.
std::optional<IndexedTable> find_partition(const ChildKey& child, const ParentKey& parent,
                                           const KeyValues& values);

}  // namespace seqcache::fkey
