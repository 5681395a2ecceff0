// Gives a statement that stock code runs its table's kept expressions.
#pragma once

#include "pg/server.h"

namespace seqcache::hooks {

// For a node that has just got its first row from the source.
void supply_expressions(ModifyTableState* node);

// For a node that has not begun: sees to that when the row comes.
void supply_expressions_with_first_row(ModifyTableState* node);

}  // namespace seqcache::hooks
