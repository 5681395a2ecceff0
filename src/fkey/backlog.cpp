#include "fkey/backlog.h"

#include "counters/counters.h"
#include "fkey/trigger.h"

namespace seqcache::fkey {
namespace {

bool is_after_insert(const Trigger& trigger) {
    return TRIGGER_FOR_AFTER(trigger.tgtype) && TRIGGER_FOR_INSERT(trigger.tgtype);
}

bool is_enabled(const Trigger& trigger) {
    const bool replica = SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA;
    return trigger.tgenabled == TRIGGER_FIRES_ALWAYS ||
           trigger.tgenabled == (replica ? TRIGGER_FIRES_ON_REPLICA : TRIGGER_FIRES_ON_ORIGIN);
}

// The list goes to a temporary file in pieces of this many items.
int items_per_piece() {
    return static_cast<int>(std::min(pg::work_mem_bytes() / 64, Size{1} << 20));
}

void run_stock_trigger(Relation table, Trigger* trigger, TupleTableSlot* row) {
    // Stock passes a row that was deleted meanwhile, but this one stands for all with its key.
    if (!table_tuple_satisfies_snapshot(table, row, SnapshotSelf)) {
        ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("a new row of \"%s\" changed before its foreign key was checked",
                       RelationGetRelationName(table)),
                errhint("Run the statement again, or set seqcache.foreign_keys to off."));
    }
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

Backlog::Backlog()
    : keys_(AllocSetContextCreate(CurrentMemoryContext, "seqcache listed keys",
                                  ALLOCSET_SMALL_SIZES)) {}

Backlog::Checks Backlog::add_table(ResultRelInfo* table) {
    const int from = checks_.size();
    for (int i = 0; i < table->ri_TrigDesc->numtriggers; i++) {
        Trigger* trigger = &table->ri_TrigDesc->triggers[i];
        if (!is_after_insert(*trigger) || !is_enabled(*trigger)) continue;
        const ChildKey key = child_key(trigger->tgconstraint);
        checks_.push_back(pg::make<Check>(Check{table, trigger, key, KeySet(key, keys_), {}}));
    }
    return {from, checks_.size()};
}

void Backlog::add_row(Checks checks, TupleTableSlot* row) {
    for (int i = checks.from; i < checks.to; i++) {
        Check& check = *checks_[i];
        KeyValues values;
        KeyImage image;
        const KeyState state = read_key(check.key, row, values);
        if (state == KeyState::NeedsNoParent) continue;
        if (state == KeyState::Complete && check.listed.make_image(check.key, values, image)) {
            if (check.listed.contains(image)) {
                count(Counter::FkeyMemoHits);
                continue;
            }
            check.listed.add(image);
        }
        items_.push_back({i, row->tts_tid});
        if (items_.size() >= items_per_piece()) spill();
    }
}

void Backlog::spill() {
    MemoryContext caller = MemoryContextSwitchTo(context_);
    if (file_ == nullptr) file_ = BufFileCreateTemp(false);
    int size = items_.size();
    BufFileWrite(file_, &size, sizeof(size));
    BufFileWrite(file_, items_.begin(), size * sizeof(Item));
    MemoryContextSwitchTo(caller);
    items_.clear();
    spills_++;
}

void Backlog::finish(EState* estate) {
    if (file_ == nullptr) {
        run_items(estate);
    } else {
        spill();
        const auto read = [&](void* into, Size bytes) {
            return BufFileRead(file_, into, bytes) == bytes;
        };
        bool intact = BufFileSeek(file_, 0, 0, SEEK_SET) == 0;
        for (int64 piece = 0; piece < spills_; piece++) {
            int size = 0;
            intact = intact && read(&size, sizeof(size));
            items_.resize(size);
            if (!intact || !read(items_.begin(), size * sizeof(Item))) {
                ereport(ERROR, errcode_for_file_access(),
                        errmsg("could not read foreign-key checks from a temporary file"));
            }
            run_items(estate);
        }
        BufFileClose(file_);
    }
    close_probes();
}

void Backlog::run_items(EState* estate) {
    TupleTableSlot* row = nullptr;
    for (Item& item : items_) {
        CHECK_FOR_INTERRUPTS();
        Check& check = *checks_[item.check];
        TupleTableSlot* previous = std::exchange(row, ExecGetTriggerOldSlot(estate, check.table));
        if (previous != nullptr && previous != row) ExecClearTuple(previous);
        if (!table_tuple_fetch_row_version(check.table->ri_RelationDesc, &item.row, SnapshotAny,
                                           row)) {
            elog(ERROR, "could not fetch a row to check its foreign key");
        }
        MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(estate));
        run(check, row);
        MemoryContextSwitchTo(caller);
        ResetPerTupleExprContext(estate);
    }
    if (row != nullptr) ExecClearTuple(row);
}

void Backlog::run(Check& check, TupleTableSlot* row) {
    // Each open probe holds pins, and each partition of the child has probes of its own.
    constexpr int kMostOpenProbes = 16;
    const bool was_open = check.probe.is_open();
    if (!was_open && open_probes_.size() == kMostOpenProbes) close_probes();

    KeyValues values;
    const bool locked = read_key(check.key, row, values) == KeyState::Complete &&
                        check.probe.lock_parent(check.key, values);
    if (!was_open && check.probe.is_open()) open_probes_.push_back(&check.probe);
    if (!locked) run_stock_trigger(check.table->ri_RelationDesc, check.trigger, row);
}

void Backlog::close_probes() {
    for (Probe* probe : open_probes_) probe->close();
    open_probes_.clear();
}

}  // namespace seqcache::fkey
