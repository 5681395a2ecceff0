// The writer's front end for COPY FROM.
#pragma once

#include "eligibility/copy.h"

namespace seqcache::hooks {

using eligibility::check_copy_session;
using eligibility::check_copy_target;

// Runs a COPY FROM and returns its number of rows, or does nothing so that stock can run it.
std::optional<uint64> try_copy(const CopyStmt* statement, const char* text);

}  // namespace seqcache::hooks
