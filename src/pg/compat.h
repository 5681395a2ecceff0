// Every difference between PostgreSQL 15, 16, 17 and 18 that seqcache meets.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// Storage and transactions

#if PG_VERSION_NUM >= 160000
using FileId = RelFileLocator;
inline const FileId& file_of(Relation rel) { return rel->rd_locator; }
inline Oid file_number(const FileId& file) { return file.relNumber; }
inline Oid file_number(const BufferTag& tag) { return tag.relNumber; }
#else
using FileId = RelFileNode;
inline const FileId& file_of(Relation rel) { return rel->rd_node; }
inline Oid file_number(const FileId& file) { return file.relNode; }
inline Oid file_number(const BufferTag& tag) { return tag.rnode.relNode; }
#endif

// Whether this transaction made the relation's file.
inline bool has_new_file(Relation rel) {
#if PG_VERSION_NUM >= 160000
    const SubTransactionId replaced_in = rel->rd_firstRelfilelocatorSubid;
#else
    const SubTransactionId replaced_in = rel->rd_firstRelfilenodeSubid;
#endif
    return rel->rd_createSubid != InvalidSubTransactionId || replaced_in != InvalidSubTransactionId;
}

inline LocalTransactionId local_transaction() {
#if PG_VERSION_NUM >= 170000
    return MyProc->vxid.lxid;
#else
    return MyProc->lxid;
#endif
}

// Whether scans must test each page for "snapshot too old".
inline bool snapshots_expire() {
#if PG_VERSION_NUM >= 170000
    return false;
#else
    return old_snapshot_threshold >= 0;
#endif
}

inline const config_generic* find_setting(const char* name) {
#if PG_VERSION_NUM >= 160000
    return find_option(name, false, false, ERROR);
#else
    config_generic** settings = get_guc_variables();
    return *std::find_if(
        settings, settings + GetNumConfigOptions(),
        [name](const config_generic* one) { return strcmp(one->name, name) == 0; });
#endif
}

// Rights

inline bool may_use_schema(Oid schema, Oid role) {
#if PG_VERSION_NUM >= 160000
    return object_aclcheck(NamespaceRelationId, schema, role, ACL_USAGE) == ACLCHECK_OK;
#else
    return pg_namespace_aclcheck(schema, role, ACL_USAGE) == ACLCHECK_OK;
#endif
}

inline bool may_execute(Oid function, Oid role) {
#if PG_VERSION_NUM >= 160000
    return object_aclcheck(ProcedureRelationId, function, role, ACL_EXECUTE) == ACLCHECK_OK;
#else
    return pg_proc_aclcheck(function, role, ACL_EXECUTE) == ACLCHECK_OK;
#endif
}

// For a new entry. Each column that an expression then reads adds the right to select it.
inline void require_insert_right(ParseNamespaceItem* item) {
#if PG_VERSION_NUM >= 160000
    item->p_perminfo->requiredPerms = ACL_INSERT;
#else
    item->p_rte->requiredPerms = ACL_INSERT;
#endif
}

// Raises the server's error unless the user may insert into these columns of the only relation.
inline void check_insert_rights(ParseState* pstate, ParseNamespaceItem* item, Bitmapset* columns) {
#if PG_VERSION_NUM >= 160000
    item->p_perminfo->insertedCols = columns;
    ExecCheckPermissions(pstate->p_rtable, pstate->p_rteperminfos, true);
#else
    item->p_rte->insertedCols = columns;
    ExecCheckRTPerms(pstate->p_rtable, true);
#endif
}

// Expressions

using Walker = bool (*)(Node*, void*);

// Before 16 the server declares a walker without its parameters.
template <typename Function>
auto as_walker(Function walker) {
#if PG_VERSION_NUM >= 160000
    return walker;
#else
    return reinterpret_cast<bool (*)()>(reinterpret_cast<void (*)()>(walker));
#endif
}

inline bool walk_children(Node* node, Walker walker, void* context) {
    return expression_tree_walker(node, as_walker(walker), context);
}

inline bool walk_children(Query* query, Walker walker, void* context) {
    return query_tree_walker(query, as_walker(walker), context, 0);
}

// For an expression that has not been analysed.
inline bool walk_raw_children(Node* node, Walker walker, void* context) {
    return raw_expression_tree_walker(node, as_walker(walker), context);
}

inline bool walk_children(PlanState* node, bool (*walker)(PlanState*, void*), void* context) {
    return planstate_tree_walker(node, as_walker(walker), context);
}

// Whether a node is an SQL/JSON expression, which converts values to any type by itself.
inline bool is_json_expression([[maybe_unused]] const Node* node) {
#if PG_VERSION_NUM >= 170000
    return IsA(node, JsonConstructorExpr) || IsA(node, JsonExpr);
#elif PG_VERSION_NUM >= 160000
    return IsA(node, JsonConstructorExpr);
#else
    return false;
#endif
}

// Executor

// The trailing parameter of ExecutorRun, and the matching argument.
#if PG_VERSION_NUM >= 180000
#define SEQCACHE_RUN_ONCE_PARAMETER
#define SEQCACHE_RUN_ONCE_ARGUMENT
#else
#define SEQCACHE_RUN_ONCE_PARAMETER , bool execute_once
#define SEQCACHE_RUN_ONCE_ARGUMENT , execute_once
#endif

inline void init_range_table(EState* estate, ParseState* pstate) {
#if PG_VERSION_NUM >= 180000
    ExecInitRangeTable(estate, pstate->p_rtable, pstate->p_rteperminfos, bms_make_singleton(1));
#elif PG_VERSION_NUM >= 160000
    ExecInitRangeTable(estate, pstate->p_rtable, pstate->p_rteperminfos);
#else
    ExecInitRangeTable(estate, pstate->p_rtable);
#endif
}

// The conditions by which MERGE matches a row again after a concurrent update.
inline const List* merge_join_conditions([[maybe_unused]] const ModifyTable* node) {
#if PG_VERSION_NUM >= 170000
    return node->mergeJoinConditions;
#else
    return NIL;
#endif
}

inline TupleConversionMap* root_to_leaf_map(ResultRelInfo* leaf, [[maybe_unused]] EState* estate) {
#if PG_VERSION_NUM >= 160000
    return ExecGetRootToChildMap(leaf, estate);
#else
    return leaf->ri_RootToPartitionMap;
#endif
}

// Returns the indexes to recheck. A non-null conflict makes the insertion speculative.
inline List* insert_index_entries(ResultRelInfo* table, TupleTableSlot* row, EState* estate,
                                  bool* conflict) {
    const bool speculative = conflict != nullptr;
    List* arbiters = speculative ? table->ri_onConflictArbiterIndexes : NIL;
#if PG_VERSION_NUM >= 160000
    return ExecInsertIndexTuples(table, row, estate, false, speculative, conflict, arbiters, false);
#else
    return ExecInsertIndexTuples(table, row, estate, false, speculative, conflict, arbiters);
#endif
}

inline bool find_conflict(ResultRelInfo* table, TupleTableSlot* row, EState* estate,
                          ItemPointer conflict) {
    List* arbiters = table->ri_onConflictArbiterIndexes;
#if PG_VERSION_NUM >= 180000
    ItemPointerData none;
    ItemPointerSetInvalid(&none);
    return !ExecCheckIndexConstraints(table, row, estate, conflict, &none, arbiters);
#else
    return !ExecCheckIndexConstraints(table, row, estate, conflict, arbiters);
#endif
}

// Mirrors ExecProcessReturning.
inline TupleTableSlot* project_returning(ResultRelInfo* table, TupleTableSlot* row,
                                         [[maybe_unused]] EState* estate) {
    ProjectionInfo* projection = table->ri_projectReturning;
    ExprContext* context = projection->pi_exprContext;
    context->ecxt_scantuple = row;
#if PG_VERSION_NUM >= 180000
    uint8& flags = projection->pi_state.flags;
    context->ecxt_newtuple = row;
    context->ecxt_oldtuple =
        (flags & EEO_FLAG_HAS_OLD) != 0 ? ExecGetAllNullSlot(estate, table) : nullptr;
    flags = (flags | EEO_FLAG_OLD_IS_NULL) & ~EEO_FLAG_NEW_IS_NULL;
#endif
    return ExecProject(projection);
}

// The CHECK constraints that a statement has planned, or null before it has checked a row.
template <typename Table>
auto& planned_checks(Table* table) {
#if PG_VERSION_NUM >= 180000
    return table->ri_CheckConstraintExprs;
#else
    return table->ri_ConstraintExprs;
#endif
}

// The same for generated columns, by column.
inline ExprState** planned_generation(const ResultRelInfo* table,
                                      [[maybe_unused]] CmdType command) {
#if PG_VERSION_NUM >= 160000
    return command == CMD_UPDATE ? table->ri_GeneratedExprsU : table->ri_GeneratedExprsI;
#else
    return table->ri_GeneratedExprs;
#endif
}

// COPY

// Leans on NextCopyFrom, and stops it from computing the default of a column, counted from 0.
inline void skip_copy_default(CopyFromState copy, int column) {
    int kept = 0;
    for (int i = 0; i < copy->num_defaults; i++) {
        if (copy->defmap[i] == column) continue;
#if PG_VERSION_NUM < 160000
        copy->defexprs[kept] = copy->defexprs[i];
#endif
        copy->defmap[kept++] = copy->defmap[i];
    }
    copy->num_defaults = static_cast<AttrNumber>(kept);
}

// Btree

// Returns the read-locked root, or InvalidBuffer if the index is empty.
inline Buffer read_root(Relation index) {
#if PG_VERSION_NUM >= 160000
    return _bt_getroot(index, nullptr, BT_READ);
#else
    return _bt_getroot(index, BT_READ);
#endif
}

inline Size max_entry_size() {
#if PG_VERSION_NUM >= 180000
    return BTMaxItemSize;
#else
    PageHeaderData header{};
    header.pd_pagesize_version = BLCKSZ;
    return BTMaxItemSize(reinterpret_cast<Page>(&header));
#endif
}

inline IndexScanDesc begin_index_scan(Relation table, Relation index, Snapshot snapshot, int keys) {
#if PG_VERSION_NUM >= 180000
    return index_beginscan(table, index, snapshot, nullptr, keys, 0);
#else
    return index_beginscan(table, index, snapshot, keys, 0);
#endif
}

inline void count_index_search(IndexScanDesc scan) {
    pgstat_count_index_scan(scan->indexRelation);
#if PG_VERSION_NUM >= 180000
    if (scan->instrument != nullptr) scan->instrument->nsearches++;
#endif
}

// Makes a leaf the position of a forward scan that has no other leaf to visit.
inline void set_only_leaf(BTScanPos position, BlockNumber block, BTPageOpaque opaque) {
    position->currPage = block;
    position->nextPage = opaque->btpo_next;
    position->moreLeft = false;
    position->moreRight = false;
#if PG_VERSION_NUM >= 170000
    position->dir = ForwardScanDirection;
#endif
#if PG_VERSION_NUM >= 180000
    position->prevPage = opaque->btpo_prev;
#endif
}

// Whether a scan keeps its leaf pinned, to hold VACUUM back. Mirrors _bt_drop_lock_and_maybe_pin.
inline bool keeps_leaf_pin(IndexScanDesc scan) {
#if PG_VERSION_NUM >= 180000
    return !static_cast<BTScanOpaque>(scan->opaque)->dropPin;
#else
    return scan->xs_want_itup || !IsMVCCSnapshot(scan->xs_snapshot) ||
           !RelationNeedsWAL(scan->indexRelation);
#endif
}

// Foreign keys

inline bool has_period([[maybe_unused]] Form_pg_constraint constraint) {
#if PG_VERSION_NUM >= 180000
    return constraint->conperiod;
#else
    return false;
#endif
}

}  // namespace seqcache::pg
