// Shortcuts into the heap access method.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// Writes rows where single inserts would have put them.
// They are heap-tuple slots. COPY passes its bulk-insert state, INSERT null.
void insert_rows(Relation table, TupleTableSlot** rows, int count, CommandId command, int options,
                 BulkInsertState bulk);

// Pins the table page of the row that an index scan has just found, as fetching the row would.
// The caller holds no page lock, and keeps row_size between calls.
void pin_found_row(IndexScanDesc scan, int& row_size);

}  // namespace seqcache::pg
