#include "fkey/queued_check.h"

#include "counters/counters.h"
#include "fkey/checker.h"
#include "fkey/key_set.h"
#include "fkey/trigger_kind.h"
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

// What one trigger knows while the server fires a list of events.
struct Memo {
    explicit Memo(MemoryContext context) : clearance(context) {}

    uint64 era = 0;
    uint64 epoch = 0;
    ChildKey key;
    KeySet locked;  // until the catalogs change: a right may then be gone
    Checker checker;
    Clearance clearance;
    CommandId cleared_for = InvalidCommandId;
};

bool has_other_row_triggers(Relation table) {
    const TriggerDesc* triggers = table->trigdesc;
    return triggers == nullptr ||
           std::any_of(triggers->triggers, triggers->triggers + triggers->numtriggers,
                       [](const Trigger& trigger) {
                           return TRIGGER_TYPE_MATCHES(trigger.tgtype, TRIGGER_TYPE_ROW,
                                                       TRIGGER_TYPE_AFTER, TRIGGER_TYPE_INSERT) &&
                                  !trigger.tgisinternal;
                       });
}

// An access hook may decide by anything in the session, such as a setting. So its answer holds for
// the rows of one statement, and only if no user's trigger runs between them.
void expire_clearance(Memo& memo, const TriggerData& event) {
    const CommandId statement = HeapTupleHeaderGetRawCommandId(event.tg_trigtuple->t_data);
    if (std::exchange(memo.cleared_for, statement) != statement ||
        has_other_row_triggers(event.tg_relation)) {
        memo.clearance.revoke();
    }
}

// True if the row is known to pass the check.
bool passes(FmgrInfo* function, const TriggerData& event) {
    const Oid constraint = event.tg_trigger->tgconstraint;
    if (is_left_to_stock(constraint)) return false;
    if (function->fn_extra == nullptr) {
        function->fn_extra = pg::make_in<Memo>(function->fn_mcxt, function->fn_mcxt);
    }
    auto& memo = *static_cast<Memo*>(function->fn_extra);
    if (has_access_hooks()) expire_clearance(memo, event);
    const Era& era = current_era();
    if (memo.era != era.number) {
        memo.key = child_key(constraint);
        memo.locked = KeySet(memo.key, era.memory);
        memo.checker = {};
        memo.era = era.number;
    }
    if (std::exchange(memo.epoch, pg::catalog_epoch) != pg::catalog_epoch) memo.locked.clear();

    KeyValues values;
    KeyImage image;
    const KeyState state = read_key(memo.key, event.tg_trigslot, values);
    if (state == KeyState::NeedsNoParent && memo.checker.has_waited_for_parent()) return true;
    const bool has_image =
        state == KeyState::Complete && memo.locked.make_image(memo.key, values, image);
    if (has_image && memo.locked.contains(image) && memo.clearance.covers(memo.key.parent)) {
        count(Counter::FkeyMemoHits);
        return true;
    }
    // A row that this transaction has since deleted or updated needs no parent.
    if (!table_tuple_satisfies_snapshot(event.tg_relation, event.tg_trigslot, SnapshotSelf)) {
        return true;
    }
    const bool passed = memo.checker.check(memo.key, state, values, memo.clearance);
    Probe& probe = memo.checker.probe();
    probe.close();
    // Planning can run a function that checks keys itself, and so begins a new era.
    if (passed && has_image && probe.has_all_locks() && memo.era == era.number) {
        memo.locked.add(image);
    }
    return passed;
}

}  // namespace
}  // namespace seqcache::fkey

SEQCACHE_FUNCTION(seqcache_check_foreign_key) {
    using namespace seqcache;
    const auto* event = reinterpret_cast<const TriggerData*>(fcinfo->context);
    if (CALLED_AS_TRIGGER(fcinfo) && fkey::is_check_trigger(*event->tg_trigger) &&
        is_on(settings.foreign_keys)) {
        if (fkey::passes(fcinfo->flinfo, *event)) return PointerGetDatum(nullptr);
        count(Counter::FkeyFallbacks);
    }
    return RI_FKey_check_ins(fcinfo);
}
