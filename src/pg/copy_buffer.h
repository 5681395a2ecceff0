// Mirrors when CopyFrom writes the rows that it has buffered, and in which order of partitions. If
// the server changed either, only the place of rows and the choice among bad rows would differ.
#pragma once

#include "pg/memory.h"

namespace seqcache::pg {

// Even a BEFORE ROW trigger that cannot fire keeps a table's rows out of the buffer.
inline bool takes_rows_singly(const ResultRelInfo* table) {
    return table->ri_TrigDesc != nullptr && table->ri_TrigDesc->trig_insert_before_row;
}

// For a heap table or a partitioned one.
inline bool copy_would_buffer(CopyFromState copy, const ResultRelInfo* table) {
    const bool captures_routed_rows = copy->rel->rd_rel->relkind == RELKIND_PARTITIONED_TABLE &&
                                      table->ri_TrigDesc != nullptr &&
                                      table->ri_TrigDesc->trig_insert_new_table;
    return !takes_rows_singly(table) && !captures_routed_rows && !copy->volatile_defexprs &&
           !contain_volatile_functions(copy->whereClause);
}

// Mirrors CopyMultiInsertInfoIsFull, MAX_BUFFERED_TUPLES and MAX_BUFFERED_BYTES.
class CopyBuffer {
  public:
    static constexpr int kMostBytes = 65535;

    // Counts the line that was just read. Returns whether CopyFrom writes its buffer after it.
    bool is_full_after(int line_length) {
        constexpr int64 kMostRows = 1000;
        bytes_ += line_length;
        if (++rows_ < kMostRows && bytes_ < kMostBytes) return false;
        rows_ = bytes_ = 0;
        return true;
    }

  private:
    int64 rows_ = 0;
    int64 bytes_ = 0;
};

// Mirrors CopyMultiInsertInfoFlush and MAX_PARTITION_BUFFERS. Partitions are written in the order
// in which they got a buffer.
class PartitionBuffers {
  public:
    // One partition's place in that order; 0 while it has no buffer.
    using Turn = uint64;

    void receive_row(Turn& partition) {
        current_ = &partition;
        if (partition != 0) return;
        partition = ++last_turn_;
        buffers_.push_back(&partition);
    }

    void receive_unbuffered_row() { current_ = nullptr; }

    // After writing, the oldest lose their buffers, but never the one that got the last row.
    void trim() {
        constexpr int kMostKept = 32;
        if (buffers_.size() <= kMostKept) return;
        Turn** kept = buffers_.end() - kMostKept;
        if (Turn** spared = std::find(buffers_.begin(), kept, current_); spared != kept) {
            std::rotate(spared, spared + 1, buffers_.end());
            *current_ = ++last_turn_;
        }
        std::for_each(buffers_.begin(), kept, [](Turn* partition) { *partition = 0; });
        std::copy(kept, buffers_.end(), buffers_.begin());
        buffers_.resize(kMostKept);
    }

  private:
    Vector<Turn*> buffers_;
    Turn* current_ = nullptr;
    Turn last_turn_ = 0;
};

}  // namespace seqcache::pg
