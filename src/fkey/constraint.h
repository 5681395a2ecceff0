// What the catalogs say about a foreign key, and whether a probe can stand in for its query.
#pragma once

#include "pg/server.h"

namespace seqcache::fkey {

constexpr int kMostColumns = 8;

// The referencing side, which needs no lock on the parent.
struct ChildKey {
    struct Column {
        AttrNumber number;
        int16 length;
        bool by_value;
        Oid type;  // with domains removed
    };

    Oid constraint;
    Oid parent;
    bool match_full;
    int count;  // 0 if only stock can check this constraint
    std::array<Column, kMostColumns> columns;
};

ChildKey child_key(Oid constraint);

using KeyValues = std::array<Datum, kMostColumns>;

enum class KeyState : uint8 {
    Complete,
    NeedsNoParent,
    ForStock,  // NULLs that MATCH FULL forbids, or a constraint that only stock can check
};

inline KeyState read_key(const ChildKey& key, TupleTableSlot* row, KeyValues& values) {
    int nulls = 0;
    for (int i = 0; i < key.count; i++) {
        bool is_null = false;
        values[i] = slot_getattr(row, key.columns[i].number, &is_null);
        nulls += is_null ? 1 : 0;
    }
    if (nulls == 0) return key.count > 0 ? KeyState::Complete : KeyState::ForStock;
    return key.match_full && nulls < key.count ? KeyState::ForStock : KeyState::NeedsNoParent;
}

// The referenced side.
struct ParentKey {
    // One for each column of the index, in its order.
    struct Column {
        int child_column;  // a position in ChildKey::columns
        RegProcedure equals;
        Oid argument_type;
    };

    Oid index;  // invalid if no probe can stand in
    std::array<Column, kMostColumns> columns;
};

// The caller holds a lock on the parent, since REINDEX CONCURRENTLY changes the index.
ParentKey parent_key(const ChildKey& child, Relation parent);

}  // namespace seqcache::fkey
