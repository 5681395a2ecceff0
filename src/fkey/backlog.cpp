#include "fkey/backlog.h"

#include "counters/counters.h"
#include "fkey/trigger.h"
#include "pg/row_access.h"

namespace seqcache::fkey {
namespace {

bool is_after_insert(const Trigger& trigger) {
    return TRIGGER_FOR_AFTER(trigger.tgtype) && TRIGGER_FOR_INSERT(trigger.tgtype);
}

bool fires(const Trigger& trigger) {
    const bool replica = SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA;
    return is_after_insert(trigger) &&
           (trigger.tgenabled == TRIGGER_FIRES_ALWAYS ||
            trigger.tgenabled == (replica ? TRIGGER_FIRES_ON_REPLICA : TRIGGER_FIRES_ON_ORIGIN));
}

void run_stock_trigger(Relation table, Trigger* trigger, TupleTableSlot* row) {
    TriggerData event{};
    event.type = T_TriggerData;
    event.tg_event = TRIGGER_EVENT_ROW;  // AFTER and INSERT are both zero
    event.tg_relation = table;
    event.tg_trigger = trigger;
    event.tg_trigslot = row;
    event.tg_trigtuple = ExecFetchSlotHeapTuple(row, false, nullptr);
    LOCAL_FCINFO(call, 0);
    InitFunctionCallInfoData(*call, nullptr, 0, InvalidOid, reinterpret_cast<Node*>(&event),
                             nullptr);
    count(Counter::FkeyFallbacks);
    RI_FKey_check_ins(call);
}

}  // namespace

bool only_checks_keys(const TriggerDesc* triggers) {
    return triggers == nullptr ||
           std::all_of(triggers->triggers, triggers->triggers + triggers->numtriggers,
                       [](const Trigger& trigger) {
                           return !is_after_insert(trigger) ||
                                  (is_check_trigger(trigger) && !trigger.tgdeferrable);
                       });
}

Backlog::Checks Backlog::add_table(ResultRelInfo* table) {
    Table added{table, pg::Vector<Check>(context_)};
    const TriggerDesc* triggers = table->ri_TrigDesc;
    for (int i = 0; i < triggers->numtriggers; i++) {
        Trigger* trigger = &triggers->triggers[i];
        if (fires(*trigger)) added.checks.push_back({trigger, {}, nullptr});
    }
    if (added.checks.empty()) return {};
    tables_.push_back(added);
    return {rows_.add_table()};
}

void Backlog::finish(EState* estate) {
    while (const std::optional<RowList::Run> run = rows_.take()) check_run(*run, estate);
    close_probes();
}

void Backlog::prepare(Check& check) {
    check.key = child_key(check.trigger->tgconstraint);
    for (Constraint* constraint : constraints_) {
        if (constraint->root == check.key.root) {
            check.constraint = constraint;
            return;
        }
    }
    if (keys_ == nullptr) {
        keys_ = AllocSetContextCreate(context_, "seqcache locked parents", ALLOCSET_SMALL_SIZES);
    }
    check.constraint = pg::make_in<Constraint>(
        context_, Constraint{check.key.root, Checker(check.key, keys_), Clearance(context_)});
    check.constraint->checker.probe().keep_scans_in(context_);
    constraints_.push_back(check.constraint);
}

// Only the rows' own page stays pinned while a check waits, as in stock.
void Backlog::check_run(const RowList::Run& run, EState* estate) {
    const Table& table = tables_[run.table];
    Relation rel = table.info->ri_RelationDesc;
    TupleTableSlot* slot = ExecGetTriggerOldSlot(estate, table.info);
    MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(estate));
    const Buffer page = ReadBuffer(rel, run.block);
    for (int offset = run.first; offset < run.first + run.count; offset++) {
        HeapTupleData row = pg::own_row(rel, page, run.block, offset);
        for (Check& check : table.checks) {
            CHECK_FOR_INTERRUPTS();
            if (unlikely(check.constraint == nullptr)) prepare(check);
            Constraint& constraint = *check.constraint;
            if (constraint.checker.knows(check.key, rel, &row, constraint.clearance)) continue;
            check_row(check, rel, ExecStoreBufferHeapTuple(&row, slot, page));
            ExecClearTuple(slot);
            ResetPerTupleExprContext(estate);
        }
    }
    ReleaseBuffer(page);
    MemoryContextSwitchTo(caller);
}

void Backlog::check_row(const Check& check, Relation table, TupleTableSlot* row) {
    Checker& checker = check.constraint->checker;
    const bool was_open = checker.probe().is_open();
    if (!checker.check(check.key, table, row, check.constraint->clearance)) {
        run_stock_trigger(table, check.trigger, row);
    }
    checker.remember();
    // An open scan takes some 30 kB, and each partition may have constraints of its own.
    constexpr int kMostOpenProbes = 64;
    if (!was_open && checker.probe().is_open() && ++open_probes_ > kMostOpenProbes) close_probes();
}

void Backlog::close_probes() {
    for (Constraint* constraint : constraints_) constraint->checker.probe().close();
    open_probes_ = 0;
}

}  // namespace seqcache::fkey
