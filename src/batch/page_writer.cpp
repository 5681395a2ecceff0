#include "batch/page_writer.h"

namespace seqcache::batch {

PageWriter::PageWriter(pg::NewTable table, EState* estate)
    : table_(table),
      format_(table.table(), estate),
      kept_free_(RelationGetTargetPageFreeSpace(table.table(), HEAP_DEFAULT_FILLFACTOR)),
      room_(table.room_on_last_page()),
      scratch_(
          AllocSetContextCreate(CurrentMemoryContext, "seqcache page", ALLOCSET_DEFAULT_SIZES)) {}

// Leans on heap_prepare_insert for which rows are toasted, and on heap_multi_insert for which fit.
// That would also mark a page all-visible if it began one with frozen rows, as single inserts do
// not.
void PageWriter::add(TupleTableSlot* source) {
    Row& row = copy(source);
    const Size space = MAXALIGN(row.tuple()->t_len) + sizeof(ItemIdData);
    const bool is_toasted = row.needs_toasting();
    if (unlikely(is_toasted || space + kept_free_ > room_)) {
        write_waiting();
        wal_.nudge_if_due();
        if (is_toasted || table_.freezes()) {
            table_.insert(row.slot());
            room_ = table_.room_on_last_page();
            arenas_[arena_].reset();
            return;
        }
        room_ = BLCKSZ - SizeOfPageHeaderData;
        arena_ = 1 - arena_;
        arenas_[arena_].reset();
    }
    room_ -= space;
    waiting_.push_back(row.slot());
}

// A row that is already formed is copied as it is, as in stock.
Row& PageWriter::copy(TupleTableSlot* source) {
    pg::Arena& arena = arenas_[arena_];
    Row& row = *reinterpret_cast<Row*>(arena.allocate(sizeof(Row)));
    row.values() = source->tts_values;
    row.nulls() = source->tts_isnull;
    if (TTS_IS_VIRTUAL(source)) {
        if (unlikely(!format_.form(row, arena))) format_.refuse(row);
        return row;
    }
    bool is_copy = false;
    HeapTuple tuple = ExecFetchSlotHeapTuple(source, false, &is_copy);
    *row.tuple() = *tuple;
    row.tuple()->t_data = static_cast<HeapTupleHeader>(
        memcpy(arena.allocate(tuple->t_len), tuple->t_data, tuple->t_len));
    if (is_copy) heap_freetuple(tuple);
    pg::forge_slot(row.heap_slot, source->tts_tupleDescriptor);
    return row;
}

void PageWriter::write_waiting() {
    if (waiting_.empty()) return;
    MemoryContext caller = MemoryContextSwitchTo(scratch_);
    table_.insert(waiting_.begin(), waiting_.size());
    MemoryContextSwitchTo(caller);
    MemoryContextReset(scratch_);
    waiting_.clear();
}

}  // namespace seqcache::batch
