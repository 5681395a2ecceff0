#include "fkey/deferred.h"

#include "counters/counters.h"
#include "fkey/clearance.h"
#include "fkey/constraint.h"
#include "fkey/queued_check.h"
#include "fkey/trigger_kind.h"
#include "pg/catalog.h"
#include "pg/memory.h"
#include "pg/relcache_watch.h"
#include "pg/transaction.h"

namespace seqcache::fkey {
namespace {

// Lives in memory that is tied to the table's relcache entry, and leaves the list when that goes.
struct Redirection {
    dlist_node link;
    Relation table;
    MemoryContextCallback on_delete;
};

dlist_head redirections = DLIST_STATIC_INIT(redirections);
uint32 own_function_hash = 0;  // in the catalog cache

// A redirection costs a lock, which is a noticeable part of a small transaction. If that ends with
// no parent to look for, because it is rolled back or its keys are NULL, small statements do
// without for some transactions.
constexpr uint64 kFewRows = 16;
constexpr int kPause = 16;
int transactions_to_skip = 0;

// What the current transaction has done.
struct {
    bool skipped;
    bool redirected;
    uint64 checks_before;
} so_far;

uint64 checks_made() {
    const auto made = [](Counter counter) { return counters::session[static_cast<int>(counter)]; };
    return made(Counter::FkeyProbes) + made(Counter::FkeyMemoHits) + made(Counter::FkeyFallbacks);
}

bool is_worth_redirecting(uint64 rows) {
    if (rows == 0) return false;
    if (rows >= kFewRows || so_far.redirected) return true;
    if (transactions_to_skip > 0) {
        so_far.skipped = true;
        return false;
    }
    // Finding the function in a new session's empty caches costs far more than the lock.
    static bool is_first = true;
    if (std::exchange(is_first, false) && rows <= 2 && IsTransactionBlock()) return false;
    return rows > 1 || !has_access_hooks();
}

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

template <typename Action>
void for_deferrable_checks(Relation table, Action action) {
    for (int i = 0; table->trigdesc != nullptr && i < table->trigdesc->numtriggers; i++) {
        Trigger& trigger = table->trigdesc->triggers[i];
        if (trigger.tgdeferrable && is_check_trigger(trigger)) action(trigger);
    }
}

// Gives every table the server's function back.
void undo_redirections() {
    while (!dlist_is_empty(&redirections)) {
        Relation table = reinterpret_cast<Redirection*>(dlist_head_node(&redirections))->table;
        for_deferrable_checks(table,
                              [](Trigger& trigger) { trigger.tgfoid = F_RI_FKEY_CHECK_INS; });
        pg::untie_memory_from(table);
    }
}

void end_transaction(XactEvent /*event*/, void* /*argument*/) {
    if (so_far.redirected) {
        // DDL may have ended the redirections early, which says nothing about the next transaction.
        const bool wasted = !dlist_is_empty(&redirections) && checks_made() == so_far.checks_before;
        transactions_to_skip = wasted ? kPause : 0;
        undo_redirections();
    } else if (so_far.skipped) {
        transactions_to_skip--;
    }
    so_far = {};
}

// The lock on the function does not stop this session from dropping or replacing it.
void notice_function_change(Datum /*argument*/, int /*cache*/, uint32 hash) {
    if (hash == 0 || hash == own_function_hash) undo_redirections();
}

}  // namespace

void redirect_deferred_checks(Relation table, std::optional<uint64> rows) {
    if (rows && !is_worth_redirecting(*rows)) return;
    bool needed = false;
    for_deferrable_checks(table, [&](Trigger& trigger) {
        needed = needed || (!is_redirected(trigger) && !is_left_to_stock(trigger.tgconstraint));
    });
    if (!needed) return;
    const Oid function = lock_own_function();
    if (!OidIsValid(function)) return;
    if (!std::exchange(so_far.redirected, true)) so_far.checks_before = checks_made();
    if (std::exchange(own_function, function) != function) {
        own_function_hash = GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(function));
    }
    MemoryContext memory = pg::tie_memory_to(table);
    if (memory == nullptr) return;

    auto* redirection = pg::make_in<Redirection>(memory);
    redirection->table = table;
    redirection->on_delete.func = [](void* link) { dlist_delete(static_cast<dlist_node*>(link)); };
    redirection->on_delete.arg = &redirection->link;
    dlist_push_head(&redirections, &redirection->link);
    MemoryContextRegisterResetCallback(memory, &redirection->on_delete);
    for_deferrable_checks(table, [&](Trigger& trigger) { trigger.tgfoid = function; });
}

void install_deferred_checks() {
    RegisterXactCallback(end_transaction, nullptr);
    CacheRegisterSyscacheCallback(PROCOID, notice_function_change, 0);
}

}  // namespace seqcache::fkey
