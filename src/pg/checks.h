// A statement's compiled CHECK constraints.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

inline void set_planned_checks(ResultRelInfo* table, ExprState** checks) {
#if PG_VERSION_NUM >= 180000
    table->ri_CheckConstraintExprs = checks;
#else
    table->ri_ConstraintExprs = checks;
#endif
}

}  // namespace seqcache::pg
