// The keys whose parent rows this transaction has found and locked, and so need not check again.
//
// No other transaction can delete such a row or change its key while the lock lasts. That leaves
// three ways for a key to go bad:
//
// - A savepoint is rolled back, and the lock with it. Any such rollback forgets all keys.
// - The catalogs change: the parent is truncated, say, or a right is gone. So does any such change.
// - This transaction itself deletes or updates the row. Every statement that can do so holds ROW
//   EXCLUSIVE on the row's table from before then until the transaction ends. So if the transaction
//   holds that lock, its keys last only until the next write. The same goes for a partitioned
//   parent, whose partitions can be written with no lock on it.
#pragma once

#include "fkey/key_set.h"

namespace seqcache::fkey {

// The set lasts until the next call.
KeySet& locked_parents(const ChildKey& key);

// For whenever the transaction may have written anything since the last check of this constraint.
void forget_parents_if_writable(const ChildKey& key);

void install_locked_parents();

}  // namespace seqcache::fkey
