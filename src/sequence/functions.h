// Recognises the sequence functions in expressions.
#pragma once

#include "pg/server.h"

namespace seqcache::sequence {

// Whether a function is nextval, the built-in one or seqcache's.
bool is_nextval(Oid function);

// Whether it is nextval, nextvals, currval or lastval.
bool is_sequence_function(Oid function);

}  // namespace seqcache::sequence
