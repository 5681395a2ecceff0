// What seqcache.compare cannot run and roll back. Each function raises an error with a hint.
#pragma once

#include "pg/server.h"

namespace seqcache::compare {

// Refuses a transaction that cannot write, or that has deferred checks of its own.
void check_transaction();

// Refuses any text but a single writing statement.
RawStmt* parse_writing_statement(const char* text);

}  // namespace seqcache::compare
