// Keeps a pointer with a table that a statement writes.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// InitResultRelInfo clears this field, and only CopyFrom uses it. So it is free in the executor,
// and in a COPY that seqcache runs itself.
template <typename Note>
Note*& note_on(ResultRelInfo* table) {
    return reinterpret_cast<Note*&>(table->ri_CopyMultiInsertBuffer);
}

}  // namespace seqcache::pg
