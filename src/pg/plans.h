// The server's headers for preparing a query and asking for its plan.
#pragma once

#include "pg/server.h"

SEQCACHE_EXPORT_BEGIN
#include "executor/spi.h"
#include "optimizer/cost.h"
#include "utils/plancache.h"
SEQCACHE_EXPORT_END
