// A faster body for the trigger that checks a foreign key after an insert.
#pragma once

#include "pg/server.h"

SEQCACHE_EXPORT_BEGIN
Datum seqcache_check_foreign_key(PG_FUNCTION_ARGS);
SEQCACHE_EXPORT_END

namespace seqcache::fkey {

// Whether this is the server's check trigger, with its own function or with seqcache's.
bool is_check_trigger(const Trigger& trigger);

// Makes the checks that a statement queues for this table use the faster body.
void speed_up_triggers(ResultRelInfo* table, EState* estate);

}  // namespace seqcache::fkey
