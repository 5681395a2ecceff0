// The rows that are about to join a GIN index's pending list.
//
// Stock locks the list and writes a WAL record for each row. Here the rows that stock would put on
// one page go to the server's function together, and take one record.
//
// Why that is safe: a scan needs each row's entries to be adjacent and sorted, and a row that spans
// pages to have all but the last of them to itself. The server splits what it is given only if that
// exceeds a page. So it gets either whole rows that fit on a page, or one row. What the metapage
// said about the room on the last page may be out of date by then; that only costs space.
#pragma once

#include "gin/keys.h"

namespace seqcache::gin {

class ListTail {
  public:
    // Takes a row's sorted keys. At most a page's worth of rows stays behind. Returns by how many
    // bytes that has grown its memory, which is not 0 for the first row that stays after a flush.
    Size add(Keys& keys, const pg::Vector<Key>& row_keys, ItemPointerData row);

    void flush(Keys& keys);

    int clean_ups() const { return clean_ups_; }

  private:
    // Some leading rows.
    struct Extent {
        int rows;
        int tuples;
        int bytes;

        int size_on_page() const { return bytes + tuples * static_cast<int>(sizeof(ItemIdData)); }
    };

    Extent rows_that_fit(int room) const;
    void write_page(Keys& keys);
    void drop(Extent written);

    pg::Vector<char> tuples_;
    pg::Vector<Extent> ends_;  // for each row, the extent that it ends
    Size most_bytes_ = 0;      // since the last flush
    int clean_ups_ = 0;
};

}  // namespace seqcache::gin
