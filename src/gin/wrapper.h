// Puts seqcache in front of a GIN index's insert function.
#pragma once

#include "btree/wrapper.h"

namespace seqcache::gin {

// False if another extension has put itself there.
bool can_wrap(Relation index);

// From now on the listener is offered each row that one statement's executor adds to the index. The
// index stays wrapped for the session, or until the server rebuilds its relcache entry.
void listen(Relation index, IndexInfo* info, btree::Listener* listener);

}  // namespace seqcache::gin
