// Setting up a batch or a write set costs more than it saves on a few rows, and so does finding out
// whether one is allowed. So nothing is examined for a node until enough rows are expected.
#include "eligibility/statement.h"

#include "eligibility/causes.h"
#include "eligibility/plan.h"
#include "eligibility/planned.h"
#include "eligibility/targets.h"
#include "eligibility/triggers.h"
#include "pg/catalog.h"
#include "pg/modify_table.h"
#include "pg/plan_notes.h"
#include "settings/settings.h"

namespace seqcache::eligibility {
namespace {

// What was found out about a node, so that it is not examined again each time its plan runs.
struct Findings {
    uint64 catalog_epoch;
    PlanFacts plan;
};

const PlanFacts* earlier_findings(const ModifyTableState* node) {
    const Findings* earlier = pg::PlanNotes<Findings>::find(node->ps.plan);
    return earlier != nullptr && earlier->catalog_epoch == pg::catalog_epoch ? &earlier->plan
                                                                             : nullptr;
}

bool equates_unique_key(const RelationData* index, const ScanKeyData* keys, int count) {
    return index != nullptr && index->rd_index->indisunique &&
           count == index->rd_index->indnkeyatts &&
           std::all_of(keys, keys + count, [](const ScanKeyData& key) {
               return key.sk_strategy == BTEqualStrategyNumber && (key.sk_flags & ~SK_ISNULL) == 0;
           });
}

bool finds_one_row(const PlanState* source) {
    if (source->plan->plan_rows > 1) return false;
    if (IsA(source, IndexScanState)) {
        const auto* scan = reinterpret_cast<const IndexScanState*>(source);
        return equates_unique_key(scan->iss_RelationDesc, scan->iss_ScanKeys,
                                  scan->iss_NumScanKeys);
    }
    const auto* scan = reinterpret_cast<const IndexOnlyScanState*>(source);
    return IsA(source, IndexOnlyScanState) &&
           equates_unique_key(scan->ioss_RelationDesc, scan->ioss_ScanKeys, scan->ioss_NumScanKeys);
}

// Mirrors ExecCheckPlanOutput, which raises an error unless this holds.
bool fits_table(const List* entries, TupleDesc table) {
    if (list_length(entries) != table->natts) return false;
    int number = 0;
    for (const auto* entry : pg::Each<TargetEntry>(entries)) {
        const auto* column = TupleDescAttr(table, number++);
        const auto* constant = reinterpret_cast<const Const*>(entry->expr);
        const bool fits = column->attisdropped || column->attgenerated != 0
                              ? IsA(constant, Const) && constant->constisnull
                              : exprType(reinterpret_cast<Node*>(entry->expr)) == column->atttypid;
        if (entry->resjunk || !fits) return false;
    }
    return true;
}

// For a table that stores one.
Place first_generated_column(Relation table) {
    int column = 0;
    while (TupleDescAttr(RelationGetDescr(table), column)->attgenerated !=
           ATTRIBUTE_GENERATED_STORED) {
        column++;
    }
    return Place::column(Place::Kind::GeneratedColumn, RelationGetRelid(table), column + 1);
}

class Judge {
  public:
    Judge(const ModifyTableState* node, const Situation& situation)
        : node_(node), situation_(situation), table_(node->rootResultRelInfo->ri_RelationDesc) {}

    Judgement on_insert() const {
        const int fewest = fewest_rows_for_batches();
        if (situation_.rows < fewest) return for_now(Decline::FewRows, fewest);
        if (has_changed_definitions()) return single_rows(blame_changes());

        TableFacts facts =
            target_facts(table_, situation_.rows, events_of(node_), situation_.purpose);
        if (facts.decline == Decline::PartitionsUnchecked) {
            return for_now(*facts.decline, facts.rows_wanted);
        }
        if (facts.decline == Decline::SqlFunction) {
            facts.decline = check_as_planned(node_->rootResultRelInfo, events_of(node_));
            if (facts.decline) return until_planned(*facts.decline);
        }
        if (facts.decline) return for_good(*facts.decline);
        const PlanFacts plan = plan_facts();
        if (plan.user_code) return single_rows(*plan.user_code);
        if (!fits_table(outerPlan(node_->ps.plan)->targetlist, RelationGetDescr(table_))) {
            return single_rows(causes::kStalePlan.at(table_));
        }

        const std::optional<Cause> reason = plan.no_batch ? plan.no_batch : check_form();
        if (!reason) return {{Level::Batches, {}}, 0, facts, plan.below_target_list};
        const bool allowed = is_write_set_on() && !check_other_nodes(node_, situation_.top);
        return {{allowed ? Level::WriteSet : Level::SingleRows, reason}};
    }

    Judgement on_update_or_merge() const {
        // Each table may have to be examined first.
        constexpr int kRowsPerTable = 8;
        const int fewest = kRowsBeforeWriteSet + kRowsPerTable * (node_->mt_nrels - 1);
        if (situation_.rows < fewest) return for_now(Decline::FewRows, fewest);
        if (has_changed_definitions()) return single_rows(blame_changes());

        std::optional<Cause> reason = check_targets(node_);
        if (reason == Decline::SqlFunction) return until_planned(*reason);
        if (reason == Decline::RoutesRows) return for_now(*reason, situation_.rows + 1);
        if (!reason) reason = plan_facts().user_code;
        if (!reason) reason = check_other_nodes(node_, situation_.top);
        return {{reason ? Level::SingleRows : Level::WriteSet, reason}};
    }

  private:
    static Judgement single_rows(const Cause& reason) { return {{Level::SingleRows, reason}}; }

    static Judgement for_now(const Cause& reason, double rows) {
        return {{Level::SingleRows, reason}, rows};
    }

    // The server plans a table's expressions for the first row that needs them.
    Judgement until_planned(const Cause& reason) const {
        const bool is_plain_insert = events_of(node_) == kInserts;
        return situation_.has_written && is_plain_insert ? single_rows(reason) : for_now(reason, 1);
    }

    // A cached plan is dropped when the session's replication role changes.
    Judgement for_good(const Cause& reason) const {
        remember({reason, reason, {}}, situation_.first_epoch);
        return single_rows(reason);
    }

    void remember(const PlanFacts& facts, uint64 epoch) const {
        if (situation_.purpose == Purpose::Writing) {
            pg::PlanNotes<Findings>::store(node_->ps.plan, {epoch, facts});
        }
    }

    PlanFacts plan_facts() const {
        if (const PlanFacts* earlier = earlier_findings(node_)) return *earlier;
        const uint64 epoch = pg::catalog_epoch;
        const PlanFacts facts = examine_plan(node_->ps.state->es_plannedstmt, pg::plan_of(node_));
        remember(facts, epoch);
        return facts;
    }

    // Setting up takes longer for a wide table. An index, or reading VALUES directly, soon makes up
    // for it.
    int fewest_rows_for_batches() const {
        constexpr int kColumnsPerRow = 6;
        const int for_width = RelationGetNumberOfAttributes(table_) / kColumnsPerRow;
        if (IsA(outerPlanState(node_), ValuesScanState)) {
            return std::max(kFewestRows, for_width);
        }
        return kFewestRows + for_width + (table_->rd_rel->relhasindex ? 0 : 2);
    }

    // The executor's expressions were compiled from the definitions that held when it started.
    bool has_changed_definitions() const {
        return situation_.first_epoch != pg::catalog_epoch &&
               node_->ps.state->es_output_cid != GetCurrentCommandId(false);
    }

    const Trigger* statement_trigger(int timing) const {
        return find_trigger(node_->rootResultRelInfo->ri_TrigDesc, TRIGGER_TYPE_STATEMENT, timing,
                            events_of(node_));
    }

    Cause blame_changes() const {
        const Trigger* trigger = statement_trigger(TRIGGER_TYPE_BEFORE);
        return trigger != nullptr ? causes::kChangedByTrigger.at(table_, *trigger)
                                  : causes::kChangedMeanwhile;
    }

    std::optional<Cause> check_form() const {
        if (!is_on(settings.batch_insert)) return causes::kInsertOff;
        if (situation_.is_partial_fetch) return Decline::PartialFetch;
        if (pg::plan_of(node_)->onConflictAction != ONCONFLICT_UPDATE) return std::nullopt;
        // A conflicting row would have these computed twice.
        if (stores_generated_columns(table_)) {
            return causes::kUpsertGenerates.at(first_generated_column(table_));
        }
        // Stock code takes each conflicting row as if it were a statement's only one.
        if (const Trigger* trigger = statement_trigger(TRIGGER_TYPE_AFTER)) {
            return causes::kUpsertTrigger.at(table_, *trigger);
        }
        if (node_->mt_transition_capture != nullptr || node_->mt_oc_transition_capture != nullptr) {
            return blame_capture();
        }
        return std::nullopt;
    }

    Cause blame_capture() const {
        for (const Trigger& trigger : pg::Triggers(node_->rootResultRelInfo->ri_TrigDesc)) {
            if ((trigger.tgtype & events_of(node_)) != 0 &&
                (trigger.tgnewtable != nullptr || trigger.tgoldtable != nullptr)) {
                return causes::kUpsertCaptures.at(table_, trigger);
            }
        }
        return Decline::OnConflictUpdate;
    }

    const ModifyTableState* node_;
    const Situation& situation_;
    Relation table_;
};

}  // namespace

std::optional<Verdict> judge_at_a_glance(const ModifyTableState* node) {
    const auto single_rows = [](const std::optional<Cause>& reason) {
        return Verdict{Level::SingleRows, reason};
    };
    if (node->operation == CMD_DELETE) return single_rows(std::nullopt);
    const bool may_batch = node->operation == CMD_INSERT && is_on(settings.batch_insert);
    if (!may_batch && !is_write_set_on()) {
        return single_rows(node->operation == CMD_INSERT ? causes::kInsertOff
                                                         : causes::kWriteSetOff);
    }
    const PlanState* source = outerPlanState(node);
    if (listed_rows(source->plan).value_or(kFewestRows) < kFewestRows || finds_one_row(source)) {
        return single_rows(Decline::FewRows);
    }
    const PlanFacts* earlier = earlier_findings(node);
    if (earlier != nullptr && earlier->user_code) return single_rows(earlier->user_code);
    return std::nullopt;
}

Judgement judge(const ModifyTableState* node, const Situation& situation) {
    const Judge judge(node, situation);
    return node->operation == CMD_INSERT ? judge.on_insert() : judge.on_update_or_merge();
}

}  // namespace seqcache::eligibility
