#include "writer/writer.h"

#include "settings/settings.h"

namespace seqcache::writer {

Writer::Writer(ModifyTableState* node, const Ids* ids, TableFacts facts)
    : statement_{node, node->ps.state, node->ps.plan == nullptr, false, {}, nullptr},
      ids_(*ids),
      format_(node->resultRelInfo->ri_RelationDesc, node->ps.state),
      router_(&statement_, &format_, ids) {
    const auto* plan = reinterpret_cast<const ModifyTable*>(node->ps.plan);
    statement_.skips_conflicts = plan != nullptr && plan->onConflictAction == ONCONFLICT_NOTHING;
    keeps_partition_order_ = router_.is_partitioned() && !statement_.is_copy;
    const bool may_have_keys =
        node->resultRelInfo->ri_TrigDesc != nullptr || router_.is_partitioned();
    // Under a cascading foreign key, triggers wait for the end of the statement that set it off.
    const bool fires_own_triggers =
        (statement_.estate->es_top_eflags & EXEC_FLAG_SKIP_TRIGGERS) == 0;
    if (may_have_keys && fires_own_triggers && facts.only_checks_keys &&
        node->mt_transition_capture == nullptr && is_on(settings.foreign_keys)) {
        statement_.backlog = pg::make<fkey::Backlog>();
    }
}

int Writer::flush() {
    Batch& rows = batch();
    skipped_ = 0;
    ids_.fill(rows);
    unwritten_ = 0;
    for (int i = 0; i < rows.size(); i++) {
        Row& row = rows[i];
        rows.focus_on(&row, Stage::Checking);
        row.target = keeps_partition_order_ ? &route_in_order(i) : &router_.route(row);
        if (unlikely(row.target->needs_single_rows())) {
            write_alone(i);
        } else {
            row.target->prepare(row);
        }
    }
    write_before(rows.size());
    bytes_written_ += rows.arena.used();
    rows.focus_on(nullptr, Stage::Reading);
    hand_wal_to_writer();
    return rows.size() - skipped_;
}

// Stock INSERT locks a partition only once all earlier rows are in, so it never holds that lock
// while one of them waits. Logical decoding gets its rows in input order.
Target& Writer::route_in_order(int position) {
    Row& row = batch()[position];
    if (may_wait_ && router_.may_lock_more(row)) write_before(position);
    Target& target = router_.route(row);
    may_wait_ |= target.indexes().may_wait();
    if (XLogLogicalInfoActive() && position > 0 && batch()[position - 1].target != &target) {
        write_before(position);
    }
    return target;
}

// The row's triggers and constraints find all earlier rows written, and no later one.
void Writer::write_alone(int position) {
    Row& row = batch()[position];
    batch().hold_single_rows();
    write_before(position);
    flush_indexes();
    batch().focus_on(&row, Stage::Checking);
    if (row.target->fire_before_triggers(row)) {
        row.target->prepare(row);
        write_before(position + 1);
    } else {
        row.target = nullptr;
        skipped_++;
        unwritten_++;
    }
}

// Writes the prepared rows that come before this position.
void Writer::write_before(int to) {
    Batch& rows = batch();
    const int from = std::exchange(unwritten_, to);
    if (statement_.skips_conflicts) {
        for (int i = from; i < to; i++) {
            Target* target = rows[i].target;
            if (!target->insert_unless_conflict(rows[i])) {
                rows[i].target = nullptr;
                skipped_++;
            }
            pending_bytes_ += target->indexes().take_growth();
        }
    } else {
        for (int i = from; i < to; i++) {
            if (rows[i].target->enqueue(rows[i])) queued_.push_back(rows[i].target);
        }
        rows.focus_on(nullptr, Stage::Writing);
        for (Target* target : queued_) target->write_heap(ring_for(target));
        for (int start = from; start < to;) {
            Target* target = rows[start].target;
            int end = queued_.size() == 1 ? to : start + 1;
            while (end < to && rows[end].target == target) end++;
            target->complete(end - start);
            start = end;
            pending_bytes_ += target->indexes().take_growth();
        }
        queued_.clear();
    }
    if (pending_bytes_ >= std::min(pg::work_mem_bytes(), btree::Pending::kMostBytes / 2)) {
        flush_indexes();
    }
}

// Stock COPY keeps to a small ring of buffers so as not to evict everything else. Until it has
// written a quarter of the cache, the server's own limit for scans, the ring only costs time.
BulkInsertState Writer::ring_for(const Target* target) {
    if (!statement_.is_copy) return nullptr;
    if (ring_ == nullptr) {
        ring_ = GetBulkInsertState();
        ring_strategy_ = std::exchange(ring_->strategy, nullptr);
    }
    if (bytes_written_ >= static_cast<Size>(NBuffers) * BLCKSZ / 4)
        ring_->strategy = ring_strategy_;
    if (std::exchange(ring_user_, target) != target) ReleaseBulkInsertStatePin(ring_);
    return ring_;
}

void Writer::flush_indexes() {
    if (pending_bytes_ == 0) return;
    batch().focus_on(nullptr, Stage::Writing);
    for (Target* target : router_.targets()) target->indexes().flush_pending();
    pending_bytes_ = 0;
    hand_wal_to_writer();
}

// The WAL writer otherwise sleeps through a short load, and the commit then writes it all itself.
void Writer::hand_wal_to_writer() {
    constexpr XLogRecPtr kStep = XLogRecPtr{512} * 1024;
    if (wal_handed_over_ == InvalidXLogRecPtr) wal_handed_over_ = XactLastRecEnd;
    if (XactLastRecEnd < wal_handed_over_ + kStep) return;
    wal_handed_over_ = XactLastRecEnd;
    XLogSetAsyncXactLSN(wal_handed_over_);
}

void Writer::finish() {
    Assert(pending_bytes_ == 0);
    if (ring_ != nullptr) FreeBulkInsertState(ring_);
    if (statement_.backlog != nullptr) statement_.backlog->finish(statement_.estate);
}

}  // namespace seqcache::writer
