// Finds the code other than C that comparing and hashing values runs. Sorts, joins, indexes,
// partitions, arrays and rows call operator classes' support functions, which no expression shows.
#pragma once

#include "eligibility/cause.h"

namespace seqcache::eligibility {

// For every family that has the operator.
Code user_code_of_operator(Oid op);

// For the type's default classes, and a range type's own functions.
Code user_code_comparing(Oid type);

// These two read the catalogs only. They find nothing in a relation that is gone.
Code user_code_of_index(Oid index);
Code user_code_of_partition_key(Oid table);

// Whether users can give a built-in type a default btree class of their own.
bool has_no_built_in_order(Oid type);

}  // namespace seqcache::eligibility
