// What the catalogs say about a foreign key, and whether a probe can stand in for its query.
#pragma once

#include "pg/server.h"

namespace seqcache::fkey {

constexpr int kMostColumns = 8;

// A constraint's row in the catalog.
struct Definition {
    FormData_pg_constraint row;
    int count;  // 0 if the key has a PERIOD
    std::array<AttrNumber, INDEX_MAX_KEYS> child_columns;
    std::array<AttrNumber, INDEX_MAX_KEYS> parent_columns;
    std::array<Oid, INDEX_MAX_KEYS> operators;
};

Definition read_definition(Oid constraint);

// Why no probe can stand in for a key's query.
struct Obstacle {
    enum class Kind : uint8 {
        None,
        Period,
        TooManyColumns,
        OwnerRights,
        OtherIndex,
        // These are about one column.
        Collation,
        Cast,
        Container,  // an array, a row or a range
        Operator,
        OperatorRights,
    };

    Kind kind;
    uint8 column;  // a position in the constraint
};

// The referencing side, which needs no lock on the parent.
struct ChildKey {
    struct Column {
        AttrNumber number;
        int16 length;
        bool by_value;
        Oid type;  // with domains removed
    };

    Oid constraint;
    Oid root;  // the partitions of a child share this constraint, and one query
    Oid parent;
    bool has_partitioned_parent;
    bool match_full;
    bool runs_no_user_code;  // so stock's query need not be repeated for the same key
    int count;               // 0 if only stock can check this constraint
    Obstacle obstacle;       // why it is 0
    std::array<Column, kMostColumns> columns;
};

ChildKey child_key(Oid constraint);

using KeyValues = std::array<Datum, kMostColumns>;

enum class KeyState : uint8 {
    Complete,
    NeedsNoParent,
    ForStock,  // NULLs that MATCH FULL forbids, or a constraint that only stock can check
};

// Mirrors ri_NullCheck.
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
    bool is_partitioned;
    Obstacle obstacle;  // why it is invalid
    std::array<Column, kMostColumns> columns;
};

// The caller holds a lock on the parent, since REINDEX CONCURRENTLY changes the index.
ParentKey parent_key(const ChildKey& child, Relation parent);

// Whether this transaction may probe for the key.
bool may_probe(const ParentKey& key);

// Whether it is already known that it may not. This opens nothing.
bool is_left_to_stock(Oid constraint);

}  // namespace seqcache::fkey
