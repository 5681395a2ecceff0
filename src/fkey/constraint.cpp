#include "fkey/constraint.h"

#include "pg/catalog.h"
#include "pg/compat.h"

namespace seqcache::fkey {
namespace {

struct Definition {
    FormData_pg_constraint row;
    int count;
    std::array<AttrNumber, INDEX_MAX_KEYS> child_columns;
    std::array<AttrNumber, INDEX_MAX_KEYS> parent_columns;
    std::array<Oid, INDEX_MAX_KEYS> operators;
};

Definition read_definition(Oid constraint) {
    Definition definition{};
    HeapTuple tuple = pg::catalog_entry(CONSTROID, constraint);
    definition.row = *pg::row_of<Form_pg_constraint>(tuple);
    if (definition.row.contype == CONSTRAINT_FOREIGN && !pg::has_period(&definition.row)) {
        DeconstructFkConstraintRow(tuple, &definition.count, definition.child_columns.data(),
                                   definition.parent_columns.data(), definition.operators.data(),
                                   nullptr, nullptr, nullptr, nullptr);
    }
    ReleaseSysCache(tuple);
    return definition;
}

// Under any deterministic collation equal means the same bytes, so it does not matter which
// applies.
bool is_deterministic(Oid collation) {
    return !OidIsValid(collation) || get_collation_isdeterministic(collation);
}

ChildKey work_out_child_key(Oid constraint) {
    const Definition definition = read_definition(constraint);
    ChildKey key{constraint,
                 definition.row.confrelid,
                 definition.row.confmatchtype == FKCONSTR_MATCH_FULL,
                 0,
                 {}};
    if (definition.count > kMostColumns) return key;
    for (int i = 0; i < definition.count; i++) {
        ChildKey::Column& column = key.columns[i];
        column.number = definition.child_columns[i];
        int32 modifier = 0;
        Oid collation = InvalidOid;
        get_atttypetypmodcoll(definition.row.conrelid, column.number, &column.type, &modifier,
                              &collation);
        if (!is_deterministic(collation)) return key;
        column.type = getBaseType(column.type);
        get_typlenbyval(column.type, &column.length, &column.by_value);
    }
    key.count = definition.count;
    return key;
}

// Stock's query runs as the parent's owner, whom row-level security never restricts there.
bool owner_may_lock_rows(Relation parent) {
    constexpr AclMode kNeeded = ACL_SELECT | ACL_SELECT_FOR_UPDATE;
    const Oid owner = parent->rd_rel->relowner;
    return pg::may_use_schema(RelationGetNamespace(parent), owner) &&
           pg_class_aclmask(RelationGetRelid(parent), owner, kNeeded, ACLMASK_ALL) == kNeeded;
}

// Whether an index column can be searched with this operator and a value of this type as it is.
// The code that then runs must be C that calls no other type's, so that it is the same for any
// user.
std::optional<ParentKey::Column> match_column(Relation parent, Relation index, int position,
                                              Oid equality, Oid child_type) {
    const Oid family = index->rd_opfamily[position];
    Oid left = InvalidOid;
    Oid right = InvalidOid;
    op_input_types(equality, &left, &right);
    const RegProcedure equals = get_opcode(equality);
    const RegProcedure compares = get_opfamily_proc(family, left, right, BTORDER_PROC);
    const Oid parent_collation =
        TupleDescAttr(RelationGetDescr(parent), index->rd_index->indkey.values[position] - 1)
            ->attcollation;
    const bool matches =
        get_op_opfamily_strategy(equality, family) == BTEqualStrategyNumber &&
        left == index->rd_opcintype[position] && OidIsValid(compares) &&
        (right == ANYENUMOID || get_typtype(right) == TYPTYPE_BASE) &&
        IsBinaryCoercible(child_type, right) && pg::function_facts(equals).compiled &&
        pg::function_facts(compares).compiled &&
        pg::may_execute(equals, parent->rd_rel->relowner) && is_deterministic(parent_collation) &&
        is_deterministic(index->rd_indcollation[position]);
    if (!matches) return std::nullopt;
    return ParentKey::Column{0, equals, right};
}

ParentKey work_out_parent_key(const ChildKey& child, Relation parent) {
    const Definition definition = read_definition(child.constraint);
    ParentKey key{};
    if (!owner_may_lock_rows(parent)) return key;

    Relation index = index_open(definition.row.conindid, AccessShareLock);
    bool usable = index->rd_rel->relam == BTREE_AM_OID &&
                  IndexRelationGetNumberOfKeyAttributes(index) == child.count;
    const auto* columns = definition.parent_columns.data();
    for (int i = 0; usable && i < child.count; i++) {
        const auto at = static_cast<int>(
            std::find(columns, columns + child.count, index->rd_index->indkey.values[i]) - columns);
        const std::optional<ParentKey::Column> column =
            at < child.count
                ? match_column(parent, index, i, definition.operators[at], child.columns[at].type)
                : std::nullopt;
        usable = column.has_value();
        if (column) key.columns[i] = {at, column->equals, column->argument_type};
    }
    index_close(index, AccessShareLock);
    if (usable) key.index = definition.row.conindid;
    return key;
}

}  // namespace

ChildKey child_key(Oid constraint) {
    static pg::CatalogCache<ChildKey> known("seqcache child keys");
    return known.get(constraint, [constraint] { return work_out_child_key(constraint); });
}

ParentKey parent_key(const ChildKey& child, Relation parent) {
    static pg::CatalogCache<ParentKey> known("seqcache parent keys");
    return known.get(child.constraint, [&] { return work_out_parent_key(child, parent); });
}

}  // namespace seqcache::fkey
