// Starts the searches of an equality scan at hinted leaves instead of at the root.
//
// This stands in for _bt_first. It read-locks the one leaf that the map names, which is in the
// tree (linkage.h), and answers only if every item with the key must be on it. No item can be to
// the left if the leaf has a lower one, or the key is past its remembered lower bound. None can be
// to the right if the leaf has a higher one, is rightmost, or has a high key above the key.
// Otherwise the leaf is released and the server searches from the root, as if nothing had happened.
//
// The server's search would have read this leaf and no other, so the scan takes the same predicate
// lock, before the page is unlocked. It then gets the position, the pin and the LSN that the server
// would have given it (pg/btree_scan.h). Stock code returns the further rows, checks their
// visibility, and marks dead entries. Nothing is written here.
//
// Parallel scans stay stock's, and so do all scans under old_snapshot_threshold, which tests each
// page of a descent.
#pragma once

#include "btree/index.h"

namespace seqcache::btree {

// Does what btgettuple would for a forward scan, and leaves the scan in a state that btgettuple can
// go on from, in either direction.
bool look_up_row(Index& index, IndexScanDesc scan);

// Does what btgetbitmap would.
int64 look_up_bitmap(Index& index, IndexScanDesc scan, TIDBitmap* bitmap);

}  // namespace seqcache::btree
