// The expressions that the server adds to a statement for its tables' sake: defaults and policies.
// They are as stored, less the calls that the planner would replace by their results.
#pragma once

#include "eligibility/cause.h"
#include "pg/memory.h"

namespace seqcache::advice {

struct Implied {
    eligibility::Place place;
    const void* expression;  // or null
};

// For each column that takes a value from the statement or from a default.
pg::Vector<Implied> defaults_of(Relation table);

// What stands in the way among the current role's policies for inserting, and among those of the
// tables that they read. Such a table is left out while another session has it locked.
pg::Vector<eligibility::Cause> check_insert_policies(Relation table);

// The current role's policies on any of a statement's tables, whatever their commands.
pg::Vector<Implied> policies_in(const PlannedStmt* statement);

}  // namespace seqcache::advice
