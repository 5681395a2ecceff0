// Looks at a relation without keeping a lock on it.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// Calls the action with the open relation, unless that is gone. Returns false if it would have had
// to wait for a lock, and may not.
template <typename Action>
bool with_relation(Oid relation, bool may_wait, Action action) {
    CHECK_FOR_INTERRUPTS();
    if (may_wait) {
        LockRelationOid(relation, AccessShareLock);
    } else if (!ConditionalLockRelationOid(relation, AccessShareLock)) {
        return false;
    }
    if (Relation open = try_relation_open(relation, NoLock)) {
        action(open);
        relation_close(open, NoLock);
    }
    UnlockRelationOid(relation, AccessShareLock);
    return true;
}

}  // namespace seqcache::pg
