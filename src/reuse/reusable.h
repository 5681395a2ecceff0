// Whether an expression that was compiled for one statement may serve later ones.
#pragma once

#include "pg/server.h"

namespace seqcache::reuse {

// For an expression that the server has planned, or a list of them. True if it only applies
// immutable built-in functions, which everybody may call, to the row's columns and to constants.
// Compiling it then does the same for every user, and evaluating it cannot start another statement.
bool is_self_contained(const void* expression);

// For an expression as the catalogs hold it, and as the server has planned it. True if planning
// gives that same tree for as long as the catalog epoch lasts, and both are self-contained:
// planning can bring in a function, such as the opposite of a negated operator.
//
// Planning computes the parts that have no column, and even an immutable function may go by a
// setting or a text-search dictionary. So such parts may only be constants, arrays and casts of
// constants, and integer arithmetic. No other part may have lost a column, as in COALESCE(1, n).
bool is_always_planned_as(const void* stored, const void* planned);

}  // namespace seqcache::reuse
