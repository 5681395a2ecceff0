// The trigger function that stands in for the server's foreign-key check in the trigger queue.
//
// It only ever says that a row passes: because its key needs no parent, because this transaction
// has locked that parent already (fkey/locked_parents.h), or because a probe has just found and
// locked it (fkey/probe.h). Any other row goes to the server's function, so every wait for a row
// and every error is stock's. Users' triggers may run between two checks and do anything, so
// nothing stays open or pinned from one to the next.
#include "fkey/queued_check.h"

#include "counters/counters.h"
#include "fkey/checker.h"
#include "fkey/locked_parents.h"
#include "fkey/trigger_kind.h"
#include "pg/compat.h"
#include "pg/memory.h"
#include "pg/triggers.h"
#include "settings/settings.h"

namespace seqcache::fkey {
namespace {

// A stretch of time in which the transaction writes nothing and stays in one subtransaction. Any
// write uses up the command id, so one such id marks it.
struct QuietPeriod {
    LocalTransactionId transaction = InvalidLocalTransactionId;
    SubTransactionId subtransaction = InvalidSubTransactionId;
    CommandId command = InvalidCommandId;
    MemoryContext scans = nullptr;  // made for the first that is kept
    uint64 number = 0;
    int kept_scans = 0;
};

QuietPeriod& current_period() {
    static QuietPeriod period;
    CommandCounterIncrement();
    const bool same_transaction = period.transaction == pg::local_transaction();
    if (same_transaction && period.subtransaction == GetCurrentSubTransactionId() &&
        period.command == GetCurrentCommandId(false)) {
        return period;
    }
    if (same_transaction && period.scans != nullptr) MemoryContextDelete(period.scans);
    period = {pg::local_transaction(),    GetCurrentSubTransactionId(),
              GetCurrentCommandId(false), nullptr,
              period.number + 1,          0};
    return period;
}

// What one trigger knows while the server fires a list of events.
struct Memo {
    explicit Memo(MemoryContext context) : clearance(context) {}

    uint64 period = 0;

    ChildKey key;

    Checker checker;
    uint64 checks = 0;  // in this period, not counting those that needed no probe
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
// but from the second key on its scan is kept ready, in memory that goes with the period.
bool check(Memo& memo, QuietPeriod& period, KeyState state, const KeyValues& values) {
    Probe& probe = memo.checker.probe();
    if (++memo.checks == 2 && !memo.key.has_partitioned_parent && period.kept_scans < kMostScans) {
        period.kept_scans++;
        memo.keeps_scan = true;
        if (period.scans == nullptr) {
            period.scans = AllocSetContextCreate(TopTransactionContext, "seqcache parent scans",
                                                 ALLOCSET_SMALL_SIZES);
        }
        probe.keep_scans_in(
            AllocSetContextCreate(period.scans, "seqcache parent scan", ALLOCSET_SMALL_SIZES));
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
    QuietPeriod& period = current_period();
    if (memo.period != period.number) {
        memo.key = child_key(constraint);
        forget_parents_if_writable(memo.key);
        memo.checker = {};
        memo.checks = 0;
        memo.keeps_scan = false;
        memo.period = period.number;
    }
    const uint64 epoch = pg::catalog_epoch;

    TupleTableSlot* row = is_update(event) ? event.tg_newslot : event.tg_trigslot;
    KeyValues values;
    KeyImage image;
    const KeyState state = read_key(memo.key, row, values);
    if (state == KeyState::NeedsNoParent && memo.checker.has_waited_for_parent()) return true;
    const KeySet& locked = locked_parents(memo.key);
    const bool has_image =
        state == KeyState::Complete && locked.make_image(memo.key, values, image);
    if (has_image && locked.contains(image) && memo.clearance.covers(memo.key.parent)) {
        count(Counter::FkeyMemoHits);
        return true;
    }
    // A row that this transaction has since deleted or updated needs no parent.
    if (!table_tuple_satisfies_snapshot(event.tg_relation, row, SnapshotSelf)) {
        return true;
    }
    const bool passed = check(memo, period, state, values);
    // Planning can run a function that checks keys itself, and so begins a new period.
    if (passed && has_image && memo.checker.probe().has_all_locks() &&
        memo.period == period.number && epoch == pg::catalog_epoch) {
        locked_parents(memo.key).add(image);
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
