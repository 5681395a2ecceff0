// Mirrors the order of steps in ExecInsert and CopyFrom.
#include "batch/target.h"

#include "eligibility/planned.h"
#include "eligibility/targets.h"
#include "eligibility/triggers.h"

namespace seqcache::batch {

namespace {

bool fires_before_rows(const ResultRelInfo* table) {
    return eligibility::has_trigger(table->ri_TrigDesc, TRIGGER_TYPE_ROW, TRIGGER_TYPE_BEFORE,
                                    TRIGGER_TYPE_INSERT);
}

// A partition is not locked until its first row comes, and may have changed by then.
bool needs_rows_singly(const ResultRelInfo* table, const Statement& statement) {
    const eligibility::Events events =
        statement.is_copy ? eligibility::kInserts : eligibility::events_of(statement.node);
    Relation rel = table->ri_RelationDesc;
    const std::optional<Decline> decline = eligibility::check_as_planned(table, events);
    if (decline == Decline::ForeignTable || decline == Decline::TableKind) {
        ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("partition \"%s\" was attached or changed during the statement",
                       RelationGetRelationName(rel)),
                errhint("Run the statement again."));
    }
    // Stock code must get such a row without the values that were generated for it.
    return decline.has_value() || fires_before_rows(table) ||
           (statement.on_conflict == ONCONFLICT_UPDATE &&
            eligibility::stores_generated_columns(rel));
}

}  // namespace

Target::Target(Statement* statement, ResultRelInfo* table, const RowFormat* format,
               const Bitmapset* drawn)
    : statement_(*statement),
      table_(table),
      rel_(table->ri_RelationDesc),
      format_(*format),
      needs_single_rows_(needs_rows_singly(table, *statement)),
      indexes_(table, statement->estate, &statement->write_set,
               {&statement->work, drawn, statement->on_conflict != ONCONFLICT_NONE,
                needs_single_rows_}) {
    const TriggerDesc* triggers = table->ri_TrigDesc;
    const bool fires_before = triggers != nullptr && triggers->trig_insert_before_row;
    const bool fires_after = eligibility::has_trigger(triggers, TRIGGER_TYPE_ROW,
                                                      TRIGGER_TYPE_AFTER, TRIGGER_TYPE_INSERT);
    fkey::Backlog* backlog = statement->write_set.backlog();
    if (fires_after && backlog != nullptr && fkey::only_checks_keys(triggers)) {
        key_checks_ = backlog->add_table(table);
    }

    generates_ = eligibility::stores_generated_columns(rel_);
    // Routing has checked the bounds, unless a trigger may have changed the row since.
    checks_partition_ =
        rel_->rd_rel->relispartition && (table->ri_RootResultRelInfo == nullptr || fires_before);
    const bool has_options = table->ri_WithCheckOptions != NIL;
    has_checks_ = checks_partition_ || has_options || rel_->rd_rel->relchecks > 0;
    has_after_work_ =
        fires_after || has_options || statement->node->mt_transition_capture != nullptr;
}

bool Target::fire_before_triggers(Row& row) {
    if (table_->ri_TrigDesc == nullptr || !table_->ri_TrigDesc->trig_insert_before_row) return true;
    TupleTableSlot* slot = format_.as_virtual_slot(row);
    if (!ExecBRInsertTriggers(statement_.estate, table_, slot)) return false;
    slot_getallattrs(slot);
    format_.take_values(row, slot);
    format_.keep_values(row, statement_.work, MaxAllocHugeSize);
    format_.clear_virtual_slot();
    return true;
}

// The values stay in the slot, and are not used once the tuple is formed and checked.
void Target::generate(Row& row) {
    TupleTableSlot* slot = format_.as_virtual_slot(row);
    ExecComputeStoredGenerated(table_, statement_.estate, slot, CMD_INSERT);
    format_.take_values(row, slot);
    ResetPerTupleExprContext(statement_.estate);
}

// Stock INSERT checks the formed tuple, and stock COPY the values that it read.
void Target::check(Row& row) {
    EState* estate = statement_.estate;
    if (format_.has_pointers() && !statement_.is_copy) row.read_from_tuple();
    if (table_->ri_WithCheckOptions != NIL) {
        ExecWithCheckOptions(WCO_RLS_INSERT_CHECK, table_, row.slot(), estate);
    }
    if (RelationGetDescr(rel_)->constr != nullptr &&
        (has_checks_ || HeapTupleHasNulls(row.tuple()))) {
        ExecConstraints(table_, row.slot(), estate);
    }
    if (checks_partition_) ExecPartitionCheck(table_, row.slot(), estate, true);
    ResetPerTupleExprContext(estate);
    if (format_.has_pointers() && statement_.is_copy) row.read_from_tuple();
}

void Target::write_heap(BufferAccessStrategy ring) {
    EState* estate = statement_.estate;
    // As in stock COPY, a target made in this transaction has no free space worth looking for.
    const bool is_new = table_->ri_RootResultRelInfo == nullptr && pg::has_new_file(rel_);
    const int options =
        statement_.heap_options | (statement_.is_copy && is_new ? TABLE_INSERT_SKIP_FSM : 0);
    MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(estate));
    const pg::Placement placement = statement_.writes_as_stock ? pg::Placement::StockCopy
                                    : statement_.is_copy       ? pg::Placement::Bulk
                                                               : pg::Placement::Single;
    pg::insert_rows(rel_, queue_.begin(), queue_.size(),
                    {estate->es_output_cid, options, placement, ring, &extent_});
    MemoryContextSwitchTo(caller);
    ResetPerTupleExprContext(estate);
    indexes_.start_rows();
}

void Target::complete(int count, int unbroken) {
    Assert(count <= unbroken && completed_ + unbroken <= queue_.size());
    const writeset::UnindexedRows rows{queue_.begin(), queue_.size(), completed_ + unbroken};
    for (int at = completed_; at < completed_ + count;) {
        CHECK_FOR_INTERRUPTS();
        auto* row = reinterpret_cast<Row*>(queue_[at]);
        statement_.batch.focus_on(row, Stage::Writing);
        row->recheck = indexes_.add(rows, at);
        if (has_after_work_ && !statement_.puts_off_triggers)
            after_insert(row->slot(), row->recheck);
        ResetPerTupleExprContext(statement_.estate);
        at = has_after_work_ ? at + 1 : indexes_.next_with_work(at + 1);
    }
    completed_ += count;
    if (completed_ == queue_.size()) release_queue();
}

void Target::release_queue() {
    completed_ = 0;
    queue_.clear();
    // Each of many partitions would otherwise keep lists as long as a batch.
    if (table_->ri_RootResultRelInfo != nullptr) {
        queue_.release();
        indexes_.release_lists();
    }
}

// A statement whose rows all conflict must take no transaction id.
int Target::rows_to_offer() const {
    const writeset::ArbiterWriter* arbiter = indexes_.arbiter();
    if (arbiter == nullptr || needs_single_rows_ ||
        !TransactionIdIsValid(GetCurrentTransactionIdIfAny())) {
        return 0;
    }
    return std::min(trend.rows_to_offer(), arbiter->most_rows());
}

btree::Claim Target::claim_keys() {
    const btree::Claim claim =
        indexes_.arbiter()->claim(queue_.begin(), queue_.size(), [this](int claimed) {
            queue_.resize(claimed);
            write_heap(nullptr);
        });
    count(Counter::UpsertDirectRows, claim.count);
    if (claim.count == 0) release_queue();
    return claim;
}

TupleTableSlot* Target::hand_to_stock(Row& row) {
    statement_.has_queued_triggers = true;
    return statement_.stock->write(row, table_);
}

bool Target::insert_unless_conflict(Row& row) {
    List* recheck = NIL;
    const bool inserted = insert_speculatively(table_, row.slot(), statement_.estate,
                                               statement_.on_conflict, recheck);
    if (inserted && has_after_work_) after_insert(row.slot(), recheck);
    ResetPerTupleExprContext(statement_.estate);
    return inserted;
}

void Target::after_insert(TupleTableSlot* row, List* recheck) {
    EState* estate = statement_.estate;
    if (key_checks_ && !statement_.has_queued_triggers) {
        statement_.write_set.backlog()->add_row(*key_checks_, row);
    } else {
        ExecARInsertTriggers(estate, table_, row, recheck, statement_.node->mt_transition_capture);
    }
    list_free(recheck);
    if (table_->ri_WithCheckOptions != NIL)
        ExecWithCheckOptions(WCO_VIEW_CHECK, table_, row, estate);
}

}  // namespace seqcache::batch
