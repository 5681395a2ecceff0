// Writes the rows of a new table a page at a time, each page with one lock and one WAL record.
//
// Such a table has no index, constraint or trigger, and a row that needs no toasting cannot fail.
// So rows may wait as long as no code runs that could look at the table, and after an error those
// that wait are simply dropped. The server's table_multi_insert locks, fills and logs the page.
// Each call is for exactly the rows that single inserts would put there, through the server's own
// bulk state, so the table comes out page for page as stock's.
#pragma once

#include "batch/row.h"
#include "pg/new_table.h"
#include "pg/wal_nudge.h"

namespace seqcache::batch {

class PageWriter {
  public:
    // Goes on from any rows that the table's own receiver has written.
    PageWriter(pg::NewTable table, EState* estate);

    void add(TupleTableSlot* source);
    void write_waiting();

  private:
    Row& copy(TupleTableSlot* source);

    pg::NewTable table_;
    RowFormat format_;
    pg::WalNudge wal_;
    Size kept_free_;  // by the fill factor
    Size room_;       // on the last page, once the waiting rows are there
    pg::Vector<TupleTableSlot*> waiting_;
    // The row that begins a page is made before the last page's rows are written.
    std::array<pg::Arena, 2> arenas_;
    int arena_ = 0;
    MemoryContext scratch_;  // for what the server leaves behind
};

}  // namespace seqcache::batch
