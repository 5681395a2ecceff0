#include "copy/batch_filler.h"

namespace seqcache::copy {

BatchFiller::BatchFiller(CopyFromState copy, batch::Writer* writer, const batch::Ids& ids,
                         const pg::CopyPosition& start)
    : copy_(copy),
      writer_(*writer),
      batch_(writer->batch()),
      ids_(ids),
      filter_(copy, writer->statement().estate, &writer->format(), start.rows_excluded),
      parser_(copy, writer->statement().estate),
      stock_row_(start.row),
      stock_would_buffer_(pg::copy_would_buffer(copy, start.node->resultRelInfo)),
      rows_read_(start.rows_before) {
    batch::Statement& statement = writer->statement();
    const bool routes = statement.node->mt_partition_tuple_routing != nullptr;
    statement.puts_off_triggers = stock_would_buffer_ && routes;
    // With no ids to waste, the batches can be stock's own, and the rows land where its rows do.
    statement.writes_as_stock =
        stock_would_buffer_ && !routes && !ids.are_used() && start.rows_before == 0;
    if (!ids.are_used() && (statement.writes_as_stock || start.rows_before > 0)) {
        batch_.skip_small_batches();
    }
    if (!Filter::is_needed(copy)) parser_.keep_values_in(batch_.arena);
    if (copy->opts.freeze) {
        statement.heap_options = TABLE_INSERT_FROZEN | (stock_would_buffer_ ? 0 : pg::kRowByRow);
    }
}

bool BatchFiller::fill() {
    if (std::exchange(owes_notice_, false)) {
        batch_.focus_on(nullptr, batch::Stage::Reading);
        filter_.announce();
    }
    line_lengths_.clear();
    fills_stock_buffer_ = false;
    // A line that is dropped has used its ids too, so it counts towards what a failure may waste. A
    // batch may read as many lines as all before it, and the head start more.
    if (ids_.are_used()) last_line_ = 2 * lines_filtered_ + ids_.head_start();

    const batch::RowFormat& format = writer_.format();
    if (stock_row_ == nullptr && !Filter::is_needed(copy_)) {
        batch_.fill(format, [this](batch::Row& row) { return read(row); });
    } else {
        batch_.fill(format, [this](batch::Row& row) {
            return stock_row_ != nullptr ? take_stock_row(row) : read_filtered(row);
        });
    }
    if (!has_ended_ && !fills_stock_buffer_) writer_.statement().writes_as_stock = false;
    return !has_ended_;
}

inline bool BatchFiller::read(batch::Row& row) {
    has_ended_ = !parser_.read(row);
    if (!has_ended_) keep_line(row, parser_.line(), parser_.line_length());
    return !has_ended_;
}

// Also returns false to end the batch early.
bool BatchFiller::read_filtered(batch::Row& row) {
    while (lines_filtered_ < last_line_) {
        has_ended_ = !parser_.read(row);
        if (has_ended_) break;
        lines_filtered_++;
        const Filter::Verdict verdict = filter_.judge(row);
        if (verdict == Filter::Verdict::Keep) {
            keep_line(row, parser_.line(), parser_.line_length());
            return true;
        }
        owes_notice_ = verdict == Filter::Verdict::DropWithNotice;
        if (owes_notice_) break;
        CHECK_FOR_INTERRUPTS();
    }
    return false;
}

// The row that CopyFrom has read has its ids, so it cannot be in a batch with rows that lack
// theirs.
bool BatchFiller::take_stock_row(batch::Row& row) {
    writer_.format().take_values(row, std::exchange(stock_row_, nullptr));
    keep_line(row, copy_->line_buf.data, copy_->line_buf.len);
    if (ids_.are_used()) batch_.end_with_this_row();
    return true;
}

inline void BatchFiller::keep_line(batch::Row& row, const char* line, int length) {
    const batch::Statement& statement = writer_.statement();
    if (statement.writes_as_stock) {
        fills_stock_buffer_ = stock_buffer_.is_full_after(length);
        if (fills_stock_buffer_) batch_.end_with_this_row();
    } else if (statement.puts_off_triggers) {
        line_lengths_.push_back(length);
    }
    pgstat_progress_update_param(PROGRESS_COPY_TUPLES_PROCESSED, ++rows_read_);

    row.line_number = copy_->cur_lineno;
    if (copy_->opts.binary) return;
    length = std::min(length, kKeptOfLine);
    char* kept = batch_.arena.allocate(length + 1);
    for (int at = 0; at < length; at += 8) memcpy(kept + at, line + at, 8);
    kept[length] = '\0';
    row.line = kept;
}

// Leans on CopyFromErrorCallback and MAX_COPY_DATA_DISPLAY.
void BatchFiller::add_context(void* argument) {
    const auto& filler = *static_cast<const BatchFiller*>(argument);
    const batch::Stage stage = filler.batch_.stage();
    const batch::Row* row = filler.batch_.focus();
    CopyFromStateData then = *filler.copy_;
    // The parser may have failed on a later line meanwhile.
    if (stage != batch::Stage::Reading) then.cur_attname = then.cur_attval = nullptr;
    if (row != nullptr) {
        then.cur_lineno = row->line_number;
        then.line_buf.data = const_cast<char*>(row->line);
        then.line_buf_valid = true;
    }
    if (stage == batch::Stage::Writing) {
        then.line_buf_valid =
            row != nullptr &&
            (!filler.stock_would_buffer_ ||
             (row->target != nullptr && pg::takes_rows_singly(row->target->table())));
    }
    CopyFromErrorCallback(&then);
}

}  // namespace seqcache::copy
