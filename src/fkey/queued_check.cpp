#include "fkey/queued_check.h"

#include "counters/counters.h"
#include "fkey/checker.h"
#include "fkey/key_set.h"
#include "fkey/trigger_kind.h"
#include "pg/compat.h"
#include "pg/memory.h"
#include "pg/triggers.h"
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
    int kept_scans = 0;
};

Era& current_era() {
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
    era = {pg::local_transaction(),
           GetCurrentSubTransactionId(),
           GetCurrentCommandId(false),
           era.memory,
           era.number + 1,
           0};
    return era;
}

// What one trigger knows while the server fires a list of events.
struct Memo {
    explicit Memo(MemoryContext context) : clearance(context) {}

    uint64 era = 0;
    uint64 epoch = 0;
    ChildKey key;
    KeySet locked;  // until the catalogs change: a right may then be gone
    Checker checker;
    uint64 checks = 0;  // in this era, not counting those that `locked` answered
    bool keeps_scan = false;
    Clearance clearance;
    CommandId cleared_for = InvalidCommandId;
};

bool is_update(const TriggerData& event) { return TRIGGER_FIRED_BY_UPDATE(event.tg_event); }

// One statement can insert, update and delete, so a user's trigger counts whatever its event. An
// updated key can also cascade to a table that has triggers.
bool may_run_user_triggers(const TriggerData& event) {
    const pg::Triggers triggers(event.tg_relation->trigdesc);
    return triggers.begin() == nullptr ||
           std::any_of(triggers.begin(), triggers.end(), [&event](const Trigger& trigger) {
               const bool cascades = trigger.tgfoid == F_RI_FKEY_CASCADE_UPD ||
                                     trigger.tgfoid == F_RI_FKEY_SETNULL_UPD ||
                                     trigger.tgfoid == F_RI_FKEY_SETDEFAULT_UPD;
               return TRIGGER_FOR_ROW(trigger.tgtype) && TRIGGER_FOR_AFTER(trigger.tgtype) &&
                      (!trigger.tgisinternal || (cascades && is_update(event)));
           });
}

// An access hook may decide by anything in the session, such as a setting. So its answer holds for
// the rows of one statement, and only if no user's trigger runs between them.
void expire_clearance(Memo& memo, const TriggerData& event) {
    const HeapTupleData* row = is_update(event) ? event.tg_newtuple : event.tg_trigtuple;
    const CommandId statement = HeapTupleHeaderGetRawCommandId(row->t_data);
    if (std::exchange(memo.cleared_for, statement) != statement || may_run_user_triggers(event)) {
        memo.clearance.revoke();
    }
}

// Other triggers run between two checks, and may alter or drop the parent. So it never stays open,
// but from the second key on its scan is kept ready, in memory that goes with the era.
bool check(Memo& memo, Era& era, KeyState state, const KeyValues& values) {
    Probe& probe = memo.checker.probe();
    if (++memo.checks == 2 && !memo.key.has_partitioned_parent && era.kept_scans < kMostScans) {
        era.kept_scans++;
        memo.keeps_scan = true;
        probe.keep_scans_in(
            AllocSetContextCreate(era.memory, "seqcache parent scan", ALLOCSET_SMALL_SIZES));
    }
    const bool passed = memo.checker.check(memo.key, state, values, memo.clearance);
    if (memo.keeps_scan) {
        probe.set_aside();
    } else {
        probe.close();
    }
    return passed;
}

// True if the row is known to pass the check. Mirrors RI_FKey_check.
bool passes(FmgrInfo* function, const TriggerData& event) {
    const Oid constraint = event.tg_trigger->tgconstraint;
    if (is_left_to_stock(constraint)) return false;
    if (function->fn_extra == nullptr) {
        function->fn_extra = pg::make_in<Memo>(function->fn_mcxt, function->fn_mcxt);
    }
    auto& memo = *static_cast<Memo*>(function->fn_extra);
    if (has_access_hooks()) expire_clearance(memo, event);
    Era& era = current_era();
    if (memo.era != era.number) {
        memo.key = child_key(constraint);
        memo.locked = KeySet(memo.key, era.memory);
        memo.checker = {};
        memo.checks = 0;
        memo.keeps_scan = false;
        memo.era = era.number;
    }
    if (std::exchange(memo.epoch, pg::catalog_epoch) != pg::catalog_epoch) memo.locked.clear();

    TupleTableSlot* row = is_update(event) ? event.tg_newslot : event.tg_trigslot;
    KeyValues values;
    KeyImage image;
    const KeyState state = read_key(memo.key, row, values);
    if (state == KeyState::NeedsNoParent && memo.checker.has_waited_for_parent()) return true;
    const bool has_image =
        state == KeyState::Complete && memo.locked.make_image(memo.key, values, image);
    if (has_image && memo.locked.contains(image) && memo.clearance.covers(memo.key.parent)) {
        count(Counter::FkeyMemoHits);
        return true;
    }
    // A row that this transaction has since deleted or updated needs no parent.
    if (!table_tuple_satisfies_snapshot(event.tg_relation, row, SnapshotSelf)) {
        return true;
    }
    const bool passed = check(memo, era, state, values);
    // Planning can run a function that checks keys itself, and so begins a new era.
    if (passed && has_image && memo.checker.probe().has_all_locks() && memo.era == era.number) {
        memo.locked.add(image);
    }
    return passed;
}

}  // namespace
}  // namespace seqcache::fkey

SEQCACHE_FUNCTION(seqcache_check_foreign_key) {
    using namespace seqcache;
    if (!CALLED_AS_TRIGGER(fcinfo)) return RI_FKey_check_ins(fcinfo);
    const auto* event = reinterpret_cast<const TriggerData*>(fcinfo->context);
    const bool after_update = fkey::is_update_check_trigger(*event->tg_trigger);
    if ((after_update || fkey::is_check_trigger(*event->tg_trigger)) &&
        is_on(settings.foreign_keys)) {
        if (fkey::passes(fcinfo->flinfo, *event)) return PointerGetDatum(nullptr);
        count(Counter::FkeyFallbacks);
    }
    return after_update ? RI_FKey_check_upd(fcinfo) : RI_FKey_check_ins(fcinfo);
}
