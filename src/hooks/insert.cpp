// Decides whether and when an INSERT is batched. The plan itself is untouched.
//
// Setting up a batch costs more than it saves on a row or two. So a statement that is expected to
// be that small, or too small to pay for examining its table's partitions, starts in stock code. If
// it turns out larger, the writer takes over between two rows.
#include "hooks/insert.h"

#include "batch/batched_insert.h"
#include "eligibility/plan.h"
#include "hooks/forecast.h"
#include "hooks/report.h"
#include "hooks/unbatched.h"
#include "pg/catalog.h"
#include "pg/plan_notes.h"
#include "settings/settings.h"

namespace seqcache::hooks {
namespace {

using eligibility::Verdict;

constexpr int kFewestListedRows = 3;

Relation table_of(const ModifyTableState* node) { return node->resultRelInfo->ri_RelationDesc; }

// What was found out about a plan, so that it is not examined again for each statement.
struct Findings {
    uint64 catalog_epoch;
    std::optional<Decline> decline;
    eligibility::Effects below_target_list;
};

const Findings* findings_on(PlannedStmt* statement) {
    const Findings* earlier = pg::PlanNotes<Findings>::find(statement);
    return earlier != nullptr && earlier->catalog_epoch == pg::catalog_epoch ? earlier : nullptr;
}

// The reasons that take no time to find.
std::optional<Decline> check_form(const ModifyTableState* node, uint64 rows_wanted) {
    PlannedStmt* statement = node->ps.state->es_plannedstmt;
    const auto* plan = reinterpret_cast<const ModifyTable*>(node->ps.plan);
    if (!is_on(settings.batch_insert)) return Decline::SwitchedOff;
    if (statement->hasModifyingCTE) return Decline::ModifyingCte;
    if (eligibility::listed_rows(outerPlan(plan)).value_or(kFewestListedRows) < kFewestListedRows) {
        return Decline::FewRows;
    }
    if (rows_wanted != 0 && statement->hasReturning) return Decline::PartialFetch;
    if (plan->onConflictAction == ONCONFLICT_UPDATE) return Decline::OnConflictUpdate;
    const Findings* earlier = findings_on(statement);
    return earlier != nullptr ? earlier->decline : std::nullopt;
}

void leave_to_stock(ModifyTableState* node, Decline reason) {
    report(Command::Insert, RelationGetRelationName(table_of(node)),
           Verdict::batched_unless(reason));
    if (reason != Decline::FewRows) prepare_unbatched(node);
}

class Insert;

// That of the innermost ExecutorRun that may batch.
Insert* current = nullptr;

class Insert {
  public:
    explicit Insert(ModifyTableState* node)
        : node_(node),
          source_(outerPlanState(node)),
          stock_(node->ps.ExecProcNodeReal),
          forecast_(table_of(node), source_->plan) {}

    // Stands in for the ModifyTable node's function.
    TupleTableSlot* next() {
        if (node_->fireBSTriggers) {
            ExecBSInsertTriggers(node_->ps.state, node_->rootResultRelInfo);
            node_->fireBSTriggers = false;
            decide(expected_rows());
        } else if (is_due()) {
            decide(rows_pulled_);
        }
        if (batched_ == nullptr) return stock_(&node_->ps);
        if (node_->mt_done) return nullptr;
        if (TupleTableSlot* returned = batched_->next()) return returned;
        ExecASInsertTriggers(node_->ps.state, node_->rootResultRelInfo,
                             node_->mt_transition_capture);
        node_->mt_done = true;
        return nullptr;
    }

    void end() {
        // A receiver may stop early, but index entries must not stay pending.
        while (batched_ != nullptr && !node_->mt_done) next();
        const uint64 rows_read = batched_ != nullptr ? batched_->rows_read() : rows_pulled_;
        forecast_.record(std::max(rows_read, node_->ps.state->es_processed));
        if (stop_watching()) {
            if (decline_ == Decline::PartitionsUnchecked)
                eligibility::count_unbatched_rows(table_of(node_), rows_pulled_);
            report(Command::Insert, RelationGetRelationName(table_of(node_)),
                   Verdict::batched_unless(decline_));
        }
        ExecSetExecProcNode(&node_->ps, stock_);
    }

    double expected_rows() const {
        const std::optional<int> listed = eligibility::listed_rows(source_->plan);
        return listed ? *listed : forecast_.rows();
    }

    // Returns what would batch a statement of this many rows, or else null, with a reason.
    batch::BatchedInsert* check(double rows) {
        rows_needed_ = fewest_rows();
        decline_ = Decline::FewRows;
        if (rows < rows_needed_) return nullptr;
        if (has_changed_definitions()) {
            decline_ = Decline::StatementTrigger;
            return nullptr;
        }
        facts_ = eligibility::target_facts(table_of(node_), rows);
        rows_needed_ = facts_.rows_wanted;
        decline_ = facts_.decline;
        if (decline_) return nullptr;
        const Findings findings = examine_plan();
        decline_ = findings.decline;
        if (decline_) return nullptr;
        auto* batched = pg::make<batch::BatchedInsert>(node_);
        decline_ = batched->check(findings.below_target_list);
        return decline_ ? nullptr : batched;
    }

    std::optional<Decline> decline() const { return decline_; }

  private:
    // Setting up takes longer for a wide table. An index, or reading VALUES directly, soon makes up
    // for it.
    int fewest_rows() const {
        constexpr int kColumnsPerRow = 6;
        Relation table = table_of(node_);
        const int for_width = RelationGetNumberOfAttributes(table) / kColumnsPerRow;
        if (IsA(source_, ValuesScanState)) return std::max(kFewestListedRows, for_width);
        return kFewestListedRows + for_width + (table->rd_rel->relhasindex ? 0 : 2);
    }

    Findings examine_plan() const {
        PlannedStmt* statement = node_->ps.state->es_plannedstmt;
        if (const Findings* earlier = findings_on(statement)) return *earlier;
        Findings findings{pg::catalog_epoch, {}, {}};
        findings.decline = eligibility::check_plan(statement, findings.below_target_list);
        pg::PlanNotes<Findings>::store(statement, findings);
        return findings;
    }

    // The executor's expressions were compiled from the definitions that held when it started.
    bool has_changed_definitions() const {
        return first_epoch_ != pg::catalog_epoch &&
               node_->ps.state->es_output_cid != GetCurrentCommandId(false);
    }

    void decide(double rows) {
        stop_watching();
        batched_ = check(rows);
        if (batched_ != nullptr) {
            report(Command::Insert, RelationGetRelationName(table_of(node_)), {});
            batched_->start(facts_, rows_pulled_);
        } else if (decline_ == Decline::FewRows || decline_ == Decline::PartitionsUnchecked) {
            // A locked partition is not asked about for every row.
            rows_needed_ = std::max(rows_needed_, 2.0 * rows_pulled_ + 1);
            read_source_ = std::exchange(source_->ExecProcNode, pull);
        } else {
            pg::PlanNotes<Findings>::store(node_->ps.state->es_plannedstmt,
                                           {first_epoch_, decline_, {}});
            leave_to_stock(node_, *decline_);
        }
    }

    bool stop_watching() {
        if (read_source_ == nullptr) return false;
        source_->ExecProcNode = std::exchange(read_source_, nullptr);
        return true;
    }

    bool is_due() const { return read_source_ != nullptr && rows_pulled_ >= rows_needed_; }

    static TupleTableSlot* pull(PlanState* /*source*/) { return current->next_for_stock(); }

    // Counts the rows that stock code takes from the source. Without RETURNING that code comes back
    // only at the end, so the writer takes over from here, and then shows it the end of the source.
    TupleTableSlot* next_for_stock() {
        if (is_due() && node_->resultRelInfo->ri_projectReturning == nullptr) {
            decide(rows_pulled_);
            return batched_ != nullptr ? batched_->next() : ExecProcNode(source_);
        }
        TupleTableSlot* row = read_source_(source_);
        // A node replaces its function when it is first called.
        if (source_->ExecProcNode != pull)
            read_source_ = std::exchange(source_->ExecProcNode, pull);
        if (!TupIsNull(row)) rows_pulled_++;
        return row;
    }

    ModifyTableState* node_;
    PlanState* source_;
    ExecProcNodeMtd stock_;
    ExecProcNodeMtd read_source_ = nullptr;  // its own function, while its rows are counted
    Forecast forecast_;
    uint64 first_epoch_ = pg::catalog_epoch;
    uint64 rows_pulled_ = 0;
    double rows_needed_ = 0;  // to decide again
    std::optional<Decline> decline_;
    eligibility::TableFacts facts_;
    batch::BatchedInsert* batched_ = nullptr;
};
static_assert(std::is_trivially_destructible_v<Insert>);

ModifyTableState* as_insert(PlanState* node) {
    auto* modify = reinterpret_cast<ModifyTableState*>(node);
    return IsA(node, ModifyTableState) && modify->operation == CMD_INSERT ? modify : nullptr;
}

template <typename Run>
void run_standing_in(ModifyTableState* node, Run run) {
    Insert insert(node);
    Insert* const outer = std::exchange(current, &insert);
    ExecSetExecProcNode(&node->ps, [](PlanState*) { return current->next(); });
    PG_TRY();
    {
        run();
        MemoryContext caller = MemoryContextSwitchTo(node->ps.state->es_query_cxt);
        insert.end();
        MemoryContextSwitchTo(caller);
    }
    PG_FINALLY();
    { current = outer; }
    PG_END_TRY();
}

}  // namespace

void run_insert(ExecutorRun_hook_type run, QueryDesc* query, ScanDirection direction,
                uint64 count SEQCACHE_RUN_ONCE_PARAMETER) {
    const auto call = [&] { run(query, direction, count SEQCACHE_RUN_ONCE_ARGUMENT); };
    ModifyTableState* top = nullptr;
    if (!query->already_executed && ScanDirectionIsForward(direction)) {
        // Those in WITH clauses are always declined.
        for (PlanState* node : pg::Each<PlanState>(query->estate->es_auxmodifytables)) {
            ModifyTableState* insert = node != query->planstate ? as_insert(node) : nullptr;
            if (insert != nullptr)
                leave_to_stock(insert, check_form(insert, 0).value_or(Decline::ModifyingCte));
        }
        top = as_insert(query->planstate);
        if (const auto decline = top != nullptr ? check_form(top, count) : std::nullopt) {
            leave_to_stock(std::exchange(top, nullptr), *decline);
        }
    }
    if (top != nullptr) {
        run_standing_in(top, call);
    } else {
        call();
    }
    const PlannedStmt* statement = query->plannedstmt;
    const bool counts_all_rows = statement->canSetTag && !statement->hasModifyingCTE;
    if (query->estate->es_processed > 0 || !counts_all_rows) speed_up_tables(query->estate);
}

const char* explain_insert(PlanState* node) {
    ModifyTableState* modify = as_insert(node);
    if (modify == nullptr) return nullptr;
    if (const std::optional<Decline> decline = check_form(modify, 0))
        return in_words(Verdict::batched_unless(decline));
    Insert insert(modify);
    insert.check(insert.expected_rows());
    return in_words(Verdict::batched_unless(insert.decline()));
}

}  // namespace seqcache::hooks
