// Forms the data of a heap tuple from columns of any kind, in one pass over them.
//
// Mirrors heap_fill_tuple and fill_val, for values that are held in line. Instead of clearing the
// tuple first, it writes a word of zeros before each step to an aligned address.
#pragma once

#include "pg/memory.h"

namespace seqcache::pg {

class MixedLayout {
  public:
    explicit MixedLayout(TupleDesc columns) : count_(columns->natts) {
        fields_ = make_array<Field>(count_);
        for (int i = 0; i < count_; i++) {
            const auto* column = TupleDescAttr(columns, i);
            const int padding = static_cast<int>(att_align_nominal(1, column->attalign)) - 1;
            const Kind kind = column->attbyval                         ? Kind::ByValue
                              : column->attlen > 0                     ? Kind::Fixed
                              : column->attstorage == TYPSTORAGE_PLAIN ? Kind::Plain
                                                                       : Kind::Packable;
            fields_[i] = {kind, static_cast<uint8>(padding), column->attlen};
            fixed_room_ += padding + std::max<int>(column->attlen, 0);
            if (column->attlen == -1) varying_.push_back(i);
            if (column->attlen < -1) is_possible_ = false;
        }
    }

    // How many bytes fill() may write, or 0 if the row is left to the server.
    Size room_for(const Datum* values, const bool* nulls) const {
        constexpr Size kMostRoom = Size{1024} * 1024;
        Size room = fixed_room_;
        for (const int i : varying_) {
            if (nulls[i]) continue;
            const char* value = DatumGetPointer(values[i]);
            if (unlikely(VARATT_IS_EXTERNAL(value))) return 0;
            room += VARATT_IS_SHORT(value) ? VARSIZE_SHORT(value) : VARSIZE(value);
        }
        return is_possible_ && room <= kMostRoom ? room : 0;
    }

    // Writes the values from the aligned address `data` on, and returns where they end. The header
    // must be zeros, and have room for a bitmap if there are NULLs.
    char* fill(HeapTupleHeader header, char* data, const Datum* values, const bool* nulls,
               bool has_nulls) const {
        uint16 flags = has_nulls ? HEAP_HASNULL : 0;
        if (has_nulls) fill_bitmap(header->t_bits, nulls);
        const Field* fields = fields_;
        for (int i = 0, count = count_; i < count; i++) {
            if (nulls[i]) continue;
            const Field field = fields[i];
            if (field.kind == Kind::ByValue) {
                data = align(data, field);
                store_word(data, values[i], field.length);
                data += field.length;
                continue;
            }
            const char* value = DatumGetPointer(values[i]);
            if (field.kind == Kind::Fixed) {
                data = append(align(data, field), value, field.length);
                continue;
            }
            flags |= HEAP_HASVARWIDTH;
            if (field.kind == Kind::Packable && VARATT_CAN_MAKE_SHORT(value)) {
                const Size size = VARATT_CONVERTED_SHORT_SIZE(value);
                SET_VARSIZE_SHORT(data, size);
                data = append(data + VARHDRSZ_SHORT, value + VARHDRSZ, size - VARHDRSZ_SHORT);
            } else if (VARATT_IS_SHORT(value)) {
                data = append(data, value, VARSIZE_SHORT(value));
            } else {
                data = append(align(data, field), value, VARSIZE(value));
            }
        }
        header->t_infomask = flags;
        return data;
    }

  private:
    enum class Kind : uint8 { ByValue, Fixed, Packable, Plain };

    struct Field {
        Kind kind;
        uint8 padding;  // the most that its alignment can take
        int16 length;
    };

    static char* align(char* data, Field field) {
        memset(data, 0, MAXIMUM_ALIGNOF);
        return data + (-reinterpret_cast<uintptr_t>(data) & field.padding);
    }

    // The next field overwrites whatever follows the value's own bytes.
    static void store_word(char* data, Datum value, [[maybe_unused]] int length) {
#ifdef WORDS_BIGENDIAN
        value <<= BITS_PER_BYTE * (sizeof(value) - length);
#endif
        memcpy(data, &value, sizeof(value));
    }

    static char* append(char* data, const char* value, Size size) {
        copy_bytes(data, value, size);
        return data + size;
    }

    void fill_bitmap(bits8* bitmap, const bool* nulls) const {
        for (int first = 0; first < count_; first += BITS_PER_BYTE) {
            unsigned bits = 0;
            for (int i = std::min(first + BITS_PER_BYTE, count_) - 1; i >= first; i--) {
                bits = bits << 1 | static_cast<unsigned>(!nulls[i]);
            }
            *bitmap++ = static_cast<bits8>(bits);
        }
    }

    int count_;
    Field* fields_;
    Vector<int> varying_;
    Size fixed_room_ = sizeof(Datum);  // a word may be written at the very end
    bool is_possible_ = true;          // false with a column of C strings
};

}  // namespace seqcache::pg
