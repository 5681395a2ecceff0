#include "hooks/executor.h"

#include "btree/wrapper.h"
#include "hooks/report.h"
#include "hooks/unbatched.h"
#include "hooks/writing_node.h"
#include "pg/catalog.h"
#include "pg/explain.h"
#include "pg/modify_table.h"
#include "settings/settings.h"

namespace seqcache::hooks {
namespace {

// The writing nodes of one statement that may get batches or a write set.
class Execution {
  public:
    explicit Execution(EState* estate) : estate_(estate) { Epilogue::add(estate, this); }

    void add(ModifyTableState* node, const eligibility::Situation& situation) {
        nodes_.push_back(pg::make<WritingNode>(node, situation, StandIns{next, pull}));
    }

    // WITH clauses that were not read to their end go on in ExecutorFinish.
    void after_run() const {
        for (WritingNode* node : nodes_) node->is_top() ? node->end() : node->flush();
    }

    void finish() const {
        for (WritingNode* node : nodes_) node->end();
        if (estate_->es_plannedstmt->hasModifyingCTE) speed_up_tables(estate_);
    }

  private:
    using Epilogue = pg::Epilogue<Execution>;

    template <bool (WritingNode::*matches)(const PlanState*) const>
    static WritingNode& find(const PlanState* state) {
        WritingNode** node = Epilogue::owner_in(state->state).nodes_.begin();
        while (!((*node)->*matches)(state)) node++;
        return **node;
    }

    static TupleTableSlot* next(PlanState* node) { return find<&WritingNode::is>(node).next(); }
    static TupleTableSlot* pull(PlanState* node) { return find<&WritingNode::reads>(node).pull(); }

    EState* estate_;
    pg::Vector<WritingNode*> nodes_;
};

// Returns null if stock code needs no watching.
Execution* begin_writing(QueryDesc* query, uint64 rows_wanted) {
    EState* estate = query->estate;
    PlanState* top = query->planstate;
    MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
    // Adding it changes the list of nodes, so it cannot wait until the first that needs it.
    Execution* execution =
        query->plannedstmt->hasModifyingCTE ? pg::make<Execution>(estate) : nullptr;
    pg::for_writing_nodes(top, [&](ModifyTableState* node) {
        if (const auto verdict = eligibility::judge_at_a_glance(node)) {
            report(node, *verdict);
            return;
        }
        if (execution == nullptr) execution = pg::make<Execution>(estate);
        const bool is_partial_fetch =
            &node->ps == top && rows_wanted != 0 && query->plannedstmt->hasReturning;
        execution->add(node, {top, 0, false, is_partial_fetch, pg::catalog_epoch,
                              eligibility::Purpose::Writing});
    });
    MemoryContextSwitchTo(caller);
    return execution;
}

void end_writing(const QueryDesc* query, const Execution* execution) {
    EState* estate = query->estate;
    if (execution != nullptr) {
        MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
        execution->after_run();
        MemoryContextSwitchTo(caller);
    }
    const PlannedStmt* statement = query->plannedstmt;
    const bool may_have_written = estate->es_processed > 0 || !statement->canSetTag;
    if (may_have_written && !statement->hasModifyingCTE && query->operation != CMD_DELETE) {
        speed_up_tables(estate);
    }
}

ExecutorRun_hook_type next_run = nullptr;

void run(QueryDesc* query, ScanDirection direction, uint64 count SEQCACHE_RUN_ONCE_PARAMETER) {
    // A cursor comes here for each fetch.
    const bool is_first = !query->already_executed;
    if (is_first && is_on(settings.btree_lookups)) btree::wrap_scanned_indexes(query->planstate);
    if (query->operation == CMD_SELECT && !query->plannedstmt->hasModifyingCTE) {
        next_run(query, direction, count SEQCACHE_RUN_ONCE_ARGUMENT);
        return;
    }
    const Execution* execution =
        is_first && ScanDirectionIsForward(direction) ? begin_writing(query, count) : nullptr;
    next_run(query, direction, count SEQCACHE_RUN_ONCE_ARGUMENT);
    end_writing(query, execution);
}

const char* explain(PlanState* state, PlanState* top) {
    if (!IsA(state, ModifyTableState)) return nullptr;
    const auto* node = reinterpret_cast<ModifyTableState*>(state);
    if (const auto verdict = eligibility::judge_at_a_glance(node)) return in_words(*verdict);
    const eligibility::Situation situation{
        top,   Forecast(node).rows(), node->mt_done,
        false, pg::catalog_epoch,     eligibility::Purpose::Asking};
    return in_words(eligibility::judge(node, situation).verdict);
}

}  // namespace

void install_executor_hook() {
    pg::add_explain_option(explain);
    next_run = ExecutorRun_hook != nullptr ? ExecutorRun_hook : standard_ExecutorRun;
    ExecutorRun_hook = run;
}

}  // namespace seqcache::hooks
