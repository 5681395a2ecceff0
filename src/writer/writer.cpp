#include "writer/writer.h"

#include "counters/settings.h"

namespace seqcache::writer {
namespace {

// The executor leaves this field to COPY, whose place the writer takes.
Target*& target_of(ResultRelInfo* table) {
    return reinterpret_cast<Target*&>(table->ri_CopyMultiInsertBuffer);
}

}  // namespace

Writer::Writer(ModifyTableState* node, const Ids* ids, TableFacts facts)
    : statement_{node, node->ps.state, node->ps.plan == nullptr, false, {}, nullptr},
      ids_(*ids),
      format_(node->resultRelInfo->ri_RelationDesc, node->ps.state) {
    const auto* plan = reinterpret_cast<const ModifyTable*>(node->ps.plan);
    statement_.skips_conflicts = plan != nullptr && plan->onConflictAction == ONCONFLICT_NOTHING;
    const bool may_have_keys =
        node->resultRelInfo->ri_TrigDesc != nullptr || node->mt_partition_tuple_routing != nullptr;
    if (may_have_keys && facts.only_checks_keys && node->mt_transition_capture == nullptr &&
        is_on(settings.foreign_keys)) {
        statement_.backlog = pg::make<fkey::Backlog>();
    }
}

Target* Writer::add_target(ResultRelInfo* table) {
    EState* estate = statement_.estate;
    const bool is_root = table == statement_.node->resultRelInfo;
    const RowFormat* format =
        is_root ? &format_ : pg::make<RowFormat>(table->ri_RelationDesc, estate);
    const TupleConversionMap* map = is_root ? nullptr : pg::root_to_leaf_map(table, estate);
    Bitmapset* drawn = nullptr;
    for (int i = 0; i < format->width(); i++) {
        if (ids_.has_column(map != nullptr ? map->attrMap->attnums[i] - 1 : i)) {
            drawn = bms_add_member(drawn, i + 1);
        }
    }
    open_indexes(table, statement_.skips_conflicts);
    targets_.push_back(target_of(table) = pg::make<Target>(&statement_, table, format, drawn));
    return target_of(table);
}

// Finds the row's table, and puts its values in that table's column order.
Target& Writer::route(Row& row) {
    ModifyTableState* node = statement_.node;
    ResultRelInfo* table = node->resultRelInfo;
    if (node->mt_partition_tuple_routing == nullptr) {
        return target_of(table) != nullptr ? *target_of(table) : *add_target(table);
    }
    TupleTableSlot* slot = format_.as_virtual_slot(row);
    table =
        ExecFindPartition(node, table, node->mt_partition_tuple_routing, slot, statement_.estate);
    ResetPerTupleExprContext(statement_.estate);
    Target& target = target_of(table) != nullptr ? *target_of(table) : *add_target(table);
    if (const TupleConversionMap* map = pg::root_to_leaf_map(table, statement_.estate)) {
        target.format().allocate_values(row, batch().arena);
        for (int i = 0; i < target.format().width(); i++) {
            const int from = map->attrMap->attnums[i] - 1;
            row.nulls()[i] = from < 0 || slot->tts_isnull[from];
            row.values()[i] = from < 0 ? 0 : slot->tts_values[from];
        }
    }
    return target;
}

int Writer::flush() {
    Batch& rows = batch();
    skipped_ = 0;
    ids_.fill(rows);
    int unwritten = 0;
    for (int i = 0; i < rows.size(); i++) {
        Row& row = rows[i];
        rows.focus_on(&row, Stage::Checking);
        row.target = &route(row);
        if (unlikely(row.target->needs_single_rows())) {
            write(unwritten, i);
            write_alone(i);
            unwritten = i + 1;
        } else {
            row.target->prepare(row);
        }
    }
    write(unwritten, rows.size());
    bytes_written_ += rows.arena.used();
    rows.focus_on(nullptr, Stage::Reading);
    hand_wal_to_writer();
    return rows.size() - skipped_;
}

// The row's triggers and constraints find all earlier rows written, and no later one.
void Writer::write_alone(int position) {
    Row& row = batch()[position];
    batch().hold_single_rows();
    flush_indexes();
    batch().focus_on(&row, Stage::Checking);
    if (!row.target->fire_before_triggers(row)) {
        row.target = nullptr;
        skipped_++;
        return;
    }
    row.target->prepare(row);
    write(position, position + 1);
}

void Writer::write(int from, int to) {
    Batch& rows = batch();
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
        for (int start = from, end = from; start < to; start = end) {
            Target* target = rows[start].target;
            end = queued_.size() == 1 ? to : start + 1;
            while (end < to && rows[end].target == target) end++;
            target->complete(end - start);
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
    if (!statement_.is_copy || bytes_written_ < static_cast<Size>(NBuffers) * BLCKSZ / 4) {
        return nullptr;
    }
    if (ring_ == nullptr) ring_ = GetBulkInsertState();
    if (std::exchange(ring_user_, target) != target) ReleaseBulkInsertStatePin(ring_);
    return ring_;
}

void Writer::flush_indexes() {
    if (pending_bytes_ == 0) return;
    batch().focus_on(nullptr, Stage::Writing);
    for (Target* target : targets_) target->indexes().flush_pending();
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
