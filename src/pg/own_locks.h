// What this transaction has locked.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// In exactly this mode, for a table of the current database.
inline bool holds_lock(Oid table, LOCKMODE mode) {
    LOCKTAG tag;
    SET_LOCKTAG_RELATION(tag, MyDatabaseId, table);
#if PG_VERSION_NUM >= 170000
    return LockHeldByMe(&tag, mode, false);
#else
    return LockHeldByMe(&tag, mode);
#endif
}

}  // namespace seqcache::pg
