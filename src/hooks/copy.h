// The writer's front end for COPY FROM.
#pragma once

#include "pg/server.h"

namespace seqcache::hooks {

// Runs a COPY FROM and returns its number of rows, or does nothing so that stock can run it.
std::optional<uint64> try_copy(const CopyStmt* statement, const char* text);

}  // namespace seqcache::hooks
