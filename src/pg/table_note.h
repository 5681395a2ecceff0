// Keeps a pointer with a table that a statement writes.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// Leans on InitResultRelInfo, which clears this field. Only CopyFrom uses it, so it is free in the
// executor, and in a COPY that seqcache runs itself.
template <typename Note>
Note*& note_on(ResultRelInfo* table) {
    return reinterpret_cast<Note*&>(table->ri_CopyMultiInsertBuffer);
}

}  // namespace seqcache::pg
