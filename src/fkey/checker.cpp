#include "fkey/checker.h"

namespace seqcache::fkey {

bool Checker::check(const ChildKey& key, Relation table, TupleTableSlot* row,
                    Clearance& clearance) {
    if (state_ == KeyState::ForStock) return false;
    // A row that this transaction has since deleted or updated needs no parent.
    if (!table_tuple_satisfies_snapshot(table, row, SnapshotSelf)) {
        has_image_ = false;
        return true;
    }
    // Even for a NULL, stock's trigger waits until the parent table can be locked.
    if (state_ == KeyState::NeedsNoParent) {
        LockRelationOid(key.parent, RowShareLock);
        UnlockRelationOid(key.parent, RowShareLock);
        has_waited_for_parent_ = true;
        return true;
    }
    const bool locked =
        clearance.request(key.parent) && probe_.lock_parent(key, values_, clearance);
    has_image_ = has_image_ && key.runs_no_user_code && probe_.has_all_locks();
    return locked;
}

}  // namespace seqcache::fkey
