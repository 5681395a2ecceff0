// The rows that are buffered, in input order.
//
// Stock finishes a row before it starts the next, so the first bad row raises the error. A batch
// takes all its rows through one step after another. When a row fails in a step, it and the rows
// after it are dropped, the earlier ones go through the remaining steps, and the error is raised
// only if none of them fails too.
#pragma once

#include "batch/row.h"
#include "pg/errors.h"

namespace seqcache::batch {

enum class Stage : uint8 { Reading, Checking, Writing };

class Batch {
  public:
    // Enough to fill several index leaves, and little enough to stay in the processor's cache.
    static constexpr int kMostRows = 2048;
    static constexpr Size kMostBytes = Size{512} * 1024;

    // A batch is never more than `head_start` rows larger than all those before it together. So a
    // failed statement has done at most twice stock's work, and that many rows' more.
    explicit Batch(int head_start) : allowance_(head_start) { pg::keep_freed_memory(kMostBytes); }

    // Empties the batch, and has `read_row` fill in one row after another until it is full. Returns
    // false once `read_row` has.
    template <typename ReadRow>
    bool fill(const RowFormat& format, ReadRow read_row) {
        start_over();
        bool more = true;
        error_ = pg::catch_error([&] {
            while (size() < limit_ && arena.used() < kMostBytes) {
                CHECK_FOR_INTERRUPTS();
                auto* row = reinterpret_cast<Row*>(arena.allocate(sizeof(Row)));
                format.allocate_values(*row, arena);
                more = read_row(*row);
                if (!more) break;
                format.keep_values(*row, arena, kMostBytes);
                rows_.push_back(row);
            }
        });
        rows_read_ = size();
        return more;
    }

    // Runs a step, which keeps `position` at the row that it is working on.
    template <typename Step>
    void attempt(const int& position, Step step) {
        if (ErrorData* error = pg::catch_error(step)) {
            error_ = error;
            rows_.resize(position);
        }
    }

    // Whether the first bad row is the one that could not be read.
    bool failed_in_reading() const { return error_ != nullptr && size() == rows_read_; }

    // For when all the rows that are left are written.
    void raise_any_error() const {
        if (error_ != nullptr) ReThrowError(error_);
    }

    // For `read_row`: the row that it is reading is the batch's last.
    void end_with_this_row() { limit_ = 0; }

    void skip_small_batches() { allowance_ = kMostRows; }
    void hold_single_rows() { most_rows_ = 1; }

    int size() const { return rows_.size(); }
    Row& operator[](int i) const { return *rows_[i]; }

    // Records what an error would be about: one row, or with null the batch as a whole.
    void focus_on(const Row* row, Stage stage) {
        focus_ = row;
        stage_ = stage;
    }
    const Row* focus() const { return focus_; }
    Stage stage() const { return stage_; }

    pg::Arena arena;  // for the rows as they were read

  private:
    void start_over() {
        Assert(error_ == nullptr);
        allowance_ = std::min(allowance_ + size(), kMostRows);
        limit_ = std::min(allowance_, most_rows_);
        rows_.clear();
        arena.reset();
        focus_on(nullptr, Stage::Reading);
    }

    pg::Vector<Row*> rows_;
    int limit_ = 0;
    int allowance_;
    int most_rows_ = kMostRows;
    int rows_read_ = 0;
    ErrorData* error_ = nullptr;
    const Row* focus_ = nullptr;
    Stage stage_ = Stage::Reading;
};

}  // namespace seqcache::batch
