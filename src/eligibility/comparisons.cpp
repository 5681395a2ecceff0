#include "eligibility/comparisons.h"

#include "pg/catalog.h"

namespace seqcache::eligibility {
namespace {

bool is_c(Oid function) {
    return function < FirstNormalObjectId || pg::function_facts(function).compiled;
}

// Whether all the catalog rows that have this first key pass a test.
template <typename Form, typename Test>
bool all_rows(int cache, Oid key, Test test) {
    CatCList* rows = SearchSysCacheList1(cache, ObjectIdGetDatum(key));
    const bool all = std::all_of(rows->members, rows->members + rows->n_members,
                                 [&](CatCTup* row) { return test(pg::row_of<Form>(&row->tuple)); });
    ReleaseSysCacheList(rows);
    return all;
}

bool family_runs_c(Oid family) {
    static pg::CatalogCache<bool> known("seqcache operator families");
    return known.get(family, [family] {
        return all_rows<Form_pg_amproc>(AMPROCNUM, family,
                                        [](auto* row) { return is_c(row->amproc); }) &&
               all_rows<Form_pg_amop>(AMOPSTRATEGY, family,
                                      [](auto* row) { return is_c(get_opcode(row->amopopr)); });
    });
}

bool class_runs_c(Oid operator_class) {
    return operator_class < FirstNormalObjectId ||
           family_runs_c(get_opclass_family(operator_class));
}

// Looks only at the classes that users made, which is much quicker than finding the type's own.
bool default_classes_run_c(Oid type) {
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_opclass_oid, BTGreaterEqualStrategyNumber, F_OIDGE,
                ObjectIdGetDatum(FirstNormalObjectId));
    Relation catalog = table_open(OperatorClassRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, OpclassOidIndexId, true, nullptr, 1, &key);
    bool all = true;
    while (HeapTuple tuple = systable_getnext(scan)) {
        const auto* row = pg::row_of<Form_pg_opclass>(tuple);
        all = all && (!row->opcdefault ||
                      (row->opcintype < FirstNormalObjectId && row->opcintype != type) ||
                      !IsBinaryCoercible(type, row->opcintype) || family_runs_c(row->opcfamily));
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return all;
}

bool listed_classes_run_c(int cache, Oid relation, AttrNumber field) {
    HeapTuple row = SearchSysCache1(cache, ObjectIdGetDatum(relation));
    if (!HeapTupleIsValid(row)) return true;
    bool is_null = false;
    const auto* classes = reinterpret_cast<const oidvector*>(
        DatumGetPointer(SysCacheGetAttr(cache, row, field, &is_null)));
    const bool all = std::all_of(classes->values, classes->values + classes->dim1, class_runs_c);
    ReleaseSysCache(row);
    return all;
}

}  // namespace

bool operator_runs_c(Oid op) {
    static pg::CatalogCache<bool> known("seqcache operators");
    return op < FirstNormalObjectId || known.get(op, [op] {
        return all_rows<Form_pg_amop>(AMOPOPID, op,
                                      [](auto* row) { return family_runs_c(row->amopfamily); });
    });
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

bool type_compares_in_c(Oid type) {
    if (type_is_range(type)) {
        HeapTuple row = pg::catalog_entry(RANGETYPE, type);
        const FormData_pg_range range = *pg::row_of<Form_pg_range>(row);
        ReleaseSysCache(row);
        if (!class_runs_c(range.rngsubopc) || !is_c(range.rngcanonical) || !is_c(range.rngsubdiff))
            return false;
    }
    return default_classes_run_c(type);
}

bool index_compares_in_c(Oid index) {
    return listed_classes_run_c(INDEXRELID, index, Anum_pg_index_indclass);
}

bool partition_key_compares_in_c(Oid table) {
    return listed_classes_run_c(PARTRELID, table, Anum_pg_partitioned_table_partclass);
}

}  // namespace seqcache::eligibility
