// Whether comparing and hashing values runs only C code. Sorts, joins, indexes, partitions, arrays
// and rows call an operator class's support functions, which no expression shows.
#pragma once

#include "pg/server.h"

namespace seqcache::eligibility {

// For every family that has the operator.
bool operator_runs_c(Oid op);

// For the type's default classes, and a range type's own functions.
bool type_compares_in_c(Oid type);

// These two read the catalogs only. They are true for a relation that is gone.
bool index_compares_in_c(Oid index);
bool partition_key_compares_in_c(Oid table);

// Whether users can give a built-in type a default btree class of their own.
bool has_no_built_in_order(Oid type);

}  // namespace seqcache::eligibility
