// What a statement's plan allows, whatever its tables are like.
#pragma once

#include "eligibility/effects.h"

namespace seqcache::eligibility {

// For one writing node of a statement.
struct PlanFacts {
    std::optional<Cause> user_code;  // why any part of the statement might read the node's rows
    std::optional<Cause> no_batch;   // why its source may not run ahead of its writes
    Effects below_target_list;       // of the source, if it may
};

PlanFacts examine_plan(const PlannedStmt* statement, const ModifyTable* node);

// For a statement that has no writing node of interest.
std::optional<Cause> find_user_code(const PlannedStmt* statement);

// The most rows that a source can have, if the statement spells them out.
inline std::optional<int> listed_rows(const Plan* source) {
    if (IsA(source, Result) && source->lefttree == nullptr) return 1;
    if (!IsA(source, ValuesScan)) return std::nullopt;
    return list_length(reinterpret_cast<const ValuesScan*>(source)->values_lists);
}

}  // namespace seqcache::eligibility
