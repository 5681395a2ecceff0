#include "batch/row.h"

namespace seqcache::batch {

constexpr Size kPlainHeader = MAXALIGN(SizeofHeapTupleHeader);  // with no bitmap of NULLs

RowFormat::RowFormat(Relation table, EState* estate)
    : table_(RelationGetRelid(table)),
      columns_(RelationGetDescr(table)),
      fixed_layout_(columns_, CurrentMemoryContext),
      mixed_layout_(columns_),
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
    char* copy = arena.allocate(size);
    pg::copy_bytes(copy, reinterpret_cast<char*>(data), size);
    if (flattened != nullptr) pfree(flattened);
    return PointerGetDatum(copy);
}

inline void RowFormat::finish(Row& row, char* tuple, Size offset, Size size) const {
    auto* header = reinterpret_cast<HeapTupleHeader>(tuple);
    header->t_infomask2 = width();
    header->t_hoff = offset;
    *row.tuple() = {static_cast<uint32>(offset + size), {}, table_, header};
    pg::forge_slot(row.heap_slot, columns_);
}

bool RowFormat::form(Row& row, pg::Arena& arena) const {
    if (!fixed_layout_.fits(row.nulls())) return form_mixed(row, arena);
    char* tuple = arena.allocate(kPlainHeader + fixed_layout_.size());
    memset(tuple, 0, kPlainHeader);
    fixed_layout_.fill(tuple + kPlainHeader, row.values());
    finish(row, tuple, kPlainHeader, fixed_layout_.size());
    return true;
}

// Mirrors heap_form_tuple.
pg_noinline bool RowFormat::form_mixed(Row& row, pg::Arena& arena) const {
    Datum* values = row.values();
    bool* nulls = row.nulls();
    const bool has_nulls = memchr(nulls, true, width()) != nullptr;
    const Size offset = MAXALIGN(SizeofHeapTupleHeader + (has_nulls ? BITMAPLEN(width()) : 0));

    if (const Size room = mixed_layout_.room_for(values, nulls); likely(room > 0)) {
        char* tuple = arena.allocate(offset + room);
        char* data = tuple + offset;
        // The bitmap fills all of the header between these two parts.
        memset(tuple, 0, kPlainHeader);
        memset(data - MAXIMUM_ALIGNOF, 0, MAXIMUM_ALIGNOF);
        char* end = mixed_layout_.fill(reinterpret_cast<HeapTupleHeader>(tuple), data, values,
                                       nulls, has_nulls);
        arena.trim(end);
        finish(row, tuple, offset, end - data);
        return true;
    }

    const Size size = heap_compute_data_size(columns_, values, nulls);
    if (!AllocSizeIsValid(HEAPTUPLESIZE + offset + size)) return false;
    char* tuple = arena.allocate(offset + size);
    memset(tuple, 0, offset + size);
    auto* header = reinterpret_cast<HeapTupleHeader>(tuple);
    heap_fill_tuple(columns_, values, nulls, tuple + offset, size, &header->t_infomask,
                    has_nulls ? header->t_bits : nullptr);
    finish(row, tuple, offset, size);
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
