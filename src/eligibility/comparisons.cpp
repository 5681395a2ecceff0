#include "eligibility/comparisons.h"

#include "pg/catalog.h"

namespace seqcache::eligibility {
namespace {

// Each of these returns a function that is not C, or InvalidOid.

Oid unless_c(Oid function) {
    const bool is_c = function < FirstNormalObjectId || pg::function_facts(function).compiled;
    return is_c ? InvalidOid : function;
}

// Among the catalog rows that have this first key.
template <typename Form, typename Find>
Oid find_in_rows(int cache, Oid key, Find find) {
    CatCList* rows = SearchSysCacheList1(cache, ObjectIdGetDatum(key));
    Oid found = InvalidOid;
    for (int i = 0; i < rows->n_members && !OidIsValid(found); i++) {
        found = find(pg::row_of<Form>(&rows->members[i]->tuple));
    }
    ReleaseSysCacheList(rows);
    return found;
}

Oid find_in_family(Oid family) {
    static pg::CatalogCache<Oid> known("seqcache operator families");
    return known.get(family, [family] {
        const Oid support = find_in_rows<Form_pg_amproc>(
            AMPROCNUM, family, [](auto* row) { return unless_c(row->amproc); });
        if (OidIsValid(support)) return support;
        return find_in_rows<Form_pg_amop>(
            AMOPSTRATEGY, family, [](auto* row) { return unless_c(get_opcode(row->amopopr)); });
    });
}

Oid find_in_class(Oid operator_class) {
    if (operator_class < FirstNormalObjectId) return InvalidOid;
    return find_in_family(get_opclass_family(operator_class));
}

// Looks only at the classes that users made, which is much quicker than finding the type's own.
Oid find_in_default_classes(Oid type) {
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_opclass_oid, BTGreaterEqualStrategyNumber, F_OIDGE,
                ObjectIdGetDatum(FirstNormalObjectId));
    Relation catalog = table_open(OperatorClassRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, OpclassOidIndexId, true, nullptr, 1, &key);
    Oid found = InvalidOid;
    while (HeapTuple tuple = systable_getnext(scan)) {
        const auto* row = pg::row_of<Form_pg_opclass>(tuple);
        if (!OidIsValid(found) && row->opcdefault &&
            (row->opcintype >= FirstNormalObjectId || row->opcintype == type) &&
            IsBinaryCoercible(type, row->opcintype)) {
            found = find_in_family(row->opcfamily);
        }
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return found;
}

Oid find_in_listed_classes(int cache, Oid relation, AttrNumber field) {
    HeapTuple row = SearchSysCache1(cache, ObjectIdGetDatum(relation));
    if (!HeapTupleIsValid(row)) return InvalidOid;
    bool is_null = false;
    const auto* classes = reinterpret_cast<const oidvector*>(
        DatumGetPointer(SysCacheGetAttr(cache, row, field, &is_null)));
    Oid found = InvalidOid;
    for (int i = 0; i < classes->dim1 && !OidIsValid(found); i++) {
        found = find_in_class(classes->values[i]);
    }
    ReleaseSysCache(row);
    return found;
}

Oid find_in_range(Oid type) {
    HeapTuple row = pg::catalog_entry(RANGETYPE, type);
    const FormData_pg_range range = *pg::row_of<Form_pg_range>(row);
    ReleaseSysCache(row);
    for (const Oid found : {find_in_class(range.rngsubopc), unless_c(range.rngcanonical),
                            unless_c(range.rngsubdiff)}) {
        if (OidIsValid(found)) return found;
    }
    return InvalidOid;
}

}  // namespace

Code user_code_of_operator(Oid op) {
    static pg::CatalogCache<Oid> known("seqcache operators");
    if (op < FirstNormalObjectId) return {};
    return Code::through(Code::Route::Operator, op, known.get(op, [op] {
        return find_in_rows<Form_pg_amop>(
            AMOPOPID, op, [](auto* row) { return find_in_family(row->amopfamily); });
    }));
}

bool has_no_built_in_order(Oid type) {
    switch (type) {
        case JSONOID:
        case JSONARRAYOID:
        case JSONPATHOID:
        case JSONPATHARRAYOID:
        case XMLOID:
        case XMLARRAYOID:
        case POINTOID:
        case POINTARRAYOID:
        case LINEOID:
        case LINEARRAYOID:
        case LSEGOID:
        case LSEGARRAYOID:
        case BOXOID:
        case BOXARRAYOID:
        case PATHOID:
        case PATHARRAYOID:
        case POLYGONOID:
        case POLYGONARRAYOID:
        case CIRCLEOID:
        case CIRCLEARRAYOID:
            return true;
        default:
            return false;
    }
}

Code user_code_comparing(Oid type) {
    const Oid own = type_is_range(type) ? find_in_range(type) : InvalidOid;
    return Code::through(Code::Route::Type, type,
                         OidIsValid(own) ? own : find_in_default_classes(type));
}

Code user_code_of_index(Oid index) {
    return Code::through(Code::Route::Index, index,
                         find_in_listed_classes(INDEXRELID, index, Anum_pg_index_indclass));
}

Code user_code_of_partition_key(Oid table) {
    return Code::through(
        Code::Route::Comparison, table,
        find_in_listed_classes(PARTRELID, table, Anum_pg_partitioned_table_partclass));
}

}  // namespace seqcache::eligibility
