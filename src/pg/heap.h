// Shortcuts into the heap access method.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

struct HeapWrite {
    CommandId command;
    int options;
    bool in_bulk;               // COPY's way, which seldom looks for gaps on earlier pages
    BufferAccessStrategy ring;  // or null
};

// Writes heap-tuple slots where stock would have put them. Leaves no page pinned, and none empty.
void insert_rows(Relation table, TupleTableSlot** rows, int count, const HeapWrite& how);

// Pins the table page of the row that an index scan has just found, as fetching the row would.
// The caller holds no page lock, and keeps row_size between calls.
void pin_found_row(IndexScanDesc scan, int& row_size);

}  // namespace seqcache::pg
