#include "fkey/trigger.h"

#include "counters/counters.h"
#include "fkey/deferred.h"
#include "fkey/key_set.h"
#include "fkey/probe.h"
#include "pg/compat.h"
#include "pg/memory.h"
#include "settings/settings.h"

namespace seqcache::fkey {
namespace {

// Our lock on a parent does not stop our own DELETE, and rolling back a savepoint releases it. So
// all memos last for one command id in one subtransaction. Any write uses up the command id.
struct Era {
    LocalTransactionId transaction = InvalidLocalTransactionId;
    SubTransactionId subtransaction = InvalidSubTransactionId;
    CommandId command = InvalidCommandId;
    MemoryContext memory = nullptr;
    uint64 number = 0;
};

const Era& current_era() {
    static Era era;
    CommandCounterIncrement();
    const bool same_transaction = era.transaction == pg::local_transaction();
    if (same_transaction && era.subtransaction == GetCurrentSubTransactionId() &&
        era.command == GetCurrentCommandId(false)) {
        return era;
    }
    if (same_transaction) {
        MemoryContextReset(era.memory);
    } else {
        era.memory = AllocSetContextCreate(TopTransactionContext, "seqcache locked parents",
                                           ALLOCSET_SMALL_SIZES);
    }
    era = {pg::local_transaction(), GetCurrentSubTransactionId(), GetCurrentCommandId(false),
           era.memory, era.number + 1};
    return era;
}

// The parents that one trigger has locked.
struct Memo {
    uint64 era = 0;
    ChildKey key{};
    KeySet locked;
};

Memo& memo_of(FmgrInfo* function, Oid constraint) {
    if (function->fn_extra == nullptr) function->fn_extra = pg::make_in<Memo>(function->fn_mcxt);
    auto& memo = *static_cast<Memo*>(function->fn_extra);
    const Era& era = current_era();
    if (memo.era != era.number) {
        memo.key = child_key(constraint);
        memo.locked = KeySet(memo.key, era.memory);
        memo.era = era.number;
    }
    return memo;
}

// True if the row is known to pass the check.
bool passes(FmgrInfo* function, const TriggerData& event) {
    Memo& memo = memo_of(function, event.tg_trigger->tgconstraint);
    KeyValues values;
    const KeyState state = read_key(memo.key, event.tg_trigslot, values);
    if (state != KeyState::Complete) return state == KeyState::NeedsNoParent;

    KeyImage image;
    const bool has_image = memo.locked.make_image(memo.key, values, image);
    if (has_image && memo.locked.contains(image)) {
        count(Counter::FkeyMemoHits);
        return true;
    }
    // A row that this transaction has since deleted or updated needs no parent.
    if (!table_tuple_satisfies_snapshot(event.tg_relation, event.tg_trigslot, SnapshotSelf)) {
        return true;
    }
    Probe probe;
    const bool locked = probe.lock_parent(memo.key, values);
    probe.close();
    if (locked && has_image) memo.locked.add(image);
    return locked;
}

}  // namespace

bool is_check_trigger(const Trigger& trigger) {
    return trigger.tgisinternal && OidIsValid(trigger.tgconstraint) &&
           (trigger.tgfoid == F_RI_FKEY_CHECK_INS || is_redirected(trigger));
}

void speed_up_triggers(ResultRelInfo* table, EState* estate) {
    const TriggerDesc* triggers = table->ri_TrigDesc;
    if (triggers == nullptr || !is_on(settings.foreign_keys)) return;
    bool deferrable = false;
    for (int i = 0; i < triggers->numtriggers; i++) {
        const Trigger& trigger = triggers->triggers[i];
        if (!is_check_trigger(trigger)) continue;
        // The server looks a trigger's function up only if the statement has not done so yet.
        FmgrInfo* function = &table->ri_TrigFunctions[i];
        fmgr_info_cxt(F_RI_FKEY_CHECK_INS, function, estate->es_query_cxt);
        function->fn_oid = trigger.tgfoid;
        function->fn_addr = seqcache_check_foreign_key;
        deferrable = deferrable || trigger.tgdeferrable;
    }
    if (deferrable) redirect_deferred_checks(table->ri_RelationDesc);
}

}  // namespace seqcache::fkey

SEQCACHE_FUNCTION(seqcache_check_foreign_key) {
    using namespace seqcache;
    const auto* event = reinterpret_cast<const TriggerData*>(fcinfo->context);
    if (CALLED_AS_TRIGGER(fcinfo) && fkey::is_check_trigger(*event->tg_trigger) &&
        is_on(settings.foreign_keys) && !XactReadOnly) {
        if (fkey::passes(fcinfo->flinfo, *event)) return PointerGetDatum(nullptr);
        count(Counter::FkeyFallbacks);
    }
    return RI_FKey_check_ins(fcinfo);
}
