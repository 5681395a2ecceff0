// ON CONFLICT DO NOTHING, by the server's speculative insertion.
#pragma once

#include "pg/compat.h"

namespace seqcache::batch {

// Inserts the row with its index entries, or returns false because it conflicts with another.
bool insert_speculatively(ResultRelInfo* table, TupleTableSlot* row, EState* estate,
                          List*& recheck);

}  // namespace seqcache::batch
