// A buffered row, and the forming of its heap tuple.
//
// The tuple has the bytes that heap_form_tuple would give it, but is made in the batch's own
// memory, by a layout that was worked out once for the table. A row with a value that is stored
// elsewhere, or a very large one, is formed by the server's functions, and the server raises the
// error for one that is too large. Compressing and toasting are always left to the heap.
#pragma once

#include "pg/fixed_layout.h"
#include "pg/forged_slot.h"
#include "pg/mixed_layout.h"

namespace seqcache::batch {

class Target;

// The row is its own slot, a forged one, which must never be cleared.
struct Row {
    HeapTupleTableSlot heap_slot;

    Target* target;  // null if the row was skipped
    // Where COPY read it.
    uint64 line_number;
    const char* line;
    List* recheck;  // deferrable indexes, while the row's triggers are put off

    HeapTuple tuple() { return &heap_slot.tupdata; }
    TupleTableSlot* slot() { return &heap_slot.base; }
    Datum*& values() { return heap_slot.base.tts_values; }
    bool*& nulls() { return heap_slot.base.tts_isnull; }

    // For a row that is formed. Mirrors the test in heap_prepare_insert.
    bool needs_toasting() {
        return tuple()->t_len > TOAST_TUPLE_THRESHOLD || HeapTupleHasExternal(tuple());
    }

    // From now on expressions see the values as stored, with short headers, as they do in stock.
    void read_from_tuple() { pg::forget_values(heap_slot); }
};

// How one table's rows are stored.
class RowFormat {
  public:
    RowFormat(Relation table, EState* estate);

    int width() const { return columns_->natts; }
    bool has_pointers() const { return !pointers_.empty(); }

    // Gives the row arrays for this table's columns.
    void allocate_values(Row& row, pg::Arena& arena) const {
        row.values() = reinterpret_cast<Datum*>(arena.allocate(width() * (sizeof(Datum) + 1)));
        row.nulls() = reinterpret_cast<bool*>(row.values() + width());
    }

    // Takes the values of a slot that has them all extracted, without what they point to.
    void take_values(Row& row, const TupleTableSlot* from) const {
        for (int i = 0; i < width(); i++) {
            row.values()[i] = from->tts_values[i];
            row.nulls()[i] = from->tts_isnull[i];
        }
    }

    // Copies what the row's values point to into the arena. Once that has `limit` bytes they are
    // only counted: no further row is read, so they stay where they are until this one is written.
    void keep_values(Row& row, pg::Arena& arena, Size limit) const {
        for (const Reference column : pointers_) {
            Datum& value = row.values()[column.number];
            if (row.nulls()[column.number] || arena.has_just_made(DatumGetPointer(value))) continue;
            value = keep(value, column.length, arena, limit);
        }
    }

    // Forms the tuple, and makes the row's slot usable. Returns false if no tuple can be that
    // large.
    bool form(Row& row, pg::Arena& arena) const;

    // Has the server raise its error for a row that could not be formed.
    [[noreturn]] void refuse(Row& row) const;

    // The row's values in a real, virtual slot, which lasts until the next call.
    TupleTableSlot* as_virtual_slot(Row& row) const;

    // Frees the values that the server has put there. Each partition would keep some otherwise.
    void clear_virtual_slot() const { ExecClearTuple(virtual_slot_); }

  private:
    struct Reference {
        int number;
        int length;
    };

    static Datum keep(Datum value, int length, pg::Arena& arena, Size limit);
    bool form_mixed(Row& row, pg::Arena& arena) const;
    void finish(Row& row, char* tuple, Size offset, Size size) const;

    Oid table_;
    TupleDesc columns_;
    pg::FixedLayout fixed_layout_;
    pg::MixedLayout mixed_layout_;
    pg::Vector<Reference> pointers_;
    TupleTableSlot* virtual_slot_;  // also pins columns_, which a relcache rebuild may replace
};

}  // namespace seqcache::batch
