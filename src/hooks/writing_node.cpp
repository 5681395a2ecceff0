#include "hooks/writing_node.h"

#include "eligibility/targets.h"
#include "hooks/first_row.h"
#include "hooks/report.h"
#include "hooks/unbatched.h"
#include "pg/modify_table.h"

namespace seqcache::hooks {

using eligibility::Level;

WritingNode::WritingNode(ModifyTableState* node, eligibility::Situation situation,
                         StandIns stand_ins)
    : node_(node),
      source_(outerPlanState(node)),
      situation_(situation),
      stand_ins_(stand_ins),
      stock_(node->ps.ExecProcNodeReal),
      read_source_(std::exchange(source_->ExecProcNode, stand_ins.for_source)),
      forecast_(node),
      ask_again_at_(node->operation == CMD_INSERT ? eligibility::kFewestRows
                                                  : eligibility::kRowsBeforeWriteSet) {
    if (node->operation == CMD_INSERT) ExecSetExecProcNode(&node->ps, stand_ins.for_node);
}

TupleTableSlot* WritingNode::next() {
    if (node_->fireBSTriggers) {
        pg::fire_before_statement(node_);
        if (const double rows = forecast_.rows(); rows >= ask_again_at_) decide(rows);
    } else if (is_due() && !node_->mt_done) {
        decide(static_cast<double>(rows_pulled_));
    }
    if (batches_ == nullptr) return stock_(&node_->ps);
    if (node_->mt_done) return nullptr;
    if (TupleTableSlot* returned = next_of_batches()) return returned;
    // Mirrors fireASTriggers. A batched upsert has no such trigger.
    ExecASInsertTriggers(node_->ps.state, node_->rootResultRelInfo, node_->mt_transition_capture);
    node_->mt_done = true;
    return nullptr;
}

TupleTableSlot* WritingNode::pull() {
    // Without RETURNING stock code comes back only at the end. So batches take over from here, and
    // then show it the end of the source.
    if (is_due() && (node_->operation != CMD_INSERT ||
                     node_->rootResultRelInfo->ri_projectReturning == nullptr)) {
        decide(static_cast<double>(rows_pulled_));
        if (batches_ != nullptr) return next_of_batches();
    }
    TupleTableSlot* row = read_source();
    if (TupIsNull(row)) {
        flush();
        return row;
    }
    if (++rows_pulled_ == 1) supply_expressions(node_);
    if (by_row_ != nullptr && rows_pulled_ > eligibility::kRowsBeforeWriteSet) {
        by_row_->before_row(row);
    } else if (rows_pulled_ > 1 && (rows_pulled_ & (rows_pulled_ - 1)) == 0) {
        // Stock code opens a table's indexes for its first row. Until then a trigger may drop them.
        // Partitions keep coming, so this is repeated at each power of two.
        wrap_open_indexes(node_->ps.state);
    }
    return row;
}

TupleTableSlot* WritingNode::read_source() {
    TupleTableSlot* row = read_source_(source_);
    // Leans on ExecProcNodeFirst, by which a node replaces its function when it is first called.
    if (source_->ExecProcNode != stand_ins_.for_source) {
        read_source_ = std::exchange(source_->ExecProcNode, stand_ins_.for_source);
    }
    return row;
}

void WritingNode::stop_counting() {
    if (read_source_ != nullptr) source_->ExecProcNode = std::exchange(read_source_, nullptr);
}

void WritingNode::decide(double rows) {
    situation_.rows = rows;
    situation_.has_written = rows_pulled_ > 0;
    const eligibility::Judgement judgement = eligibility::judge(node_, situation_);
    verdict_ = judgement.verdict;
    if (judgement.ask_again_at > 0) {
        // A locked partition is not asked about for every row.
        ask_again_at_ = std::max(judgement.ask_again_at, 2.0 * static_cast<double>(rows_pulled_));
        return;
    }
    is_verdict_final_ = true;
    report(node_, verdict_);
    if (verdict_.level == Level::Batches) start_batches(judgement);
    if (verdict_.level == Level::WriteSet) by_row_ = pg::make<writeset::ByRow>(node_);
}

void WritingNode::start_batches(eligibility::Judgement judgement) {
    stop_counting();
    // Another node's triggers take turns with this one's checks, and it may delete this one's rows.
    pg::for_writing_nodes(situation_.top, [&](const ModifyTableState* other) {
        judgement.facts.only_checks_keys &= other == node_;
    });
    batches_ = pg::make<batch::BatchedInsert>(node_, stock_, judgement, rows_pulled_);
}

// The reader of a WITH clause may yet raise an error, which comes before a foreign key's.
TupleTableSlot* WritingNode::next_of_batches() {
    TupleTableSlot* returned = batches_->next();
    if (returned == nullptr && is_top()) batches_->check_keys();
    return returned;
}

void WritingNode::flush() {
    if (by_row_ != nullptr) by_row_->flush();
    if (batches_ != nullptr) batches_->flush();
}

void WritingNode::end() {
    if (batches_ != nullptr) {
        // A receiver may stop early, but the batch's rows must not stay without their entries.
        while (!node_->mt_done) next();
        batches_->check_keys();
    }
    if (by_row_ != nullptr) by_row_->close();
    forecast_.record(batches_ != nullptr ? batches_->rows_read() : rows_pulled_);
    if (!is_verdict_final_) {
        if (verdict_.reason == Decline::PartitionsUnchecked) {
            eligibility::count_unbatched_rows(node_->rootResultRelInfo->ri_RelationDesc,
                                              rows_pulled_, eligibility::events_of(node_));
        }
        report(node_, verdict_);
    }
    stop_counting();
    if (node_->operation == CMD_INSERT) ExecSetExecProcNode(&node_->ps, stock_);
}

}  // namespace seqcache::hooks
