// Reads a VALUES list without compiling an expression for each constant and parameter.
#pragma once

#include "pg/server.h"

namespace seqcache::batch {

// Does what ExecProcNode would for a scan that has no condition, subplan or instrumentation, but
// stops short of the projection. Returns null after the last row.
TupleTableSlot* next_values_row(ValuesScanState* scan);

}  // namespace seqcache::batch
