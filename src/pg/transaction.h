// Locks and pins that outlive the statement, and any savepoint.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// What `act` acquires or releases belongs to the top transaction. After an error the server resets
// the resource owner itself.
template <typename Act>
void for_top_transaction(Act act) {
    ResourceOwner caller = std::exchange(CurrentResourceOwner, TopTransactionResourceOwner);
    act();
    CurrentResourceOwner = caller;
}

}  // namespace seqcache::pg
