// The addresses of a statement's rows, in the order of their insertion.
#pragma once

#include "pg/memory.h"

namespace seqcache::fkey {

// Rows that follow each other on a page form one run, stored as its distance from the table's last.
// That takes four or five bytes for a page, or one or two for a row if partitions take turns. No
// row takes more than the twelve bytes that the server's trigger queue takes for each of its keys.
class RowList {
  public:
    struct Run {
        int table;
        BlockNumber block;
        OffsetNumber first;
        uint16 count;
    };

    // Returns the table's number.
    int add_table();

    void add(int table, const ItemPointerData& row) {
        const BlockNumber block = ItemPointerGetBlockNumber(&row);
        const OffsetNumber offset = ItemPointerGetOffsetNumber(&row);
        if (table == open_.table && block == open_.block && offset == open_.first + open_.count) {
            open_.count++;
        } else {
            store(std::exchange(open_, {table, block, offset, 1}));
        }
    }

    // Returns the runs one by one. Nothing may be added after the first call.
    std::optional<Run> take();

  private:
    // Where a table's last run ended.
    struct End {
        BlockNumber block;
        int offset;
    };

    struct Table {
        End stored;
        End taken;
    };

    struct Chunk {
        Chunk* next;
        std::array<uint8, 1024 - sizeof(Chunk*)> bytes;
    };

    struct Cursor {
        Chunk* chunk;
        Size at;
    };

    void store(const Run& run);
    void write(uint32 number);
    uint32 read();

    MemoryContext context_ = CurrentMemoryContext;
    pg::Vector<Table> tables_;
    Run open_{};
    int64 stored_ = 0;
    Cursor writing_{};
    Cursor reading_{};
};

}  // namespace seqcache::fkey
