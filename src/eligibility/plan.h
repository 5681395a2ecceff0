// Whether an INSERT's plan lets its source run ahead of its writes.
#pragma once

#include "counters/counters.h"
#include "eligibility/effects.h"

namespace seqcache::eligibility {

// The most rows that a source can have, if the statement spells them out.
std::optional<int> listed_rows(const Plan* source);

// Checks all of the statement but the source's top target list, and adds up the source's effects.
std::optional<Decline> check_plan(const PlannedStmt* statement, Effects& source_effects);

}  // namespace seqcache::eligibility
