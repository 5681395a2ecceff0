#include "batch/batched_insert.h"

#include "hooks/unbatched.h"

namespace seqcache::batch {

std::optional<Decline> BatchedInsert::check(eligibility::Effects below) {
    return source_.check(RelationGetDescr(node_->resultRelInfo->ri_RelationDesc), below);
}

void BatchedInsert::start(eligibility::TableFacts facts, uint64 rows_by_stock) {
    follows_stock_ = rows_by_stock > 0;
    rows_read_ = rows_by_stock;
    count(Counter::InsertRows, rows_by_stock);
    // Stock's routing leaves the source's slot here, to be captured in place of any later row.
    if (TransitionCaptureState* capture = node_->mt_transition_capture) {
        capture->tcs_original_insert_tuple = nullptr;
    }
    source_.start();
    writer_ = pg::make<Writer>(node_, &source_.ids(), facts, pg::make<writeset::WriteSet>());
}

TupleTableSlot* BatchedInsert::next() {
    for (;;) {
        if (node_->resultRelInfo->ri_projectReturning == nullptr) {
            writer_->write_all();
        } else if (Row* row = writer_->write_one()) {
            ResetExprContext(node_->ps.ps_ExprContext);
            return pg::project_returning(row->target->table(), row->slot(), node_->ps.state);
        }
        end_batch();
        if (exhausted_) break;
        exhausted_ = !source_.fill(writer_->batch(), writer_->format());
        rows_read_ += writer_->batch().size();
        count(Counter::InsertRows, writer_->batch().size());
        writer_->start_batch();
    }
    finish();
    return nullptr;
}

void BatchedInsert::end_batch() {
    const Batch& batch = writer_->batch();
    if (batch.failed_in_reading()) source_.draw_for_failed_row();
    batch.raise_any_error();
    if (node_->canSetTag) node_->ps.state->es_processed += writer_->written();
    InstrCountTuples2(node_, batch.size() - writer_->written());
}

void BatchedInsert::finish() {
    writer_->flush_indexes();
    if (follows_stock_ && writer_->checks_keys()) {
        // The first rows' keys are in the trigger queue, which holds nothing else, and come first.
        hooks::speed_up_tables(node_->ps.state);
        AfterTriggerEndQuery(node_->ps.state);
        AfterTriggerBeginQuery();
    }
    writer_->finish();
}

}  // namespace seqcache::batch
