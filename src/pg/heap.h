// Writes many rows to a heap, in the places where single inserts would have put them.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// The rows are heap-tuple slots. COPY passes its bulk-insert state, INSERT null.
void insert_rows(Relation table, TupleTableSlot** rows, int count, CommandId command, int options,
                 BulkInsertState bulk);

}  // namespace seqcache::pg
