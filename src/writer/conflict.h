// ON CONFLICT DO NOTHING, by the server's speculative insertion.
#pragma once

#include "writer/indexes.h"

namespace seqcache::writer {

// Inserts the row with its index entries, or returns false because it conflicts with another.
bool insert_speculatively(ResultRelInfo* table, Indexes& indexes, TupleTableSlot* row,
                          EState* estate, List*& recheck);

}  // namespace seqcache::writer
