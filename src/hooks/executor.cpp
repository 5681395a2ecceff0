#include "hooks/executor.h"

#include "btree/wrapper.h"
#include "hooks/first_row.h"
#include "hooks/report.h"
#include "hooks/unbatched.h"
#include "hooks/writing_node.h"
#include "pg/catalog.h"
#include "pg/explain.h"
#include "pg/modify_table.h"
#include "reuse/expressions.h"
#include "settings/settings.h"
#include "uuid/random.h"

namespace seqcache::hooks {
namespace {

eligibility::Situation situation_at_start(const QueryDesc* query, bool is_partial_fetch) {
    return {query->planstate,
            0,
            false,
            is_partial_fetch,
            pg::catalog_epoch,
            eligibility::Purpose::Writing};
}

// Reports a node that plainly stays with stock code. Returns false for any other.
bool is_left_to_stock(ModifyTableState* node) {
    const std::optional<eligibility::Verdict> verdict = eligibility::judge_at_a_glance(node);
    if (!verdict) return false;
    report(node, *verdict);
    supply_expressions_with_first_row(node);
    if (node->operation == CMD_INSERT) uuid::draw_ahead_for(outerPlanState(node));
    return true;
}

// The writing nodes of a statement's WITH clauses. Those that are not read to their end go on in
// ExecutorFinish, so this lives with the plan.
class WithClauses {
  public:
    explicit WithClauses(const QueryDesc* query) : estate_(query->estate) {
        pg::for_writing_nodes(query->planstate, [&](ModifyTableState* node) {
            if (&node->ps == query->planstate || is_left_to_stock(node)) return;
            nodes_.push_back(pg::make<WritingNode>(node, situation_at_start(query, false),
                                                   StandIns{next, pull}));
        });
        epilogue_.add(estate_, this);
    }

    void flush() const {
        for (WritingNode* node : nodes_) node->flush();
    }

    void finish() const {
        for (WritingNode* node : nodes_) node->end();
        reuse::note_statement(estate_, first_epoch_);
        wrap_indexes_and_key_checks(estate_);
    }

  private:
    using Epilogue = pg::Epilogue<WithClauses>;

    template <bool (WritingNode::*matches)(const PlanState*) const>
    static WritingNode& find(const PlanState* state) {
        WritingNode** node = Epilogue::owner_in(state->state).nodes_.begin();
        while (!((*node)->*matches)(state)) node++;
        return **node;
    }

    static TupleTableSlot* next(PlanState* node) { return find<&WritingNode::is>(node).next(); }
    static TupleTableSlot* pull(PlanState* node) { return find<&WritingNode::reads>(node).pull(); }

    EState* estate_;
    uint64 first_epoch_ = pg::catalog_epoch;
    pg::Vector<WritingNode*> nodes_;
    Epilogue epilogue_;
};

template <typename Work>
void in_memory_of(const EState* estate, Work work) {
    MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
    work();
    MemoryContextSwitchTo(caller);
}

// That of the innermost ExecutorRun. It is kept on the stack, since most statements are tiny.
WritingNode* top_node = nullptr;
static_assert(std::is_trivially_destructible_v<WritingNode>);

template <typename Run>
void run_with_top_node(const QueryDesc* query, uint64 rows_wanted, Run run) {
    constexpr StandIns kStandIns{[](PlanState*) { return top_node->next(); },
                                 [](PlanState*) { return top_node->pull(); }};
    const bool is_partial_fetch = rows_wanted != 0 && query->plannedstmt->hasReturning;
    WritingNode node(reinterpret_cast<ModifyTableState*>(query->planstate),
                     situation_at_start(query, is_partial_fetch), kStandIns);
    WritingNode* const outer = std::exchange(top_node, &node);
    PG_TRY();
    {
        run();
        in_memory_of(query->estate, [&] { node.end(); });
    }
    PG_FINALLY();
    { top_node = outer; }
    PG_END_TRY();
}

ExecutorRun_hook_type next_run = nullptr;

pg_noinline void run_writing(QueryDesc* query, ScanDirection direction,
                             uint64 count SEQCACHE_RUN_ONCE_PARAMETER) {
    EState* estate = query->estate;
    const PlannedStmt* statement = query->plannedstmt;
    const uint64 first_epoch = pg::catalog_epoch;
    const WithClauses* clauses = nullptr;
    if (statement->hasModifyingCTE) {
        in_memory_of(estate, [&] { clauses = pg::make<WithClauses>(query); });
    }
    const auto run = [&] { next_run(query, direction, count SEQCACHE_RUN_ONCE_ARGUMENT); };
    auto* top = reinterpret_cast<ModifyTableState*>(query->planstate);
    if (IsA(top, ModifyTableState) && !is_left_to_stock(top)) {
        run_with_top_node(query, count, run);
    } else {
        run();
    }
    if (clauses != nullptr) {
        in_memory_of(estate, [&] { clauses->flush(); });
    } else if (query->operation != CMD_DELETE &&
               (estate->es_processed > 0 || !statement->canSetTag)) {
        reuse::note_statement(estate, first_epoch);
        wrap_indexes_and_key_checks(estate);
    }
}

void run(QueryDesc* query, ScanDirection direction, uint64 count SEQCACHE_RUN_ONCE_PARAMETER) {
    // A cursor comes here for each fetch.
    bool writes = false;
    if (!query->already_executed) {
        if (is_on(settings.btree_lookups)) btree::wrap_scanned_indexes(query->planstate);
        writes = (query->operation != CMD_SELECT || query->plannedstmt->hasModifyingCTE) &&
                 ScanDirectionIsForward(direction);
    }
    (writes ? run_writing : next_run)(query, direction, count SEQCACHE_RUN_ONCE_ARGUMENT);
}

pg::Explanation explain(PlanState* state, PlanState* top) {
    if (!IsA(state, ModifyTableState)) return {};
    const auto* node = reinterpret_cast<ModifyTableState*>(state);
    if (const auto verdict = eligibility::judge_at_a_glance(node))
        return explanation_of(node, *verdict);
    const eligibility::Situation situation{
        top,   Forecast(node).rows(), node->mt_done,
        false, pg::catalog_epoch,     eligibility::Purpose::Asking};
    return explanation_of(node, eligibility::judge(node, situation).verdict);
}

}  // namespace

void install_executor_hook() {
    pg::add_explain_option(explain);
    next_run = ExecutorRun_hook != nullptr ? ExecutorRun_hook : standard_ExecutorRun;
    ExecutorRun_hook = run;
}

}  // namespace seqcache::hooks
