// Version differences in reading a table, or a stored query, without the planner.
#pragma once

#include "pg/compat.h"

namespace seqcache::pg {

// Raises the server's error unless the user, and any access hook, would let a query read the
// column.
inline void check_select_rights(Relation table, AttrNumber column) {
    ParseState* pstate = make_parsestate(nullptr);
    ParseNamespaceItem* item =
        addRangeTableEntryForRelation(pstate, table, AccessShareLock, nullptr, false, true);
    Bitmapset* columns = bms_make_singleton(column - FirstLowInvalidHeapAttributeNumber);
#if PG_VERSION_NUM >= 160000
    item->p_perminfo->selectedCols = columns;
    ExecCheckPermissions(pstate->p_rtable, pstate->p_rteperminfos, true);
#else
    item->p_rte->selectedCols = columns;
    ExecCheckRTPerms(pstate->p_rtable, true);
#endif
    free_parsestate(pstate);
}

inline bool walk_query(Query* query, Walker walker, void* context) {
#if PG_VERSION_NUM >= 160000
    return query_tree_walker(query, walker, context, 0);
#else
    using Generic = void (*)();
    return query_tree_walker(query, reinterpret_cast<bool (*)()>(reinterpret_cast<Generic>(walker)),
                             context, 0);
#endif
}

}  // namespace seqcache::pg
