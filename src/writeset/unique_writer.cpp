#include "writeset/unique_writer.h"

#include "btree/run.h"
#include "btree/single.h"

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

bool UniqueWriter::add_run(const UnindexedRows& rows, int position) {
    if (std::exchange(next_needs_stock_, false)) return false;
    const int limit = run_ahead_ == RunAhead::Freely        ? rows.count
                      : run_ahead_ == RunAhead::OverOwnRows ? rows.unbroken_until
                                                            : position + 1;
    const int end = form_rising(rows, position, limit);
    if (!index_.growing_right)
        look_ahead(rows, std::max(end, position + 1), position + 1 + btree::kLookAhead);
    const int count = end - position;
    if (count == 0) {
        return btree::is_worth_attempt(index_) &&
               btree::add_single(index_, table_, entries_[position]);
    }
    const int added = btree::add_run(index_, table_, entries_from(position), count);
    done_ = position + added;
    next_needs_stock_ = added > 0 && added < count;
    return added > 0;
}

// Returns false for an early entry that might be refused: a later row's error must wait its turn.
inline bool UniqueWriter::form_next(const UnindexedRows& rows, bool is_early) {
    Columns columns;
    TupleTableSlot* row = rows.slots[entries_.size()];
    read_columns(row, columns);
    if (is_early && !index_.layout.fits(columns.nulls.data()) &&
        may_be_oversize(index_.rel, columns)) {
        return false;
    }
    entries_.push_back(
        index_.form_entry(arena_, columns.values.data(), columns.nulls.data(), &row->tts_tid));
    return true;
}

int UniqueWriter::form_rising(const UnindexedRows& rows, int position, int limit) {
    int end = std::max(position, std::min(rising_until_, limit));
    for (; end < limit; end++) {
        if (end == entries_.size() && !form_next(rows, end > position)) break;
        IndexTuple entry = entries_[end];
        if ((IndexTupleHasNulls(entry) && index_.key_of(entry).has_row) ||
            (end > position && index_.order.compare(entries_[end - 1], entry) >= 0)) {
            break;
        }
    }
    return rising_until_ = end;
}

void UniqueWriter::look_ahead(const UnindexedRows& rows, int from, int to) {
    for (int i = std::max(from, prefetched_until_); i < std::min(to, rows.count); i++) {
        if (i == entries_.size() && !form_next(rows, true)) return;
        index_.look_ahead(entries_[i]);
        prefetched_until_ = i + 1;
    }
}

}  // namespace seqcache::writeset
