#include "batch/writer.h"

#include "hooks/unbatched.h"
#include "pg/modify_table.h"
#include "settings/settings.h"

namespace seqcache::batch {

Writer::Writer(ModifyTableState* node, const Ids* ids, eligibility::TableFacts facts,
               writeset::WriteSet* write_set)
    : statement_{node,
                 node->ps.state,
                 node->ps.plan == nullptr,
                 ONCONFLICT_NONE,
                 Batch(ids->head_start()),
                 {},
                 *write_set},
      ids_(*ids),
      format_(node->resultRelInfo->ri_RelationDesc, node->ps.state),
      router_(&statement_, &format_, ids) {
    const ModifyTable* plan = pg::plan_of(node);
    if (plan != nullptr) statement_.on_conflict = plan->onConflictAction;
    may_wait_ = statement_.on_conflict == ONCONFLICT_UPDATE;
    keeps_partition_order_ = router_.is_partitioned() && !statement_.is_copy;
    const bool may_have_keys =
        node->resultRelInfo->ri_TrigDesc != nullptr || router_.is_partitioned();
    // Under a cascading foreign key, triggers wait for the end of the statement that set it off.
    const bool fires_own_triggers =
        (statement_.estate->es_top_eflags & EXEC_FLAG_SKIP_TRIGGERS) == 0;
    if (may_have_keys && fires_own_triggers && facts.only_checks_keys &&
        node->mt_transition_capture == nullptr && is_on(settings.foreign_keys)) {
        write_set->start_backlog();
    }
}

void Writer::start_batch() {
    routed_ = prepared_ = placed_ = completed_ = same_target_until_ = claimed_until_ = 0;
    skipped_ = handed_over_ = 0;
    ids_.fill(batch());
}

TupleTableSlot* Writer::write_one() {
    while (find_work()) {
        if (TupleTableSlot* returned_by_stock = complete(1)) return returned_by_stock;
        Row& row = batch()[completed_ - 1];
        if (row.target == nullptr) continue;
        ResetExprContext(statement_.node->ps.ps_ExprContext);
        return pg::project_returning(row.target->table(), row.slot(), statement_.estate);
    }
    return nullptr;
}

void Writer::write_all() {
    // Few enough that their pending entries cannot go far beyond work_mem.
    constexpr int kRowsPerStep = 128;
    while (find_work()) complete(kRowsPerStep);
}

// Returns whether there is a row to complete, after preparing and placing more if need be.
bool Writer::find_work() {
    if (completed_ < placed_) return true;
    if (placed_ == prepared_) {
        bytes_written_ += statement_.work.used();
        statement_.work.reset();
        statement_.write_set.nudge_wal_writer();
        if (prepared_ == batch().size()) return false;
        prepare_part();
    }
    place();
    return true;
}

// The first row has no earlier one to wait for, so its errors need not be caught.
void Writer::prepare_part() {
    Row& first = batch()[prepared_];
    batch().focus_on(&first, Stage::Checking);
    if (routed_ == prepared_) route(first);
    Target& target = *first.target;
    const bool updates = statement_.on_conflict == ONCONFLICT_UPDATE;
    last_fit_ = Fit::Fits;
    if (unlikely(target.needs_single_rows())) {
        // The row's triggers and constraints find all earlier rows written, and no later one.
        batch().hold_single_rows();
        flush_indexes();
        batch().focus_on(&first, Stage::Checking);
    }
    // Stock code forms and checks a row that it is handed, so that is not done twice.
    is_for_stock_ = updates && (target.needs_single_rows() || target.trend.expects_conflict());
    if (!is_for_stock_) {
        if (!target.needs_single_rows() || target.fire_before_triggers(first)) {
            last_fit_ = target.prepare(first);
        } else {
            first.target = nullptr;
        }
    }
    prepared_++;
    if (is_for_stock_ || target.needs_single_rows() ||
        (updates && target.trend.is_mostly_conflicts()))
        return;
    batch().attempt(prepared_, [this] {
        while (prepared_ < batch().size() && prepare_next()) prepared_++;
    });
}

// Returns false if the row must begin a part.
inline bool Writer::prepare_next() {
    // Generated columns can make a row much larger than it was read.
    if (last_fit_ != Fit::Fits || statement_.work.used() >= 2 * Batch::kMostBytes) return false;
    CHECK_FOR_INTERRUPTS();
    Row& row = batch()[prepared_];
    batch().focus_on(&row, Stage::Checking);
    // Stock INSERT locks a partition only once all earlier rows are in, so it never holds that lock
    // while one of them waits.
    if (keeps_partition_order_ && may_wait_ && router_.may_lock_more(row)) return false;
    route(row);
    // Logical decoding gets INSERT's rows in input order.
    if (keeps_partition_order_ && XLogLogicalInfoActive() &&
        batch()[prepared_ - 1].target != row.target) {
        return false;
    }
    if (unlikely(row.target->needs_single_rows())) return false;
    last_fit_ = row.target->prepare(row);
    return true;
}

inline void Writer::route(Row& row) {
    row.target = &router_.route(row);
    may_wait_ |= row.target->indexes().may_wait();
    routed_++;
}

// A row that the heap may refuse is placed by itself, once the earlier ones are complete.
void Writer::place() {
    Batch& rows = batch();
    const bool keeps_last_back = last_fit_ != Fit::Fits && prepared_ - placed_ > 1;
    const int from = std::exchange(placed_, prepared_ - (keeps_last_back ? 1 : 0));
    rows.focus_on(&rows[from], Stage::Writing);
    if (last_fit_ == Fit::Unformed && !keeps_last_back)
        rows[from].target->format().refuse(rows[from]);
    if (statement_.on_conflict != ONCONFLICT_NONE || rows[from].target == nullptr) return;

    if (placed_ - from < rows.size()) statement_.writes_as_stock = false;
    for (int i = from; i < placed_; i++) {
        if (rows[i].target->enqueue(rows[i])) queued_.push_back(rows[i].target);
    }
    if (queued_.size() == 1) same_target_until_ = placed_;
    for (Target* target : queued_) target->write_heap(ring());
    queued_.clear();
}

// Returns the RETURNING row of a row that went to stock code, if there is one.
TupleTableSlot* Writer::complete(int most) {
    Batch& rows = batch();
    Target* target = rows[completed_].target;
    TupleTableSlot* returned = nullptr;
    int count = 1;
    if (target == nullptr) {
        skipped_++;
    } else if (statement_.on_conflict == ONCONFLICT_NONE) {
        int& end = same_target_until_;
        for (end = std::max(end, completed_); end < placed_ && rows[end].target == target;) end++;
        count = std::min(most, end - completed_);
        target->complete(count, end - completed_);
    } else if (const Keys keys = claim_keys(*target); keys == Keys::Claimed) {
        count = std::min(most, claimed_until_ - completed_);
        target->complete(count, claimed_until_ - completed_);
    } else {
        returned = resolve(rows[completed_], keys);
    }
    completed_ += count;
    if (statement_.write_set.is_full()) flush_indexes();
    return returned;
}

// Puts the next rows of ON CONFLICT into the heap and the arbiter, if their keys are plainly free.
Writer::Keys Writer::claim_keys(Target& target) {
    if (completed_ < claimed_until_) return Keys::Claimed;
    if (is_for_stock_ || target.trend.expects_conflict()) return Keys::LikelyTaken;
    Batch& rows = batch();
    const int limit = std::min(placed_, completed_ + target.rows_to_offer());
    int end = completed_;
    for (; end < limit && rows[end].target == &target && !rows[end].needs_toasting(); end++) {
        target.enqueue(rows[end]);
    }
    if (end == completed_) return Keys::Unknown;
    const btree::Claim claim = target.claim_keys();
    claimed_until_ = completed_ + claim.count;
    if (claim.count > 0) {
        target.trend.saw_new_rows(claim.count);
        return Keys::Claimed;
    }
    if (!claim.found_key) return Keys::Unknown;
    target.trend.saw_conflict();
    return Keys::LikelyTaken;
}

TupleTableSlot* Writer::resolve(Row& row, Keys keys) {
    Target& target = *row.target;
    const bool updates = statement_.on_conflict == ONCONFLICT_UPDATE;
    if (!updates || keys == Keys::Unknown) {
        if (target.insert_unless_conflict(row)) {
            target.trend.saw_new_rows(1);
            return nullptr;
        }
        if (keys == Keys::Unknown) target.trend.saw_conflict();
    }
    row.target = nullptr;
    (updates ? handed_over_ : skipped_)++;
    return updates ? target.hand_to_stock(row) : nullptr;
}

BufferAccessStrategy Writer::ring() {
    if (ring_ == nullptr && statement_.is_copy && pg::needs_ring(bytes_written_)) {
        ring_ = GetAccessStrategy(BAS_BULKWRITE);
    }
    return ring_;
}

void Writer::flush_indexes() {
    batch().focus_on(nullptr, Stage::Writing);
    statement_.write_set.flush();
}

void Writer::finish(bool follows_stock) {
    if (ring_ != nullptr) FreeAccessStrategy(std::exchange(ring_, nullptr));
    if (follows_stock && statement_.write_set.backlog() != nullptr) {
        // The keys of stock's rows are in the trigger queue, which holds nothing else, and come
        // first.
        hooks::wrap_indexes_and_key_checks(statement_.estate);
        AfterTriggerEndQuery(statement_.estate);
        AfterTriggerBeginQuery();
    }
    statement_.write_set.check_keys(statement_.estate);
}

}  // namespace seqcache::batch
