// Reads the ids in a table of postgres_fdw, such as a shard.
//
// A foreign table has no access method, and the planner would evaluate the table's constraints and
// statistics objects. So the wrapper is asked directly for a scan of the one column, and is told of
// nothing else. Other wrappers are refused: file_fdw, for one, runs programs and prepares defaults.
#pragma once

#include "pg/server.h"

namespace seqcache::health {

// Why the user cannot scan this column of a foreign table, or null.
const char* remote_obstacle(Relation table, AttrNumber column);

// Starts a scan for the values between two keys, which are numeric for a numeric column and else
// bigint. Each row of the plan has the value as its only column.
QueryDesc* begin_remote_scan(Relation table, AttrNumber column, Datum lowest, Datum highest);
void end_remote_scan(QueryDesc* scan);

}  // namespace seqcache::health
