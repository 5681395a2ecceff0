#include "writer/insert.h"

#include "writer/plan.h"
#include "writer/report.h"
#include "writer/source.h"
#include "writer/unbatched.h"
#include "writer/writer.h"

namespace seqcache::writer {
namespace {

// Stands in for the executor's ModifyTable node. The plan itself is untouched.
class Insert {
  public:
    explicit Insert(ModifyTableState* node) : node_(node), source_(outerPlanState(node)) {}

    std::optional<Decline> check(const PlannedStmt* statement) {
        // EXPLAIN ANALYZE asks again after the statement has run, when its rows are already
        // counted.
        const double rows = node_->mt_done ? 0 : outerPlan(node_->ps.plan)->plan_rows;
        facts_ = target_facts(node_->resultRelInfo->ri_RelationDesc, rows);
        if (facts_.decline) return facts_.decline;
        Effects effects;
        if (const std::optional<Decline> decline = check_plan(statement, effects)) return decline;
        return source_.check(RelationGetDescr(node_->resultRelInfo->ri_RelationDesc), effects);
    }

    bool is_half_done() const { return writer_ != nullptr && !node_->mt_done; }

    // Returns the next row of RETURNING, or null once the statement is complete.
    TupleTableSlot* next() {
        if (writer_ == nullptr) start();
        while (!node_->mt_done) {
            if (TupleTableSlot* returned = next_returned()) return returned;
            if (exhausted_) {
                finish();
            } else {
                write_batch();
            }
        }
        return nullptr;
    }

  private:
    void start() {
        ExecBSInsertTriggers(node_->ps.state, node_->rootResultRelInfo);
        node_->fireBSTriggers = false;
        source_.start();
        writer_ = pg::make<Writer>(node_, &source_.ids(), facts_);
    }

    void write_batch() {
        Batch& batch = writer_->batch();
        batch.clear();
        exhausted_ = !source_.fill(batch, writer_->format());
        count(Counter::InsertRows, batch.size());
        const int written = writer_->flush();
        if (node_->canSetTag) node_->ps.state->es_processed += written;
        InstrCountTuples2(node_, batch.size() - written);
        returned_ = node_->resultRelInfo->ri_projectReturning != nullptr ? 0 : batch.size();
    }

    TupleTableSlot* next_returned() {
        for (const Batch& batch = writer_->batch(); returned_ < batch.size();) {
            Row& row = batch[returned_++];
            if (row.target == nullptr) continue;
            ResetExprContext(node_->ps.ps_ExprContext);
            return pg::project_returning(row.target->table(), row.slot(), node_->ps.state);
        }
        return nullptr;
    }

    void finish() {
        writer_->flush_indexes();
        writer_->finish();
        ExecASInsertTriggers(node_->ps.state, node_->rootResultRelInfo,
                             node_->mt_transition_capture);
        node_->mt_done = true;
    }

    ModifyTableState* node_;
    Source source_;
    TableFacts facts_;
    Writer* writer_ = nullptr;
    int returned_ = 0;
    bool exhausted_ = false;
};

// That of the innermost ExecutorRun that batches.
Insert* current = nullptr;

ModifyTableState* as_insert(PlanState* node) {
    auto* modify = reinterpret_cast<ModifyTableState*>(node);
    return IsA(node, ModifyTableState) && modify->operation == CMD_INSERT ? modify : nullptr;
}

// Sets `insert` to what would batch the statement, unless there is a reason to decline.
std::optional<Decline> check(ModifyTableState* node, uint64 rows_wanted, Insert*& insert) {
    const PlannedStmt* statement = node->ps.state->es_plannedstmt;
    if (!is_on(settings.batch_insert)) return Decline::SwitchedOff;
    if (statement->hasModifyingCTE) return Decline::ModifyingCte;
    if (has_few_rows(outerPlan(node->ps.plan))) return Decline::FewRows;
    if (rows_wanted != 0 && statement->hasReturning) return Decline::PartialFetch;
    auto* candidate = pg::make<Insert>(node);
    const std::optional<Decline> decline = candidate->check(statement);
    if (!decline) insert = candidate;
    return decline;
}

template <typename Run>
void run_batched(ModifyTableState* node, Insert* insert, Run run) {
    const ExecProcNodeMtd stock = node->ps.ExecProcNodeReal;
    Insert* const outer = std::exchange(current, insert);
    ExecSetExecProcNode(&node->ps, [](PlanState*) { return current->next(); });
    PG_TRY();
    {
        run();
        // A receiver may stop early, but index entries must not stay pending.
        MemoryContext caller = MemoryContextSwitchTo(node->ps.state->es_query_cxt);
        while (insert->is_half_done()) insert->next();
        MemoryContextSwitchTo(caller);
    }
    PG_FINALLY();
    { current = outer; }
    PG_END_TRY();
    ExecSetExecProcNode(&node->ps, stock);
}

// Returns what batches the statement, or null after preparing stock code to run it.
Insert* decide(ModifyTableState* node, uint64 rows_wanted) {
    MemoryContext caller = MemoryContextSwitchTo(node->ps.state->es_query_cxt);
    Insert* insert = nullptr;
    const std::optional<Decline> decline = check(node, rows_wanted, insert);
    report(Command::Insert, RelationGetRelationName(node->resultRelInfo->ri_RelationDesc), decline);
    if (decline && decline != Decline::FewRows) prepare_unbatched(node);
    MemoryContextSwitchTo(caller);
    return insert;
}

}  // namespace

void run_insert(ExecutorRun_hook_type run, QueryDesc* query, ScanDirection direction,
                uint64 count SEQCACHE_RUN_ONCE_PARAMETER) {
    const auto call = [&] { run(query, direction, count SEQCACHE_RUN_ONCE_ARGUMENT); };
    ModifyTableState* top = as_insert(query->planstate);
    Insert* insert = nullptr;
    if (!query->already_executed && ScanDirectionIsForward(direction)) {
        // Those in WITH clauses are always declined.
        for (PlanState* node : pg::Each<PlanState>(query->estate->es_auxmodifytables)) {
            if (node != query->planstate && as_insert(node) != nullptr) decide(as_insert(node), 0);
        }
        if (top != nullptr) insert = decide(top, count);
    }
    if (insert != nullptr) {
        run_batched(top, insert, call);
    } else {
        call();
    }
    speed_up_tables(query->estate);
}

const char* explain_insert(PlanState* node) {
    Insert* unused = nullptr;
    return as_insert(node) != nullptr ? verdict(check(as_insert(node), 0, unused)) : nullptr;
}

}  // namespace seqcache::writer
