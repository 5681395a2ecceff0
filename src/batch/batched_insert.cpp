#include "batch/batched_insert.h"

#include "pg/modify_table.h"

namespace seqcache::batch {

BatchedInsert::BatchedInsert(ModifyTableState* node, ExecProcNodeMtd stock,
                             eligibility::Judgement judgement, uint64 rows_by_stock)
    : node_(node),
      source_(outerPlanState(node), judgement.below_target_list),
      rows_read_(rows_by_stock),
      follows_stock_(rows_by_stock > 0) {
    count(Counter::InsertRows, rows_by_stock);
    // Stock's routing leaves the source's slot here, to be captured in place of any later row.
    if (TransitionCaptureState* capture = node->mt_transition_capture) {
        capture->tcs_original_insert_tuple = nullptr;
    }
    // Listed checks can come before the trigger queue or after it, but not in the middle.
    const ModifyTable* plan = pg::plan_of(node);
    judgement.facts.only_checks_keys &=
        !follows_stock_ || plan->onConflictAction != ONCONFLICT_UPDATE;
    writer_ =
        pg::make<Writer>(node, &source_.ids(), judgement.facts, pg::make<writeset::WriteSet>());
    writer_->statement().stock = pg::make<StockNode>(node, stock);
}

// Mirrors the loop of ExecModifyTable.
TupleTableSlot* BatchedInsert::next() {
    for (;;) {
        if (node_->resultRelInfo->ri_projectReturning == nullptr) {
            writer_->write_all();
        } else if (TupleTableSlot* returned = writer_->write_one()) {
            // The plan may be shut down before the error that ended the batch is raised.
            const Batch& batch = writer_->batch();
            if (unlikely(batch.failed_in_reading() || batch.size() < rows_in_batch_))
                pg::stop_timers_below(&node_->ps);
            return returned;
        }
        end_batch();
        if (exhausted_) break;
        exhausted_ = !source_.fill(writer_->batch(), writer_->format());
        rows_in_batch_ = writer_->batch().size();
        rows_read_ += rows_in_batch_;
        count(Counter::InsertRows, rows_in_batch_);
        writer_->start_batch();
    }
    flush();
    return nullptr;
}

void BatchedInsert::end_batch() {
    const Batch& batch = writer_->batch();
    if (batch.failed_in_reading()) source_.draw_for_failed_row();
    batch.raise_any_error();
    if (node_->canSetTag) node_->ps.state->es_processed += writer_->written();
    InstrCountTuples2(node_, writer_->skipped());
}

}  // namespace seqcache::batch
