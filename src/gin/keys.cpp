#include "gin/keys.h"

#include "pg/collation.h"

namespace seqcache::gin {
namespace {

// Mirrors initGinState, as does the next.
Oid comparison_of(Relation index, int column) {
    const Oid own = index_getprocid(index, static_cast<AttrNumber>(column + 1), GIN_COMPARE_PROC);
    if (OidIsValid(own)) return own;
    const Oid type = TupleDescAttr(RelationGetDescr(index), column)->atttypid;
    return lookup_type_cache(type, TYPECACHE_CMP_PROC)->cmp_proc;
}

Oid collation_of(Relation index, int column) {
    const Oid own = index->rd_indcollation[column];
    return OidIsValid(own) ? own : DEFAULT_COLLATION_OID;
}

// The length of the type that a known function compares, else 0.
int length_compared_by(Oid function) {
    switch (function) {
        case F_BTINT2CMP:
            return sizeof(int16);
        case F_BTINT4CMP:
        case F_DATE_CMP:
        case F_ENUM_CMP:
            return sizeof(int32);
        case F_BTINT8CMP:
        case F_TIME_CMP:
        case F_TIMESTAMP_CMP:
        case F_TIMESTAMPTZ_CMP:
            return FLOAT8PASSBYVAL ? sizeof(int64) : 0;
        case F_UUID_CMP:
            return 16;
        case F_BTTEXTCMP:
        case F_BYTEACMP:
        case F_GIN_COMPARE_JSONB:
        case F_GIN_CMP_TSLEXEME:
            return -1;
        default:
            return 0;
    }
}

Key key_without_value(int column, GinNullCategory category) {
    return {0, 0, 0, 0, static_cast<uint8>(column), category, Key::Kind::Inline};
}

}  // namespace

std::optional<Oid> unknown_comparison(Relation index) {
    for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++) {
        const Oid function = comparison_of(index, i);
        const auto* stored = TupleDescAttr(RelationGetDescr(index), i);
        const int length = length_compared_by(function);
        if (length != stored->attlen || stored->attbyval != (length > 0 && length <= 8))
            return function;
    }
    return std::nullopt;
}

bool has_loose_collation(Relation index) {
    for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++) {
        const Oid collation = collation_of(index, i);
        if (collation != DEFAULT_COLLATION_OID && comparison_of(index, i) == F_BTTEXTCMP &&
            !get_collation_isdeterministic(collation)) {
            return true;
        }
    }
    return false;
}

Keys::Keys(Relation index) {
    initGinState(&state_, index);
    for (int i = 0; i < state_.origTupdesc->natts; i++) {
        const Oid function = state_.compareFn[i].fn_oid;
        const bool by_server =
            function == F_ENUM_CMP ||
            (function == F_BTTEXTCMP && !pg::orders_by_bytes(state_.supportCollation[i]));
        const auto* stored = TupleDescAttr(state_.origTupdesc, i);
        columns_[i] = {stored->attlen, stored->attbyval, stored->attstorage != TYPSTORAGE_PLAIN,
                       by_server ? Key::Kind::ByServer : Key::Kind::Inline};
    }
}

// Mirrors ginExtractEntries.
bool Keys::extract(const Datum* values, const bool* nulls, pg::Vector<Key>& keys) {
    // Leans on index_form_tuple_context, which compresses nothing up to this size.
    constexpr Size kWidestKey = TOAST_INDEX_TARGET;
    static_assert(2 * kWidestKey < GinMaxItemSize);
    constexpr int kMostKeys = 1 << 20;

    keys.clear();
    for (int column = 1; column <= state_.origTupdesc->natts; column++) {
        if (nulls[column - 1]) {
            keys.push_back(key_without_value(column, GIN_CAT_NULL_ITEM));
            continue;
        }
        int32 count = 0;
        bool* null_keys = nullptr;
        const auto* found = reinterpret_cast<Datum*>(DatumGetPointer(FunctionCall3Coll(
            &state_.extractValueFn[column - 1], state_.supportCollation[column - 1],
            values[column - 1], PointerGetDatum(&count), PointerGetDatum(&null_keys))));
        if (found == nullptr || count <= 0) {
            keys.push_back(key_without_value(column, GIN_CAT_EMPTY_ITEM));
            continue;
        }
        if (count > kMostKeys - keys.size()) return false;
        keys.resize(keys.size() + count);
        Key* key = keys.end() - count;
        for (int i = 0; i < count; i++, key++) {
            *key = null_keys != nullptr && null_keys[i]
                       ? key_without_value(column, GIN_CAT_NULL_KEY)
                       : make_key(column, found[i]);
            if (key->stored_size() > kWidestKey || key->kind == Key::Kind::Compressed) return false;
        }
    }
    return true;
}

void Keys::sort(pg::Vector<Key>& keys) {
    const auto is_disorder = [this](const Key& a, const Key& b) { return compare(a, b) >= 0; };
    // Trigrams and lexemes usually come sorted.
    if (std::adjacent_find(keys.begin(), keys.end(), is_disorder) == keys.end()) return;
    sort_by_key(keys.begin(), keys.size(), [](const Key& key) -> const Key& { return key; });
    const Key* end = std::unique(keys.begin(), keys.end(),
                                 [](const Key& a, const Key& b) { return a.has_bytes_of(b); });
    keys.resize(static_cast<int>(end - keys.begin()));
}

Key Keys::key_of_any(IndexTuple tuple) {
    GinNullCategory category = GIN_CAT_NORM_KEY;
    const Datum value = gintuple_get_key(&state_, tuple, &category);
    const int column = gintuple_get_attrnum(&state_, tuple);
    return category == GIN_CAT_NORM_KEY ? make_key(column, value)
                                        : key_without_value(column, category);
}

// Mirrors GinFormTuple and fill_val, for one column that is not null.
void Keys::form_list_tuple(const Key& key, ItemPointerData row, pg::Vector<char>& tuples) {
    const auto by_server = [&] {
        IndexTuple tuple =
            GinFormTuple(&state_, key.column, key.value, key.category, nullptr, 0, 0, true);
        tuple->t_tid = row;
        return tuple;
    };
    const auto make_room = [&](Size size) {
        tuples.resize(tuples.size() + static_cast<int>(size));
        return tuples.end() - size;
    };
    if (unlikely(!state_.oneCol || key.category != GIN_CAT_NORM_KEY)) {
        IndexTuple tuple = by_server();
        memcpy(make_room(IndexTupleSize(tuple)), tuple, IndexTupleSize(tuple));
        pfree(tuple);
        return;
    }
    const Column& column = columns_[0];
    const bool packs = key.header == VARHDRSZ && column.is_packable &&
                       key.size + VARHDRSZ_SHORT <= VARATT_SHORT_MAX;
    const Size width = column.by_value ? column.length
                       : packs         ? key.size + VARHDRSZ_SHORT
                                       : key.stored_size();
    const Size size = MAXALIGN(sizeof(IndexTupleData) + width);
    char* start = make_room(size);
    memset(start + size - MAXIMUM_ALIGNOF, 0, MAXIMUM_ALIGNOF);
    *reinterpret_cast<IndexTuple>(start) = {
        row, static_cast<uint16>(size | (column.length < 0 ? INDEX_VAR_MASK : 0))};
    char* data = start + sizeof(IndexTupleData);
    if (column.by_value) {
        store_att_byval(data, key.value, column.length);
    } else if (packs) {
        SET_VARSIZE_SHORT(data, width);
        pg::copy_bytes(data + VARHDRSZ_SHORT, key.bytes().data, key.size);
    } else {
        pg::copy_bytes(data, DatumGetPointer(key.value), width);
    }
    Assert(memcmp(start, by_server(), size) == 0);
}

}  // namespace seqcache::gin
