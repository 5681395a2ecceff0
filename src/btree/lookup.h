// Starts an equality scan at a hinted leaf instead of at the root.
#pragma once

#include "btree/index.h"

namespace seqcache::btree {

// For a forward scan that has no position yet. Returns what btgettuple would, having left the scan
// in a state that btgettuple continues from, or nothing if btgettuple must start it.
std::optional<bool> start_at_hint(Index& index, IndexScanDesc scan);

}  // namespace seqcache::btree
