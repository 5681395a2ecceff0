#include "health/remote.h"

#include "pg/catalog.h"
#include "pg/reading.h"

namespace seqcache::health {
namespace {

constexpr Index kOnlyTable = 1;

Expr* comparison(Var* column, int16 strategy, Datum key) {
    const bool is_numeric = column->vartype == NUMERICOID;
    const Oid key_type = is_numeric ? NUMERICOID : INT8OID;
    const Oid family = get_opclass_family(GetDefaultOpClass(column->vartype, BTREE_AM_OID));
    Const* constant = makeConst(key_type, -1, InvalidOid, get_typlen(key_type), key, false,
                                get_typbyval(key_type));
    Expr* clause =
        make_opclause(get_opfamily_member(family, column->vartype, key_type, strategy), BOOLOID,
                      false, &column->xpr, &constant->xpr, InvalidOid, InvalidOid);
    set_opfuncid(castNode(OpExpr, clause));
    return clause;
}

// What the wrapper expects to be told about a query on one table. Mirrors subquery_planner.
PlannerInfo* describe_query(Relation table, AttrNumber column) {
    PlannerInfo* root = makeNode(PlannerInfo);
    root->parse = pg::query_on(table, column, table->rd_rel->relowner);
    root->glob = makeNode(PlannerGlobal);
    root->query_level = 1;
    root->planner_cxt = CurrentMemoryContext;
    root->wt_param_id = -1;
    root->all_baserels = bms_make_singleton(kOnlyTable);
    setup_simple_rel_arrays(root);
    return root;
}

// Mirrors build_simple_rel.
RelOptInfo* describe_table(Relation table, Var* column) {
    RelOptInfo* rel = makeNode(RelOptInfo);
    rel->reloptkind = RELOPT_BASEREL;
    rel->rtekind = RTE_RELATION;
    rel->relid = kOnlyTable;
    rel->relids = bms_make_singleton(kOnlyTable);
    rel->reltarget = makeNode(PathTarget);
    rel->reltarget->exprs = lappend(NIL, column);
    rel->min_attr = FirstLowInvalidHeapAttributeNumber + 1;
    rel->max_attr = RelationGetNumberOfAttributes(table);
    const int attributes = rel->max_attr - rel->min_attr + 1;
    rel->attr_needed = static_cast<Relids*>(palloc0(attributes * sizeof(Relids)));
    rel->attr_widths = static_cast<int32*>(palloc0(attributes * sizeof(int32)));
    rel->tuples = -1;
    rel->serverid = GetForeignServerIdByRelId(RelationGetRelid(table));
    rel->userid = table->rd_rel->relowner;
    rel->fdwroutine = GetFdwRoutineForRelation(table, true);
    return rel;
}

}  // namespace

// The other server is reached through the owner's user mapping, so that the owner cannot have it
// run anything with the reader's rights. Hence only those who could act as the owner may look.
const char* remote_obstacle(Relation table, AttrNumber column) {
    const ForeignServer* server =
        GetForeignServer(GetForeignServerIdByRelId(RelationGetRelid(table)));
    const Oid handler = GetForeignDataWrapper(server->fdwid)->fdwhandler;
    const char* symbol = OidIsValid(handler) ? pg::c_symbol(handler) : nullptr;
    if (symbol == nullptr || strcmp(symbol, "postgres_fdw_handler") != 0) {
        return "is a foreign table of another wrapper than postgres_fdw";
    }
    if (!has_privs_of_role(GetUserId(), table->rd_rel->relowner)) {
        return "is a foreign table of another role";
    }
    // Receiving a value would run the domain's checks.
    if (get_typtype(get_atttype(RelationGetRelid(table), column)) == TYPTYPE_DOMAIN) {
        return "is a foreign table, and the column's type is a domain";
    }
    return nullptr;
}

QueryDesc* begin_remote_scan(Relation table, AttrNumber column, Datum lowest, Datum highest) {
    const Oid oid = RelationGetRelid(table);
    const auto* attribute = TupleDescAttr(RelationGetDescr(table), column - 1);
    Var* value =
        makeVar(kOnlyTable, column, attribute->atttypid, attribute->atttypmod, InvalidOid, 0);
    PlannerInfo* root = describe_query(table, column);
    RelOptInfo* rel = describe_table(table, value);
    root->simple_rel_array[kOnlyTable] = rel;
    for (Expr* clause : {comparison(value, BTGreaterEqualStrategyNumber, lowest),
                         comparison(value, BTLessEqualStrategyNumber, highest)}) {
        rel->baserestrictinfo =
            lappend(rel->baserestrictinfo, make_simple_restrictinfo(root, clause));
    }

    rel->fdwroutine->GetForeignRelSize(root, rel, oid);
    rel->fdwroutine->GetForeignPaths(root, rel, oid);
    ForeignScan* plan = rel->fdwroutine->GetForeignPlan(
        root, rel, oid, linitial_node(ForeignPath, rel->pathlist),
        lappend(NIL, makeTargetEntry(&value->xpr, 1, nullptr, false)), rel->baserestrictinfo,
        nullptr);

    QueryDesc* scan =
        CreateQueryDesc(pg::statement_for(plan, root->parse, rel), "", GetActiveSnapshot(),
                        InvalidSnapshot, None_Receiver, nullptr, nullptr, 0);
    standard_ExecutorStart(scan, 0);
    return scan;
}

void end_remote_scan(QueryDesc* scan) {
    standard_ExecutorFinish(scan);
    standard_ExecutorEnd(scan);
    FreeQueryDesc(scan);
}

}  // namespace seqcache::health
