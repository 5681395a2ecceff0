// The rows that are buffered, in input order.
#pragma once

#include "writer/row.h"

namespace seqcache::writer {

enum class Stage : uint8 { Reading, Checking, Writing };

class Batch {
  public:
    Batch() { pg::keep_freed_memory(kMostBytes); }

    Row& add(const RowFormat& format) {
        auto* row = reinterpret_cast<Row*>(arena.allocate(sizeof(Row)));
        format.allocate_values(*row, arena);
        rows_.push_back(row);
        return *row;
    }

    void drop_last() { rows_.resize(size() - 1); }
    bool is_full() const { return size() >= most_rows_ || arena.used() >= kMostBytes; }
    void hold_single_rows() { most_rows_ = 1; }

    void clear() {
        rows_.clear();
        arena.reset();
    }

    int size() const { return rows_.size(); }
    Row& operator[](int i) const { return *rows_[i]; }

    // Records what an error would be about: one row, or with null the batch as a whole.
    void focus_on(const Row* row, Stage stage) {
        focus_ = row;
        stage_ = stage;
    }
    const Row* focus() const { return focus_; }
    Stage stage() const { return stage_; }

    pg::Arena arena;  // for all that belongs to the rows

  private:
    // Enough to fill several index leaves, and little enough to stay in the processor's cache.
    static constexpr int kMostRows = 2048;
    static constexpr Size kMostBytes = Size{512} * 1024;

    pg::Vector<Row*> rows_;
    int most_rows_ = kMostRows;
    const Row* focus_ = nullptr;
    Stage stage_ = Stage::Reading;
};

}  // namespace seqcache::writer
