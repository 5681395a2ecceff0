// Keeps a busy table's compiled CHECK constraints, index expressions and index predicates from one
// statement to the next.
//
// Stock reads each constraint from its text, plans it and compiles it, for every statement. With
// one row a statement that can be a third of the work. It does so only where a field of the
// statement's state is still empty, so filling that field is all that it takes.
//
// What is skipped cannot be noticed. Compiling checks the right to call each function, and tells an
// access hook, so only functions that everybody may call qualify, and nothing is reused while such
// a hook is set. A constraint is taken as stock has planned it, for a statement that succeeded, so
// no error of planning is moved or lost. Any change to the catalogs ends the reuse, and so does a
// failed statement, which may have left a function's private state half made.
//
// One statement at a time has the expressions, until its memory is freed. So none can meet what a
// nested or an earlier one left when it failed. They are not freed before that either.
#pragma once

#include "pg/server.h"

namespace seqcache::reuse {

// For a statement that has written its rows, and began to run at the given catalog epoch. After
// enough of those on one table, its expressions are kept.
void note_statement(const EState* estate, uint64 first_epoch);

// Whether there is anything for supply_expressions() to do.
bool has_expressions_for(Relation table);

// For the moment when stock opens the table's indexes, which this does too: it has a row to write.
void supply_expressions(ResultRelInfo* table, EState* estate, bool is_speculative);

}  // namespace seqcache::reuse
