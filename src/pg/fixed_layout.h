// The common case of tuple forming: columns that are passed by value, none of them NULL. Each then
// has a fixed offset, which is worked out once.
#pragma once

#include "pg/memory.h"

namespace seqcache::pg {

class FixedLayout {
  public:
    FixedLayout(TupleDesc columns, MemoryContext context) : count_(columns->natts) {
        for (int i = 0; i < count_; i++) {
            if (!TupleDescAttr(columns, i)->attbyval) return;
        }
        fields_ = make_array<Field>(count_, context);
        for (int i = 0; i < count_; i++) {
            const auto* column = TupleDescAttr(columns, i);
            size_ = att_align_nominal(size_, column->attalign);
            fields_[i] = {static_cast<uint16>(size_), column->attlen};
            size_ += column->attlen;
        }
    }

    bool fits(const bool* nulls) const {
        if (fields_ == nullptr) return false;
        bool any = false;
        for (int i = 0; i < count_; i++) any |= nulls[i];
        return !any;
    }

    Size size() const { return size_; }

    // Mirrors heap_fill_tuple and fill_val, with zeros up to the next aligned address.
    void fill(char* data, const Datum* values) const {
        for (int i = 0; i < count_; i++) {
            const Field field = fields_[i];
            // Every aligned word starts with a field, since none is larger than a word.
            if (field.offset % MAXIMUM_ALIGNOF == 0)
                memset(data + field.offset, 0, MAXIMUM_ALIGNOF);
            store_att_byval(data + field.offset, values[i], field.length);
        }
    }

  private:
    struct Field {
        uint16 offset;
        int16 length;
    };

    int count_;
    Field* fields_ = nullptr;
    Size size_ = 0;
};

}  // namespace seqcache::pg
