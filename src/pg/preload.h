// What seqcache needs to know of the other libraries in shared_preload_libraries.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// Sets the utility hook, and returns the one that it must call, or null.
//
// Some libraries, such as Citus, refuse to load if any hook is set before theirs, and no list of
// them can be complete. So the library that is listed next is loaded here. If it fails, it is given
// a second try without the hook. That counts only if it sets one of its own, on top of which
// this one then goes.
ProcessUtility_hook_type set_utility_hook(ProcessUtility_hook_type hook);

// The name of the library whose hook that was, or null. pg_stat_statements stands in the way only
// for the sake of a library beneath it, which is known only if there is just one.
const char* earlier_library();

// Whether listing seqcache first is known to put its hook beneath all others, and to let the server
// start.
bool may_be_listed_first();

// Whether that hook is pg_stat_statements', with only the server's own code behind it.
bool only_keeps_statistics(ProcessUtility_hook_type hook);

// Has pg_stat_statements' hook account for `work` as if it were this statement.
//
// Leans on pgss_ProcessUtility, which knows a statement by its id and its place in the text, and
// takes its rows from `completion`. It is handed a SHOW with those, whose receiver does the work.
void run_with_statistics(ProcessUtility_hook_type hook, PlannedStmt* statement, const char* text,
                         ProcessUtilityContext context, QueryCompletion* completion,
                         void (*work)(void*), void* argument);

}  // namespace seqcache::pg
