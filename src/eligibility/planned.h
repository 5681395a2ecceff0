// Judges a table's expressions as the server has planned them for a statement.
//
// A SQL function that has been inlined is no longer users' code. Planning it here could run such
// code at a time when stock does not, so this looks only at what stock has planned by itself: the
// indexes when it opened them, the constraints and generated columns at the first row.
#pragma once

#include "eligibility/table.h"

namespace seqcache::eligibility {

// What own_facts() says, but Decline::SqlFunction is lifted once no such call is left.
std::optional<Cause> check_as_planned(const ResultRelInfo* table, Events events);

}  // namespace seqcache::eligibility
