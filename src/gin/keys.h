// The keys of a GIN index: how to get them from a row or a tuple, compare them and store them.
//
// Only a known comparison function will do. Under each of those, two keys are equal just if their
// bytes are, so keys can be grouped by a hash. And none of them fails for some keys but not for
// others, as that of rows does, so it does not matter which keys are compared, or when.
#pragma once

#include "btree/text.h"
#include "pg/gin.h"
#include "pg/memory.h"

namespace seqcache::gin {

struct Key {
    enum class Kind : uint8 {
        Inline,      // ordered by `lead`, and then by its bytes
        ByServer,    // ordered by the operator class's function
        Compressed,  // the same, and an equal key may have other bytes
    };

    Datum value;
    uint64 lead;   // an integer without its sign, or the first eight bytes
    uint32 size;   // of bytes(); 0 for a key that is passed by value
    uint8 header;  // what lies between the value's address and bytes()
    uint8 column;  // counted from 1
    GinNullCategory category;
    Kind kind;

    btree::Bytes bytes() const { return {DatumGetPointer(value) + header, size}; }
    Size stored_size() const { return Size{header} + size; }

    bool has_bytes_of(const Key& other) const {
        return lead == other.lead && size == other.size && column == other.column &&
               category == other.category && kind == other.kind &&
               (size <= sizeof(lead) || memcmp(bytes().data, other.bytes().data, size) == 0);
    }
};

// The first function that orders a column and is not known here. It is 0 if a column has none.
std::optional<Oid> unknown_comparison(Relation index);

// Whether a column's collation can make different strings equal.
bool has_loose_collation(Relation index);

class Keys {
  public:
    // For an index for which both functions above return nothing.
    explicit Keys(Relation index);

    GinState* state() { return &state_; }
    Relation index() const { return state_.index; }

    // Lists a row's keys, in any order and with repeats. They point into the current memory
    // context. Returns false at the first column that has a key which the server might compress or
    // refuse, or a vast number of keys.
    bool extract(const Datum* values, const bool* nulls, pg::Vector<Key>& keys);

    // Sorts a row's keys and drops the repeats.
    void sort(pg::Vector<Key>& keys);

    template <typename T, typename KeyOf>
    void sort_by_key(T* items, int count, KeyOf key_of_item);

    // The key points into the tuple.
    Key key_of(IndexTuple tuple) {
        if (likely(state_.oneCol && !IndexTupleHasNulls(tuple)))
            return make_key(1, read(reinterpret_cast<char*>(tuple + 1)));
        return key_of_any(tuple);
    }

    // Mirrors ginCompareAttEntries.
    int compare(const Key& a, const Key& b) {
        if (a.column != b.column) return a.column - b.column;
        if (a.category != b.category) return a.category - b.category;
        if (a.kind != Key::Kind::Inline || b.kind != Key::Kind::Inline)
            return ginCompareEntries(&state_, a.column, a.value, a.category, b.value, b.category);
        if (a.lead != b.lead) return a.lead < b.lead ? -1 : 1;
        return a.size == 0 && b.size == 0 ? 0 : btree::compare_bytes(a.bytes(), b.bytes());
    }

    // Adds a pending list's tuple for an extracted key to the end of `tuples`.
    void form_list_tuple(const Key& key, ItemPointerData row, pg::Vector<char>& tuples);

  private:
    struct Column {
        int16 length;
        bool by_value;
        bool is_packable;
        Key::Kind kind;
    };

    // The first column's value at an address.
    Datum read(const char* at) const {
        return fetch_att(at, columns_[0].by_value, columns_[0].length);
    }

    Key make_key(int number, Datum value) const;
    Key key_of_any(IndexTuple tuple);

    GinState state_;
    std::array<Column, INDEX_MAX_KEYS> columns_;
};

// A collation's order may contradict itself. The server's sort survives that, but std::sort can
// then leave the array.
template <typename T, typename KeyOf>
void Keys::sort_by_key(T* items, int count, KeyOf key_of_item) {
    auto order = [&](const T& a, const T& b) {
        CHECK_FOR_INTERRUPTS();
        return compare(key_of_item(a), key_of_item(b));
    };
    const auto is_inline = [&](const T& item) {
        return key_of_item(item).kind == Key::Kind::Inline;
    };
    if (std::all_of(items, items + count, is_inline)) {
        std::sort(items, items + count, [&](const T& a, const T& b) { return order(a, b) < 0; });
        return;
    }
    qsort_arg(
        items, count, sizeof(T),
        [](const void* a, const void* b, void* how) {
            return (*static_cast<decltype(order)*>(how))(*static_cast<const T*>(a),
                                                         *static_cast<const T*>(b));
        },
        &order);
}

inline Key Keys::make_key(int number, Datum value) const {
    const Column& column = columns_[number - 1];
    Key key{value, 0, 0, 0, static_cast<uint8>(number), GIN_CAT_NORM_KEY, column.kind};
    if (column.by_value) {
        // An operator class may leave anything in a narrow value's upper bits.
        const int64 integer = column.length == sizeof(int32)   ? DatumGetInt32(value)
                              : column.length == sizeof(int16) ? DatumGetInt16(value)
                                                               : DatumGetInt64(value);
        key.lead = static_cast<uint64>(integer) ^ (uint64{1} << 63);
        return key;
    }
    const char* address = DatumGetPointer(value);
    if (column.length > 0) {
        key.size = column.length;
    } else if (unlikely(VARATT_IS_COMPRESSED(address) || VARATT_IS_EXTERNAL(address))) {
        key.size = VARSIZE_ANY(address);
        key.kind = Key::Kind::Compressed;
    } else {
        key.size = VARSIZE_ANY_EXHDR(address);
        key.header = VARATT_IS_SHORT(address) ? VARHDRSZ_SHORT : VARHDRSZ;
    }
    const auto* bytes = reinterpret_cast<const uint8*>(address + key.header);
    if (key.size >= sizeof(key.lead)) {
        memcpy(&key.lead, bytes, sizeof(key.lead));
        key.lead = pg_ntoh64(key.lead);
    } else {
        for (uint32 i = 0; i < key.size; i++) key.lead |= uint64{bytes[i]} << (56 - 8 * i);
    }
    return key;
}

}  // namespace seqcache::gin
