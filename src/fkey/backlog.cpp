#include "fkey/backlog.h"

#include "counters/counters.h"
#include "fkey/plan_locks.h"
#include "fkey/trigger_kind.h"
#include "pg/row_access.h"
#include "pg/triggers.h"

namespace seqcache::fkey {
namespace {

// A listed row's marks say which checks it needs. Checks beyond the bits share them.
constexpr int kCheckBits = 31;
constexpr uint32 kEveryCheck = (uint32{1} << kCheckBits) - 1;
constexpr uint32 kMayRepeat = uint32{1} << kCheckBits;  // the keys of an earlier row

bool fires(const Trigger& trigger) {
    return TRIGGER_FOR_AFTER(trigger.tgtype) && TRIGGER_FOR_INSERT(trigger.tgtype) &&
           pg::is_enabled(trigger);
}

// Stock passes a row that was deleted meanwhile, but this one stands for all with its key.
void require_live(Relation table, TupleTableSlot* row) {
    if (table_tuple_satisfies_snapshot(table, row, SnapshotSelf)) return;
    ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
            errmsg("a new row of \"%s\" changed before its foreign key was checked",
                   RelationGetRelationName(table)),
            errhint("Run the statement again, or set seqcache.foreign_keys to off."));
}

// Mirrors the call that AfterTriggerExecute makes.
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
                           return !fires(trigger) ||
                                  (is_check_trigger(trigger) && !trigger.tgdeferrable &&
                                   child_key(trigger.tgconstraint).runs_no_user_code);
                       });
}

Backlog::Checks Backlog::add_table(ResultRelInfo* table) {
    Table added{table, pg::Vector<Check>(context_)};
    const TriggerDesc* triggers = table->ri_TrigDesc;
    for (int i = 0; i < triggers->numtriggers; i++) {
        Trigger* trigger = &triggers->triggers[i];
        if (!fires(*trigger)) continue;
        const ChildKey key = child_key(trigger->tgconstraint);
        const uint32 mark = uint32{1} << added.checks.size() % kCheckBits;
        added.checks.push_back({trigger, key, constraint_of(key), mark});
    }
    if (added.checks.empty()) return {};
    tables_.push_back(added);
    return {rows_.add_table()};
}

Backlog::Constraint* Backlog::constraint_of(const ChildKey& key) {
    for (Constraint* constraint : constraints_) {
        if (constraint->root == key.root) return constraint;
    }
    if (keys_ == nullptr) {
        keys_ = AllocSetContextCreate(context_, "seqcache listed keys", ALLOCSET_SMALL_SIZES);
    }
    const int repeats = key.has_partitioned_parent ? kTrialPlans : 0;
    auto* constraint = pg::make_in<Constraint>(
        context_,
        Constraint{key.root, repeats, KeySet(key, keys_), false, 0, {}, Clearance(context_)});
    constraint->checker.probe().keep_scans_in(context_);
    constraints_.push_back(constraint);
    return constraint;
}

inline bool Backlog::is_new(const Check& check, TupleTableSlot* row) {
    Constraint& constraint = *check.constraint;
    KeyValues values;
    KeyImage image;
    const KeyState state = read_key(check.key, row, values);
    if (state == KeyState::NeedsNoParent) return !std::exchange(constraint.has_listed_null, true);
    if (state == KeyState::ForStock || !constraint.listed.make_image(check.key, values, image)) {
        return true;
    }
    if (!constraint.listed.contains(image)) {
        constraint.listed.add(image);
        return true;
    }
    if (constraint.repeats_listed < constraint.repeats_wanted) {
        constraint.repeats_listed++;
        return true;
    }
    count(Counter::FkeyMemoHits);
    return false;
}

void Backlog::add_row(Checks checks, TupleTableSlot* row) {
    if (checks.table < 0) return;
    const uint32 marks = marks_for(checks.table, row);
    if (marks != 0) rows_.add(checks.table, row->tts_tid, marks);
}

// First rows that lie scattered among repeats take a run each, and without end if the keys outgrow
// their sets. So a long list takes in the rest of each page too, and its repeats are skipped later.
inline uint32 Backlog::marks_for(int table, TupleTableSlot* row) {
    constexpr uint32 kRestOfPage = kEveryCheck | kMayRepeat;
    const bool is_long = rows_.bytes() >= pg::work_mem_bytes() / 4;
    if (is_long && rows_.extends_run(table, row->tts_tid, kRestOfPage)) return kRestOfPage;
    uint32 marks = 0;
    for (const Check& check : tables_[table].checks) {
        if (is_new(check, row)) marks |= check.mark;
    }
    return is_long && marks != 0 ? kRestOfPage : marks;
}

// Only the row's own page stays pinned while a check waits, as in stock.
void Backlog::finish(EState* estate) {
    for (Constraint* constraint : constraints_) constraint->forget_keys();
    TupleTableSlot* slot = nullptr;
    while (const std::optional<RowList::Run> run = rows_.take()) {
        pg::switch_slot(slot, ExecGetTriggerOldSlot(estate, tables_[run->table].info));
        check_run(*run, slot, estate);
    }
    pg::switch_slot(slot, nullptr);
    close_probes();
}

void Backlog::check_run(const RowList::Run& run, TupleTableSlot* slot, EState* estate) {
    const Table& table = tables_[run.table];
    Relation rel = table.info->ri_RelationDesc;
    MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(estate));
    for (int offset = run.first; offset < run.first + run.count; offset++) {
        pg::fetch_own_row(rel, run.block, offset, slot);
        for (const Check& check : table.checks) {
            CHECK_FOR_INTERRUPTS();
            if ((run.marks & check.mark) == 0) continue;
            if ((run.marks & kMayRepeat) != 0 && !is_new(check, slot)) continue;
            if (passes(check, slot)) continue;
            require_live(rel, slot);
            run_stock_trigger(rel, check.trigger, slot);
        }
        ResetPerTupleExprContext(estate);
    }
    MemoryContextSwitchTo(caller);
}

bool Backlog::passes(const Check& check, TupleTableSlot* row) {
    Checker& checker = check.constraint->checker;
    KeyValues values;
    const KeyState state = read_key(check.key, row, values);
    const bool was_open = checker.probe().is_open();
    const bool passed = checker.check(check.key, state, values, check.constraint->clearance);

    if (!was_open && checker.probe().is_open() && ++open_probes_ > kMostScans) close_probes();
    return passed;
}

void Backlog::close_probes() {
    for (Constraint* constraint : constraints_) constraint->checker.probe().close();
    open_probes_ = 0;
}

}  // namespace seqcache::fkey
