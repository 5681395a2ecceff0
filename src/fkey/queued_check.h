// A faster body for the triggers that check a foreign key.
#pragma once

#include "pg/server.h"

SEQCACHE_EXPORT_BEGIN
Datum seqcache_check_foreign_key(PG_FUNCTION_ARGS);
SEQCACHE_EXPORT_END
