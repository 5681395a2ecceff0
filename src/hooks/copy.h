// The writer's front end for COPY FROM.
#pragma once

#include "eligibility/table.h"

namespace seqcache::hooks {

// Why COPY is not batched in this session, whatever the table.
std::optional<Decline> check_copy_session();

// Why it is not batched into this table.
std::optional<Decline> check_copy_target(Relation table, const eligibility::TableFacts& facts);

// Tells the writer that another library's utility hook must see each COPY.
void leave_copy_to_earlier_hook();

// Runs a COPY FROM and returns its number of rows, or does nothing so that stock can run it.
std::optional<uint64> try_copy(const CopyStmt* statement, const char* text);

}  // namespace seqcache::hooks
