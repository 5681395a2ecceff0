// Gives a statement's foreign-key triggers the faster body in fkey/queued_check.h.
//
// The server queues and fires the events as always, so their order among users' triggers is
// stock's. Only the function that the statement's own state has for each trigger is replaced. No
// catalog changes, and the next statement starts from the server's function again.
#pragma once

#include "fkey/trigger_kind.h"

namespace seqcache::fkey {

// Makes the checks that a statement queues for this table use the faster body. Of deferred
// checks, only those of inserted rows do.
void replace_key_checks(ResultRelInfo* table, EState* estate);

}  // namespace seqcache::fkey
