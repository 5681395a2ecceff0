// What seqcache still does for rows that the stock executor writes, or whose triggers it queues.
#pragma once

#include "pg/server.h"

namespace seqcache::hooks {

// Gives the indexes that the statement has opened the faster single inserts.
void wrap_open_indexes(EState* estate);

// Between a statement's last row and its AFTER triggers: speeds up the foreign-key checks of the
// tables that it wrote, and wraps their indexes for later statements.
void wrap_indexes_and_key_checks(EState* estate);

}  // namespace seqcache::hooks
