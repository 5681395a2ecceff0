// Adds up the effects of plan trees. A node that it does not know may do anything.
#pragma once

#include "eligibility/effects.h"

namespace seqcache::eligibility {

class Survey {
  public:
    explicit Survey(const PlannedStmt* statement) : statement_(statement) {}

    void add_tree(const Plan* plan);

    // For a node whose target list the caller sees to.
    void add_below_target_list(const Plan* plan);

    // Adds these subplans of the statement and all that they use in turn, but never `excluded`.
    void add_subplans(Subplans wanted, const Plan* excluded = nullptr);

    Effects effects;
    std::optional<Cause> unknown_node;
    bool reads_cte = false;
    bool locks_rows = false;
    bool writes = false;

  private:
    template <typename... Expressions>
    bool add(const Expressions*... expressions) {
        ((expressions != nullptr ? effects.add(effects_of(expressions)) : void()), ...);
        return true;
    }

    void add_trees(const List* plans);
    bool add_operators(const Oid* operators, int count);
    bool add_index(Oid index);
    bool add_values(const List* rows);
    bool add_scan(const Plan* plan);
    bool add_upper_node(const Plan* plan);
    Cause blame(const Plan* plan) const;

    const PlannedStmt* statement_;
};

// The subqueries that run once for a node, when their results are first needed.
Subplans initial_subplans(const Plan* plan);

// What a writing node evaluates for a row that it has written, or is about to write.
Effects effects_of_checks(const ModifyTable* node);

// What it evaluates to choose an action for a row, and to compute the new version of another.
Effects effects_of_actions(const ModifyTable* node);

}  // namespace seqcache::eligibility
