#include "eligibility/plan.h"

#include "eligibility/comparisons.h"
#include "eligibility/survey.h"
#include "pg/memory.h"

namespace seqcache::eligibility {
namespace {

bool writes(const Plan* plan) { return plan != nullptr && IsA(plan, ModifyTable); }

// A scan may prune partitions for each row.
bool prunes_with_user_code(const PlannedStmt* statement) {
    for (const auto* entry : pg::Each<RangeTblEntry>(statement->rtable)) {
        if (entry->relkind == RELKIND_PARTITIONED_TABLE &&
            !partition_key_compares_in_c(entry->relid)) {
            return true;
        }
    }
    return false;
}

// A sequence's row changes outside any snapshot.
bool scans_sequence(const PlannedStmt* statement) {
    for (const auto* entry : pg::Each<RangeTblEntry>(statement->rtable)) {
        if (entry->relkind == RELKIND_SEQUENCE) return true;
    }
    return false;
}

// All of a statement that runs other than for the sake of one of its nodes, which may be null.
Survey survey_all_but(const PlannedStmt* statement, const Plan* node) {
    Survey survey;
    if (statement->planTree != node) survey.add_tree(statement->planTree);
    for (const Plan* plan : pg::Each<Plan>(statement->subplans)) {
        if (writes(plan) && plan != node) survey.add_tree(plan);
    }
    survey.add_subplans(statement, 0, node);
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
          rest_(survey_all_but(statement, &node->plan)) {
        source_.add_below_target_list(node->plan.lefttree);
        subplans_.add_subplans(statement, initial_subplans(&node->plan) | source_.effects.subplans |
                                              columns_.subplans | checks_.subplans |
                                              actions_.subplans);
        if (subplans_.effects.sequence_calls > 0) {
            subplans_.effects.sequence_calls = kManySequenceCalls;
        }
    }

    Effects below_target_list() const {
        Effects effects = source_.effects;
        effects.add(subplans_.effects);
        return effects;
    }

    std::optional<Decline> find_user_code() const {
        for (const Survey* survey : {&source_, &subplans_, &rest_}) {
            if (survey->unknown_node) return survey->unknown_node;
        }
        const bool found = early().runs_user_code() || checks_.runs_user_code() ||
                           actions_.runs_user_code() || rest_.effects.runs_user_code() ||
                           prunes_with_user_code(statement_);
        return found ? std::optional(Decline::VolatileExpression) : std::nullopt;
    }

    // For a statement with no users' code.
    std::optional<Decline> check_running_ahead() const {
        if (subplans_.writes || is_read_by_entangled_part()) return Decline::ModifyingCte;
        if (source_.locks_rows || subplans_.locks_rows) return Decline::RowLocks;
        if (scans_sequence(statement_)) return Decline::UnusualSource;
        if (const std::optional<Decline> decline = check_late_expressions()) return decline;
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
    std::optional<Decline> check_late_expressions() const {
        const RangeTblEntry* table =
            rt_fetch(linitial_int(node_->resultRelations), statement_->rtable);
        // Stock cannot return these for most routed rows.
        if (checks_.header_fields && table->relkind == RELKIND_PARTITIONED_TABLE) {
            return Decline::UnusualSource;
        }
        // The source may have failed in that WITH clause, which then cannot run on for earlier
        // rows.
        if ((checks_.subquery || actions_.subquery) && subplans_.reads_cte) {
            return Decline::UnusualSource;
        }
        if (!with_subqueries(checks_).none()) return Decline::VolatileExpression;
        return std::nullopt;
    }

    // The source's snapshot hides the statement's updates, but not the marks that they leave.
    std::optional<Decline> check_updates() const {
        const Effects updates = with_subqueries(actions_);
        const bool depends_on_order = early().header_fields || updates.sequence_calls > 0 ||
                                      (updates.varies && early().varies);
        // Stock code checks a conflicting row again, and a policy's subquery may have failed
        // meanwhile.
        return depends_on_order || checks_.subplans != 0 ? std::optional(Decline::OnConflictUpdate)
                                                         : std::nullopt;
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
    const std::optional<Decline> user_code = parts.find_user_code();
    if (user_code || node->operation != CMD_INSERT) return {user_code, user_code, {}};
    return {std::nullopt, parts.check_running_ahead(), parts.below_target_list()};
}

bool runs_user_code(const PlannedStmt* statement) {
    const Survey survey = survey_all_but(statement, nullptr);
    return survey.unknown_node || survey.effects.runs_user_code() ||
           prunes_with_user_code(statement);
}

}  // namespace seqcache::eligibility
