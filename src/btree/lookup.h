// Starts the searches of an equality scan at hinted leaves instead of at the root.
#pragma once

#include "btree/index.h"

namespace seqcache::btree {

// Does what btgettuple would for a forward scan, and leaves the scan in a state that btgettuple can
// go on from, in either direction.
bool look_up_row(Index& index, IndexScanDesc scan);

// Does what btgetbitmap would.
int64 look_up_bitmap(Index& index, IndexScanDesc scan, TIDBitmap* bitmap);

}  // namespace seqcache::btree
