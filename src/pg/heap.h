// Shortcuts into the heap access method.
//
// Rows are written by the server's own table_multi_insert and table_tuple_insert, which do all the
// locking, logging and toasting. This file only chooses how many rows each call gets, and with
// which bulk state. That decides where they land, and nothing else.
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

// An option of seqcache's own. Frozen rows that go in one by one leave their pages unmarked in the
// visibility map.
constexpr int kRowByRow = 1 << 30;

struct HeapWrite {
    CommandId command;
    int options;
    Placement placement;
    BufferAccessStrategy ring;  // or null
    Extent* extent;
};

// Stock's bulk loads keep to a small ring of buffers so as not to evict everything else. Until one
// has written a quarter of the cache, the server's own limit for scans, the ring only costs time.
inline bool needs_ring(Size bytes_written) {
    return bytes_written >= static_cast<Size>(NBuffers) * BLCKSZ / 4;
}

// Writes heap-tuple slots, and leaves no page pinned.
void insert_rows(Relation table, TupleTableSlot** rows, int count, const HeapWrite& how);

// Pins the table page of the row that an index scan has just found, as fetching the row would.
// The caller holds no page lock, and keeps row_size between calls.
void pin_found_row(IndexScanDesc scan, int& row_size);

}  // namespace seqcache::pg
