#include "pg/catalog.h"

namespace seqcache::pg {

uint64 catalog_epoch = 1;

void watch_catalogs() {
    CacheRegisterRelcacheCallback([](Datum, Oid) { catalog_epoch++; }, 0);
    for (const int cache :
         {RELOID, SEQRELID, PROCOID, TYPEOID, CONSTROID, NAMESPACEOID, AUTHOID, AUTHMEMROLEMEM,
          DATABASEOID, CASTSOURCETARGET, AMOPOPID, AMPROCNUM, CLAOID}) {
        CacheRegisterSyscacheCallback(
            cache, [](Datum, int, uint32) { catalog_epoch++; }, 0);
    }
}

HeapTuple catalog_entry(int cache, Oid object) {
    HeapTuple tuple = SearchSysCache1(cache, ObjectIdGetDatum(object));
    if (!HeapTupleIsValid(tuple)) elog(ERROR, "cache lookup failed for object %u", object);
    return tuple;
}

FunctionFacts function_facts(Oid function) {
    HeapTuple tuple = catalog_entry(PROCOID, function);
    auto* row = row_of<Form_pg_proc>(tuple);
    const bool changes_session =
        row->prosecdef || !heap_attisnull(tuple, Anum_pg_proc_proconfig, nullptr);
    const bool in_c = row->prolang == INTERNALlanguageId || row->prolang == ClanguageId;
    const FunctionFacts facts{function < FirstNormalObjectId && !changes_session,
                              in_c && !changes_session,
                              row->prolang == SQLlanguageId && !changes_session, row->provolatile};
    ReleaseSysCache(tuple);
    return facts;
}

char* c_symbol(Oid function) {
    HeapTuple tuple = catalog_entry(PROCOID, function);
    char* symbol = nullptr;
    if (row_of<Form_pg_proc>(tuple)->prolang == ClanguageId) {
        bool is_null = false;
        symbol =
            TextDatumGetCString(SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosrc, &is_null));
    }
    ReleaseSysCache(tuple);
    return symbol;
}

bool is_own_function(Oid function, const char* symbol, PGFunction address) {
    // The symbol is compared first, so that no other library gets loaded.
    const char* actual = c_symbol(function);
    if (actual == nullptr || strcmp(actual, symbol) != 0) return false;
    // With SECURITY DEFINER or a SET clause the address is that of the server's wrapper.
    FmgrInfo info;
    fmgr_info(function, &info);
    return info.fn_addr == address;
}

}  // namespace seqcache::pg
