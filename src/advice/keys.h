// Says why a foreign key is checked by stock's query, and not by a probe.
#pragma once

#include "pg/server.h"

namespace seqcache::advice {

// For this session and transaction; null if it is probed. The caller has locked the parent.
const char* key_obstacle(Oid constraint, bool is_deferred, Relation parent);

}  // namespace seqcache::advice
