// Examining a table can evaluate the constant parts of its definition, which its owner wrote. That
// code must not run with the rights of whoever reads one of seqcache's views.
#pragma once

#include "pg/server.h"

namespace seqcache::views {

// After an error the server restores the user and the settings itself.
template <typename Examine>
auto as_owner_of(Relation table, Examine examine) {
    Oid reader = InvalidOid;
    int security = 0;
    GetUserIdAndSecContext(&reader, &security);
    SetUserIdAndSecContext(table->rd_rel->relowner, security | SECURITY_LOCAL_USERID_CHANGE |
                                                        SECURITY_RESTRICTED_OPERATION |
                                                        SECURITY_NOFORCE_RLS);
    const int nesting = NewGUCNestLevel();
    const auto result = examine();
    AtEOXact_GUC(false, nesting);
    SetUserIdAndSecContext(reader, security);
    return result;
}

}  // namespace seqcache::views
