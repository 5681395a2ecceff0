// Version differences in reading a table, or a stored query, without the planner.
#pragma once

#include "pg/compat.h"

namespace seqcache::pg {

// A query that has only a range table, with which a role reads one column. No role means the user.
inline Query* query_on(Relation table, AttrNumber column, Oid role) {
    ParseState* pstate = make_parsestate(nullptr);
    ParseNamespaceItem* item =
        addRangeTableEntryForRelation(pstate, table, AccessShareLock, nullptr, false, true);
    Query* query = makeNode(Query);
    query->commandType = CMD_SELECT;
    query->rtable = pstate->p_rtable;
#if PG_VERSION_NUM >= 160000
    query->rteperminfos = pstate->p_rteperminfos;
    auto* rights = item->p_perminfo;
#else
    auto* rights = item->p_rte;
#endif
    rights->selectedCols = bms_make_singleton(column - FirstLowInvalidHeapAttributeNumber);
    rights->checkAsUser = role;
    free_parsestate(pstate);
    return query;
}

// Raises the server's error unless the user, and any access hook, would let a query read the
// column.
inline void check_select_rights(Relation table, AttrNumber column) {
    const Query* query = query_on(table, column, InvalidOid);
#if PG_VERSION_NUM >= 160000
    ExecCheckPermissions(query->rtable, query->rteperminfos, true);
#else
    ExecCheckRTPerms(query->rtable, true);
#endif
}

// Completes a wrapper's scan of a query's only table, so that the executor can run it. Mirrors the
// end of create_foreignscan_plan.
inline PlannedStmt* statement_for(ForeignScan* scan, const Query* query, const RelOptInfo* table) {
    PlannedStmt* statement = makeNode(PlannedStmt);
    statement->commandType = CMD_SELECT;
    statement->planTree = &scan->scan.plan;
    statement->rtable = query->rtable;
    scan->fs_server = table->serverid;
    scan->fs_relids = table->relids;
#if PG_VERSION_NUM >= 160000
    statement->permInfos = query->rteperminfos;
    scan->fs_base_relids = table->relids;
    scan->checkAsUser = table->userid;
#endif
#if PG_VERSION_NUM >= 180000
    statement->unprunableRelids = table->relids;
#endif
    return statement;
}

inline bool walk_query(Query* query, Walker walker, void* context) {
    return query_tree_walker(query, as_walker(walker), context, 0);
}

}  // namespace seqcache::pg
