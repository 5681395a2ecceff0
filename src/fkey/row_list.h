// The addresses of some of a statement's rows, each with its marks, in the order of insertion.
#pragma once

#include "pg/memory.h"

namespace seqcache::fkey {

// Rows that follow each other on a page with the same marks form one run, which is stored as its
// difference from the table's last. That takes about five bytes for a page of rows, and one to five
// for a row by itself. The server's trigger queue takes twelve for each key of every row.
class RowList {
  public:
    struct Run {
        int table;
        BlockNumber block;
        OffsetNumber first;
        uint16 count;
        uint32 marks;
    };

    // Returns the table's number.
    int add_table();

    void add(int table, const ItemPointerData& row, uint32 marks) {
        if (extends_run(table, row, marks)) {
            open_.count++;
        } else {
            store(std::exchange(open_, {table, ItemPointerGetBlockNumber(&row),
                                        ItemPointerGetOffsetNumber(&row), 1, marks}));
        }
    }

    // Whether adding the row would take no space.
    bool extends_run(int table, const ItemPointerData& row, uint32 marks) const {
        return table == open_.table && ItemPointerGetBlockNumber(&row) == open_.block &&
               ItemPointerGetOffsetNumber(&row) == open_.first + open_.count &&
               marks == open_.marks;
    }

    Size bytes() const { return bytes_; }

    // Returns the runs one by one. Nothing may be added after the first call.
    std::optional<Run> take();

  private:
    // How a table's last run ended.
    struct End {
        BlockNumber block;
        int offset;
        uint32 marks;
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
    Size bytes_ = 0;
    Cursor writing_{};
    Cursor reading_{};
};

}  // namespace seqcache::fkey
