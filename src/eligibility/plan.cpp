#include "eligibility/plan.h"

#include "eligibility/causes.h"
#include "eligibility/comparisons.h"
#include "eligibility/survey.h"
#include "pg/memory.h"

namespace seqcache::eligibility {
namespace {

bool writes(const Plan* plan) { return plan != nullptr && IsA(plan, ModifyTable); }

// A scan may prune partitions for each row.
std::optional<Cause> check_pruning(const PlannedStmt* statement) {
    for (const auto* entry : pg::Each<RangeTblEntry>(statement->rtable)) {
        if (entry->relkind != RELKIND_PARTITIONED_TABLE) continue;
        if (const Code code = user_code_of_partition_key(entry->relid)) {
            return causes::kUserCode.at({Place::Kind::PartitionKey, entry->relid}, code);
        }
    }
    return std::nullopt;
}

// For the effects of all of a statement's expressions.
std::optional<Cause> check_code(const PlannedStmt* statement, const Effects& effects) {
    return effects.runs_user_code() ? check_for_user_code(effects, kStatement)
                                    : check_pruning(statement);
}

// A sequence's row changes outside any snapshot.
std::optional<Cause> check_scans(const PlannedStmt* statement) {
    for (const auto* entry : pg::Each<RangeTblEntry>(statement->rtable)) {
        if (entry->relkind == RELKIND_SEQUENCE) {
            return causes::kReadsSequence.at(Place::relation(entry->relid));
        }
    }
    return std::nullopt;
}

// All of a statement that runs other than for the sake of one of its nodes, which may be null.
Survey survey_all_but(const PlannedStmt* statement, const Plan* node) {
    Survey survey(statement);
    if (statement->planTree != node) survey.add_tree(statement->planTree);
    for (const Plan* plan : pg::Each<Plan>(statement->subplans)) {
        if (writes(plan) && plan != node) survey.add_tree(plan);
    }
    survey.add_subplans(0, node);
    return survey;
}

// The parts of a statement, as one writing node sees them.
class Parts {
  public:
    Parts(const PlannedStmt* statement, const ModifyTable* node)
        : statement_(statement),
          node_(node),
          columns_(effects_of(node->plan.lefttree->targetlist)),
          checks_(effects_of_checks(node)),
          actions_(effects_of_actions(node)),
          source_(statement),
          subplans_(statement),
          rest_(survey_all_but(statement, &node->plan)) {
        source_.add_below_target_list(node->plan.lefttree);
        subplans_.add_subplans(initial_subplans(&node->plan) | source_.effects.subplans |
                               columns_.subplans | checks_.subplans | actions_.subplans);
        if (subplans_.effects.sequence_calls > 0) {
            subplans_.effects.sequence_calls = kManySequenceCalls;
        }
    }

    Effects below_target_list() const {
        Effects effects = source_.effects;
        effects.add(subplans_.effects);
        return effects;
    }

    std::optional<Cause> find_user_code() const {
        for (const Survey* survey : {&source_, &subplans_, &rest_}) {
            if (survey->unknown_node) return survey->unknown_node;
        }
        Effects all = early();
        all.add(checks_);
        all.add(actions_);
        all.add(rest_.effects);
        return check_code(statement_, all);
    }

    // For a statement with no users' code.
    std::optional<Cause> check_running_ahead() const {
        if (subplans_.writes) return causes::kWritingWith;
        if (is_read_by_entangled_part()) return causes::kEntangledReader;
        if (source_.locks_rows || subplans_.locks_rows) return Decline::RowLocks;
        if (const std::optional<Cause> decline = check_scans(statement_)) return decline;
        if (const std::optional<Cause> decline = check_late_expressions()) return decline;
        return node_->onConflictAction == ONCONFLICT_UPDATE ? check_updates() : std::nullopt;
    }

  private:
    // What runs for a whole batch of rows before the first of them is written.
    Effects early() const {
        Effects effects = below_target_list();
        effects.add(columns_);
        return effects;
    }

    Effects with_subqueries(Effects effects) const {
        if (effects.subquery) effects.add(subplans_.effects);
        return effects;
    }

    // RETURNING, policies and check options run only after a whole batch has left the source.
    std::optional<Cause> check_late_expressions() const {
        const RangeTblEntry* table =
            rt_fetch(linitial_int(node_->resultRelations), statement_->rtable);
        // Stock cannot return these for most routed rows.
        if (checks_.header_fields && table->relkind == RELKIND_PARTITIONED_TABLE) {
            return causes::kReturnsHeader.at(Place::relation(table->relid));
        }
        // The source may have failed in that WITH clause, which then cannot run on for earlier
        // rows.
        if ((checks_.subquery || actions_.subquery) && subplans_.reads_cte) {
            return causes::kLateWith;
        }
        return check_for_any(with_subqueries(checks_), kStatement);
    }

    // The source's snapshot hides the statement's updates, but not the marks that they leave.
    std::optional<Cause> check_updates() const {
        const Effects updates = with_subqueries(actions_);
        if (early().header_fields) return causes::kUpsertReadsHeader;
        if (updates.sequence_calls > 0 || (updates.varies && early().varies)) {
            return causes::kUpsertOrder.at(kStatement, updates.changing);
        }
        // Stock code checks a conflicting row again, and a policy's subquery may have failed
        // meanwhile.
        if (checks_.subplans != 0) return causes::kUpsertSubquery;
        return std::nullopt;
    }

    // A WITH clause that nothing reads runs in one piece. One that is read takes turns with its
    // reader, row by row. The reader must then have nothing to wait for or to draw, and must not
    // need a WITH clause in which the source may have failed.
    bool is_read_by_entangled_part() const {
        int id = 0;
        Subplans own = 0;
        for (const Plan* plan : pg::Each<Plan>(statement_->subplans)) {
            id++;
            if (plan == &node_->plan) own = subplan_bit(id);
        }
        const Effects& rest = rest_.effects;
        return (rest.subplans & own) != 0 && (rest_.writes || rest_.locks_rows || !rest.none() ||
                                              (rest.subplans & subplans_.effects.subplans) != 0);
    }

    const PlannedStmt* statement_;
    const ModifyTable* node_;
    Effects columns_;  // the source's top target list
    Effects checks_;
    Effects actions_;
    Survey source_;    // below that list
    Survey subplans_;  // that any of those use
    Survey rest_;
};

}  // namespace

PlanFacts examine_plan(const PlannedStmt* statement, const ModifyTable* node) {
    const Parts parts(statement, node);
    const std::optional<Cause> user_code = parts.find_user_code();
    if (user_code || node->operation != CMD_INSERT) return {user_code, user_code, {}};
    return {std::nullopt, parts.check_running_ahead(), parts.below_target_list()};
}

std::optional<Cause> find_user_code(const PlannedStmt* statement) {
    const Survey survey = survey_all_but(statement, nullptr);
    return survey.unknown_node ? survey.unknown_node : check_code(statement, survey.effects);
}

}  // namespace seqcache::eligibility
