// Whether a COPY is batched, as far as the session and the table decide that.
#pragma once

#include "eligibility/table.h"

namespace seqcache::eligibility {

// From now on, another library's utility hook must see each COPY.
void leave_copy_to_earlier_hook();

// Why COPY is not batched in this session, whatever the table.
std::optional<Cause> check_copy_session();

// Why it is not batched into this table.
std::optional<Cause> check_copy_target(Relation table, const TableFacts& facts);

// The server refuses COPY into a table whose policies apply to the current role.
std::optional<Cause> check_row_security(Relation table);

// Whether a BEFORE STATEMENT trigger would fire, which can change what was found out before it.
bool has_statement_trigger(Relation table);

}  // namespace seqcache::eligibility
