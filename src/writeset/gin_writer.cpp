#include "writeset/gin_writer.h"

#include "gin/wrapper.h"

namespace seqcache::writeset {

GinWriter::GinWriter(IndexInfo* info, EState* estate, Relation index, Relation table, WriteSet* set)
    : IndexWriter(info, estate), set_(*set), index_(index), table_(table) {
    gin::listen(index, info, this);
}

bool GinWriter::add(const UnindexedRows& rows, int position) {
    TupleTableSlot* row = rows.slots[position];
    if (!covers(row)) return true;
    Columns columns;
    read_columns(row, columns);
    if (!keep(columns.values.data(), columns.nulls.data(), row->tts_tid)) {
        // The index's expressions may send notices, so they are not evaluated again.
        gininsert(index_, columns.values.data(), columns.nulls.data(), &row->tts_tid, table_,
                  UNIQUE_CHECK_NO, false, info());
    }
    return true;
}

bool GinWriter::takes_entry(Datum* values, bool* nulls, ItemPointer row) {
    return set_.accepts(table_, *row) && keep(values, nulls, *row);
}

bool GinWriter::keep(const Datum* values, const bool* nulls, ItemPointerData row) {
    MemoryContext caller = MemoryContextSwitchTo(statement_memory_);
    if (keys_ == nullptr) keys_ = pg::make<gin::Keys>(index_);
    MemoryContextSwitchTo(row_memory());
    pg::Vector<gin::Key> row_keys;
    const bool is_kept = keys_->extract(values, nulls, row_keys);
    if (!is_kept) {
        list_.flush(*keys_);
    } else if (uses_list()) {
        keys_->sort(row_keys);
        set_.count_pending(list_.add(*keys_, row_keys, row));
    } else {
        set_.count_pending(unlisted_.add(index_, row_keys, row));
        // A few rows can have very many keys.
        if (set_.is_full()) set_.flush();
    }
    MemoryContextSwitchTo(caller);
    return is_kept;
}

// A long statement skips the list if work_mem lets it group many more entries than that holds. The
// tree can then be ahead of stock's by one list's worth of entries, which must be a small share.
// If the entries turn out to need too much memory, they go back to the list: leaves would otherwise
// split elsewhere than stock's.
bool GinWriter::uses_list() const {
    constexpr int kCleanUpsBeforeSkipping = 12;
    constexpr int kListsInWorkMem = 4;
    return GinGetUseFastUpdate(index_) &&
           (list_.clean_ups() < kCleanUpsBeforeSkipping || unlisted_.fell_short() ||
            work_mem / kListsInWorkMem < GinGetPendingListCleanupSize(index_));
}

void GinWriter::flush() {
    if (keys_ == nullptr) return;
    MemoryContext caller = MemoryContextSwitchTo(row_memory());
    list_.flush(*keys_);
    unlisted_.flush(*keys_);
    MemoryContextSwitchTo(caller);
}

}  // namespace seqcache::writeset
