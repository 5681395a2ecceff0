// Gives a statement's foreign-key triggers the faster body.
#pragma once

#include "fkey/trigger_kind.h"

namespace seqcache::fkey {

// Makes the checks that a statement queues for this table use the faster body. Of deferred
// checks, only those of inserted rows do.
void replace_key_checks(ResultRelInfo* table, EState* estate);

}  // namespace seqcache::fkey
