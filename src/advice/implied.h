// The expressions that the server adds to a statement for its tables' sake: defaults and policies.
// A plan no longer shows where they came from.
#pragma once

#include "eligibility/cause.h"
#include "pg/memory.h"

namespace seqcache::advice {

struct Implied {
    eligibility::Place place;
    const void* expression;  // as it is stored, or null
};

// For each column that takes a value from the statement or from a default.
pg::Vector<Implied> defaults_of(Relation table);

// What the current role's policies check in a row that it inserts.
pg::Vector<Implied> insert_policies_of(Relation table);

// For a cause that was found in the plan of a running statement. If the statement's text does not
// have the call, this gives it the default or policy that does. `target` may be null.
eligibility::Cause traced(eligibility::Cause cause, const PlannedStmt* statement, Relation target);

}  // namespace seqcache::advice
