// What seqcache still does for rows that the stock executor writes, or whose triggers it queues.
#pragma once

#include "pg/server.h"

namespace seqcache::hooks {

// Has the target's indexes wrapped if a declined INSERT comes to a second row.
void prepare_unbatched(ModifyTableState* node);

// Between a statement's last row and its AFTER triggers: speeds up the foreign-key checks of the
// tables that it wrote, and wraps their indexes for later statements.
void speed_up_tables(EState* estate);

}  // namespace seqcache::hooks
