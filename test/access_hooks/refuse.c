// A security module in small: refuses the objects whose OIDs are in its settings.
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/guc.h"

PG_MODULE_MAGIC;
void _PG_init(void);

static int refused_table;
static int refused_function;
static int refused_schema;

static void refuse(const char* kind) {
    ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("%s refused to %s", kind, GetUserNameFromId(GetUserId(), false)));
}

static bool check_tables(List* tables,
#if PG_VERSION_NUM >= 160000
                         List* permissions,
#endif
                         bool report) {
    ListCell* cell;
    foreach (cell, tables) {
        const RangeTblEntry* entry = lfirst(cell);
        if (entry->rtekind == RTE_RELATION && entry->relid == (Oid)refused_table) {
            if (report) refuse("table");
            return false;
        }
    }
    return true;
}

static void check_object(ObjectAccessType access, Oid catalog, Oid object, int part, void* detail) {
    if (access == OAT_FUNCTION_EXECUTE && object == (Oid)refused_function) refuse("function");
    if (access == OAT_NAMESPACE_SEARCH && object == (Oid)refused_schema) refuse("schema");
}

// Each hook is set only while it has something to refuse, so that a test meets it alone.
static void watch_tables(int table, void* extra) {
    ExecutorCheckPerms_hook = table != 0 ? check_tables : NULL;
}

static void watch_objects(int object, void* extra) {
    object_access_hook = object != 0 ? check_object : NULL;
}

static void define(const char* name, int* variable, GucIntAssignHook on_change) {
    DefineCustomIntVariable(name, "The OID to refuse.", NULL, variable, 0, 0, INT_MAX, PGC_USERSET,
                            0, NULL, on_change, NULL);
}

void _PG_init(void) {
    define("refuse.relation", &refused_table, watch_tables);
    define("refuse.function", &refused_function, watch_objects);
    define("refuse.namespace", &refused_schema, watch_objects);
}
