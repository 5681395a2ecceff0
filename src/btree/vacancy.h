// Claims keys of a unique btree for rows that are not in the heap yet.
//
// ON CONFLICT must not leave a row behind whose key turns out to be taken. Stock looks for the key,
// writes the row speculatively, adds its entry, and then confirms or withdraws it. Here the leaf
// stays locked from the look to the entry, so the key cannot be taken in between: every inserter of
// a key locks the first leaf that could hold it. Others see what they would after stock's
// confirmation, and wait for the transaction in the same way.
//
// The rows go into the heap while the leaf is locked. The server itself locks heap pages under a
// leaf, in _bt_check_unique and when it deletes entries, and never the reverse. Whoever holds a
// table's extension lock waits for no index page. The caller must do nothing else that locks: no
// toasting, no catalog access, and no taking of a transaction id.
#pragma once

#include "btree/leaf.h"

namespace seqcache::btree {

struct Claim {
    int count;
    bool found_key;  // if none was claimed: the index may have the first key, dead or alive
};

// Calls store(n) for the n leading entries whose keys are absent and fit their leaf, unless there
// is none. That writes their rows and gives them their addresses. The entries' keys rise.
template <typename Store>
Claim claim_keys(Index& index, Relation table, const IndexTuple* entries, int count, Store store) {
    Assert(index.is_unique() && TransactionIdIsValid(GetCurrentTransactionIdIfAny()));
    Leaf leaf(index, table, entries[0]);
    Leaf::Plan plan;
    Claim claim{leaf.plan(entries, leaf.count_belonging(entries, count), plan), false};
    if (claim.count > 0) {
        store(claim.count);
        leaf.carry_out(plan);
    } else {
        claim.found_key = leaf.fitting(entries, 1) > 0;
    }
    leaf.release();
    return claim;
}

}  // namespace seqcache::btree
