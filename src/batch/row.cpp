#include "batch/row.h"

namespace seqcache::batch {

RowFormat::RowFormat(Relation table, EState* estate)
    : table_(RelationGetRelid(table)),
      columns_(RelationGetDescr(table)),
      layout_(columns_, CurrentMemoryContext),
      virtual_slot_(ExecAllocTableSlot(&estate->es_tupleTable, columns_, &TTSOpsVirtual)) {
    for (int i = 0; i < columns_->natts; i++) {
        const auto* column = TupleDescAttr(columns_, i);
        if (!column->attbyval) pointers_.push_back({i, column->attlen});
    }
}

Datum RowFormat::keep(Datum value, int length, pg::Arena& arena, Size limit) {
    auto* data = reinterpret_cast<varlena*>(DatumGetPointer(value));
    Size size = att_addlength_pointer(0, length, reinterpret_cast<char*>(data));
    const bool is_external = length == -1 && VARATT_IS_EXTERNAL(data);
    // The pointer to a stored value stays good, but logical decoding holds all of a batch's values
    // in memory.
    const Size brought = is_external ? toast_datum_size(value) : size;
    if (unlikely(arena.used() + brought >= limit)) {
        arena.charge(brought);
        return value;
    }
    varlena* flattened = nullptr;
    if (is_external && VARATT_IS_EXTERNAL_ONDISK(data)) {
        arena.charge(brought);
    } else if (is_external) {
        data = flattened = detoast_external_attr(data);
        size = VARSIZE_ANY(data);
    }
    void* copy = memcpy(arena.allocate(size), data, size);
    if (flattened != nullptr) pfree(flattened);
    return PointerGetDatum(copy);
}

bool RowFormat::form(Row& row, pg::Arena& arena) const {
    Datum* values = row.values();
    bool* nulls = row.nulls();
    const int count = width();
    const bool fixed = layout_.fits(nulls);
    const bool has_nulls = !fixed && memchr(nulls, true, count) != nullptr;
    const Size offset = MAXALIGN(SizeofHeapTupleHeader + (has_nulls ? BITMAPLEN(count) : 0));
    const Size size = fixed ? layout_.size() : heap_compute_data_size(columns_, values, nulls);
    if (unlikely(!AllocSizeIsValid(HEAPTUPLESIZE + offset + size))) return false;

    char* memory = arena.allocate(offset + size);
    auto* header = reinterpret_cast<HeapTupleHeader>(memory);
    if (fixed) {
        memset(memory, 0, MAXALIGN(SizeofHeapTupleHeader));
        layout_.fill(memory + offset, values);
    } else {
        memset(memory, 0, offset + size);
        heap_fill_tuple(columns_, values, nulls, memory + offset, size, &header->t_infomask,
                        has_nulls ? header->t_bits : nullptr);
    }
    header->t_infomask2 = count;
    header->t_hoff = offset;
    *row.tuple() = {static_cast<uint32>(offset + size), {}, table_, header};

    pg::forge_slot(row.heap_slot, columns_);
    return true;
}

void RowFormat::refuse(Row& row) const {
    heap_form_tuple(columns_, row.values(), row.nulls());
    elog(ERROR, "could not form a row");
    pg_unreachable();
}

TupleTableSlot* RowFormat::as_virtual_slot(Row& row) const {
    ExecClearTuple(virtual_slot_);
    std::copy_n(row.values(), width(), virtual_slot_->tts_values);
    std::copy_n(row.nulls(), width(), virtual_slot_->tts_isnull);
    virtual_slot_->tts_tableOid = table_;
    return ExecStoreVirtualTuple(virtual_slot_);
}

}  // namespace seqcache::batch
