#include "writeset/unique_feed.h"

#include "btree/run.h"

namespace seqcache::writeset {
namespace {

// Whether forming an entry could raise an error because of its size.
bool may_be_oversize(Relation index, Columns& row) {
    TupleDesc columns = RelationGetDescr(index);
    for (int i = 0; i < columns->natts; i++) {
        if (!row.nulls[i] && TupleDescAttr(columns, i)->attlen == -1 &&
            VARATT_IS_EXTERNAL(DatumGetPointer(row.values[i]))) {
            return true;
        }
    }
    return heap_compute_data_size(columns, row.values.data(), row.nulls.data()) >
           pg::max_entry_size();
}

}  // namespace

bool UniqueFeed::add_run(const Share& share, int position) {
    if (std::exchange(next_needs_stock_, false)) return false;
    const int limit = run_ahead_ == RunAhead::Freely        ? share.count
                      : run_ahead_ == RunAhead::OverOwnRows ? share.unbroken_until
                                                            : position + 1;
    const int count = form_rising(share, position, limit) - position;
    const auto add = run_ahead_ == RunAhead::Freely ? btree::add_drawn_run : btree::add_run;
    const int added = add(index_, table_, entries_from(position), count);
    done_ = position + added;
    next_needs_stock_ = added > 0 && added < count;
    return added > 0;
}

// All entries that are formed but not in yet rise, except perhaps the last.
int UniqueFeed::form_rising(const Share& share, int position, int limit) {
    int end = std::max(position, entries_.size() - 1);
    for (; end < limit; end++) {
        if (end == entries_.size()) {
            Columns columns;
            TupleTableSlot* row = share.rows[end];
            read_columns(row, columns);
            // A later row's error must wait for its turn.
            if (end > position && !index_.layout.fits(columns.nulls.data()) &&
                may_be_oversize(index_.rel, columns)) {
                break;
            }
            entries_.push_back(index_.form_entry(arena_, columns.values.data(),
                                                 columns.nulls.data(), &row->tts_tid));
        }
        // Keys with NULLs may repeat.
        if (IndexTupleHasNulls(entries_[end]) ||
            (end > position && index_.order.compare(entries_[end - 1], entries_[end]) >= 0)) {
            break;
        }
    }
    return end;
}

}  // namespace seqcache::writeset
