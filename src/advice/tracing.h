// A plan no longer shows which of its expressions came from a default, a column's type or a policy,
// nor which from the body of an inlined SQL function. This finds that out again.
#pragma once

#include "eligibility/cause.h"

namespace seqcache::advice {

// For a cause that was found in the plan of a running statement. If the statement's own text is not
// to blame, this gives it the place that is. `node` is null for CREATE TABLE AS.
eligibility::Cause traced(eligibility::Cause cause, const PlannedStmt* statement,
                          const ModifyTableState* node);

}  // namespace seqcache::advice
