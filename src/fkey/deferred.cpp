#include "fkey/deferred.h"

#include "fkey/trigger.h"
#include "pg/catalog.h"
#include "pg/memory.h"
#include "pg/transaction.h"

namespace seqcache::fkey {
namespace {

struct Redirection {
    Oid table;
    // Invalid once that has been rolled back, which may have released the table's lock.
    SubTransactionId made_in;
};

pg::Vector<Redirection> redirections{nullptr};
Oid own_function = InvalidOid;

Oid look_up_own_function() {
    const Oid schema = get_namespace_oid("seqcache", true);
    HeapTuple tuple =
        SearchSysCache3(PROCNAMEARGSNSP, CStringGetDatum("check_foreign_key"),
                        PointerGetDatum(buildoidvector(nullptr, 0)), ObjectIdGetDatum(schema));
    if (!HeapTupleIsValid(tuple)) return InvalidOid;
    const Oid function = pg::row_of<Form_pg_proc>(tuple)->oid;
    // A rolled-back savepoint could take an uncommitted function away.
    const bool committed =
        !TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(tuple->t_data));
    ReleaseSysCache(tuple);
    return committed && pg::is_own_function(function, "seqcache_check_foreign_key",
                                            seqcache_check_foreign_key)
               ? function
               : InvalidOid;
}

// Returns the function, which no other session can then drop before this transaction ends.
Oid lock_own_function() {
    static pg::CatalogCache<Oid> known("seqcache trigger function");
    const Oid function = known.get(InvalidOid, look_up_own_function);
    if (!OidIsValid(function)) return InvalidOid;

    LOCKTAG tag;
    SET_LOCKTAG_OBJECT(tag, MyDatabaseId, ProcedureRelationId, function, 0);
    LockAcquireResult result = LOCKACQUIRE_NOT_AVAIL;
    pg::for_top_transaction([&] { result = LockAcquire(&tag, AccessShareLock, false, true); });
    if (result == LOCKACQUIRE_NOT_AVAIL) return InvalidOid;
    AcceptInvalidationMessages();
    return known.get(InvalidOid, look_up_own_function) == function ? function : InvalidOid;
}

template <typename Visit>
void for_deferrable_checks(Relation table, Visit visit) {
    for (int i = 0; table->trigdesc != nullptr && i < table->trigdesc->numtriggers; i++) {
        Trigger& trigger = table->trigdesc->triggers[i];
        if (trigger.tgdeferrable && is_check_trigger(trigger)) visit(trigger);
    }
}

void end_subtransaction(SubXactEvent event, SubTransactionId ended, SubTransactionId /*parent*/,
                        void* /*argument*/) {
    if (event != SUBXACT_EVENT_ABORT_SUB) return;
    for (Redirection& redirection : redirections) {
        if (redirection.made_in >= ended) redirection.made_in = InvalidSubTransactionId;
    }
}

}  // namespace

void redirect_deferred_checks(Relation table) {
    bool needed = false;
    for_deferrable_checks(table, [&](Trigger& trigger) { needed |= !is_redirected(trigger); });
    if (!needed) return;
    const Oid function = lock_own_function();
    if (!OidIsValid(function)) return;

    own_function = function;
    redirections.push_back({RelationGetRelid(table), GetCurrentSubTransactionId()});
    for_deferrable_checks(table, [&](Trigger& trigger) { trigger.tgfoid = function; });
}

bool is_redirected(const Trigger& trigger) { return trigger.tgfoid == own_function; }

void undo_redirections() {
    for (const Redirection& redirection : redirections) {
        // Opening a relation takes a live transaction and a lock. Having it rebuilt takes neither.
        if (redirection.made_in == InvalidSubTransactionId || !IsTransactionState()) {
            RelationCacheInvalidateEntry(redirection.table);
        } else if (Relation table = RelationIdGetRelation(redirection.table)) {
            for_deferrable_checks(table,
                                  [](Trigger& trigger) { trigger.tgfoid = F_RI_FKEY_CHECK_INS; });
            RelationClose(table);
        }
    }
    redirections.clear();
}

void install_deferred_checks() {
    redirections = pg::Vector<Redirection>(TopMemoryContext);
    RegisterXactCallback([](XactEvent, void*) { undo_redirections(); }, nullptr);
    RegisterSubXactCallback(end_subtransaction, nullptr);
}

}  // namespace seqcache::fkey
