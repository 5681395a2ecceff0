// Shortcuts into the heap access method.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

enum class Placement : uint8 {
    Single,     // where stock's single inserts would put the rows
    Bulk,       // seldom looks for gaps on earlier pages
    StockCopy,  // for the very rows that stock COPY writes in one call; adds spare pages as it does
};

// The server's record of the pages that it has added to a table for one statement.
struct Extent {
    Extent() { ReleaseBulkInsertStatePin(&state); }  // marks it empty
    BulkInsertStateData state{};
};

struct HeapWrite {
    CommandId command;
    int options;
    Placement placement;
    BufferAccessStrategy ring;  // or null
    Extent* extent;
};

// Writes heap-tuple slots, and leaves no page pinned.
void insert_rows(Relation table, TupleTableSlot** rows, int count, const HeapWrite& how);

// Pins the table page of the row that an index scan has just found, as fetching the row would.
// The caller holds no page lock, and keeps row_size between calls.
void pin_found_row(IndexScanDesc scan, int& row_size);

}  // namespace seqcache::pg
