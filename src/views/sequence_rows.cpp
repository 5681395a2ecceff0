// Lets seqcache.sequences search a column as the table's owner, if the reader could read it all.
#include "pg/catalog.h"
#include "pg/compat.h"
#include "views/owner.h"

namespace seqcache::views {
namespace {

bool may_read_all(Relation table, const char* column) {
    const Oid oid = RelationGetRelid(table);
    const Oid reader = GetUserId();
    return pg::may_use_schema(RelationGetNamespace(table), reader) &&
           check_enable_rls(oid, InvalidOid, true) != RLS_ENABLED &&
           (pg_class_aclcheck(oid, reader, ACL_SELECT) == ACLCHECK_OK ||
            pg_attribute_aclcheck(oid, get_attnum(oid, column), reader, ACL_SELECT) == ACLCHECK_OK);
}

// What a view or a foreign table shows depends on who asks.
bool is_same_for_all(Relation table) {
    if (table->rd_rel->relkind == RELKIND_RELATION) return true;
    const List* members = find_all_inheritors(RelationGetRelid(table), AccessShareLock, nullptr);
    for (int i = 0; i < list_length(members); i++) {
        const char kind = get_rel_relkind(list_nth_oid(members, i));
        if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE) return false;
    }
    return true;
}

// The function of that name in the same schema, with the same arguments.
Oid sibling_of(Oid function, const char* name) {
    HeapTuple tuple = pg::catalog_entry(PROCOID, function);
    auto* row = pg::row_of<Form_pg_proc>(tuple);
    const Oid sibling =
        GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
                        PointerGetDatum(&row->proargtypes), ObjectIdGetDatum(row->pronamespace));
    ReleaseSysCache(tuple);
    return sibling;
}

}  // namespace
}  // namespace seqcache::views

SEQCACHE_FUNCTION(seqcache_rows_ahead) {
    using namespace seqcache::views;
    Relation table = table_open(PG_GETARG_OID(0), AccessShareLock);
    if (!may_read_all(table, NameStr(*PG_GETARG_NAME(1)))) {
        aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, RelationGetRelationName(table));
    }
    if (!has_privs_of_role(GetUserId(), table->rd_rel->relowner) && !is_same_for_all(table)) {
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("only the owner of \"%s\" can examine its foreign rows",
                       RelationGetRelationName(table)));
    }
    const Oid search = sibling_of(fcinfo->flinfo->fn_oid, "_search_rows");
    const Datum found = as_owner_of(table, [&] {
        return OidFunctionCall5Coll(search, PG_GET_COLLATION(), PG_GETARG_DATUM(0),
                                    PG_GETARG_DATUM(1), PG_GETARG_DATUM(2), PG_GETARG_DATUM(3),
                                    PG_GETARG_DATUM(4));
    });
    table_close(table, NoLock);
    return found;
}
