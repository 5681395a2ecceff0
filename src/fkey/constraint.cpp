#include "fkey/constraint.h"

#include "pg/catalog.h"
#include "pg/compat.h"

namespace seqcache::fkey {
namespace {

using Kind = Obstacle::Kind;

pg::CatalogCache<ParentKey> parent_keys("seqcache parent keys");

// An operator can move to another schema.
void watch_operators() {
    static bool watching = false;
    if (std::exchange(watching, true)) return;
    CacheRegisterSyscacheCallback(
        OPEROID, [](Datum, int, uint32) { pg::catalog_epoch++; }, 0);
}

template <typename Row>
Row copy_of_row(int cache, Oid object) {
    HeapTuple tuple = pg::catalog_entry(cache, object);
    const Row row = *pg::row_of<Row*>(tuple);
    ReleaseSysCache(tuple);
    return row;
}

// Mirrors get_ri_constraint_root, as far as the parent stays the same.
Oid root_of(FormData_pg_constraint row) {
    while (OidIsValid(row.conparentid)) {
        CHECK_FOR_INTERRUPTS();
        const auto above = copy_of_row<FormData_pg_constraint>(CONSTROID, row.conparentid);
        if (above.confrelid != row.confrelid) break;
        row = above;
    }
    return row.oid;
}

// Under any deterministic collation equal means the same bytes, so it does not matter which
// applies.
bool is_deterministic(Oid collation) {
    return !OidIsValid(collation) || get_collation_isdeterministic(collation);
}

// The query's parameter has the collation of the child column's type. A domain's own overrides the
// default one, and conflicts with any other.
bool leaves_collation(Oid child_type, Oid parent_collation) {
    const Oid own = get_typcollation(child_type);
    return !OidIsValid(own) || own == DEFAULT_COLLATION_OID || own == parent_collation ||
           (parent_collation == DEFAULT_COLLATION_OID && is_deterministic(own));
}

// Whether an operator takes a value as it is, and calls no other type's code for it.
bool takes_as_it_is(Oid operand, Oid type) {
    return (operand == ANYENUMOID || get_typtype(operand) == TYPTYPE_BASE) &&
           IsBinaryCoercible(type, operand);
}

bool runs_no_user_code(Oid equality, Oid child_type) {
    const auto row = copy_of_row<FormData_pg_operator>(OPEROID, equality);
    if (equality < FirstNormalObjectId && child_type < FirstNormalObjectId) {
        // A user can add a cast between two built-in types.
        Oid cast = InvalidOid;
        if (child_type != row.oprright) {
            find_coercion_pathway(row.oprright, child_type, COERCION_EXPLICIT, &cast);
        }
        return cast < FirstNormalObjectId;
    }
    return pg::function_facts(row.oprcode).compiled && takes_as_it_is(row.oprright, child_type);
}

ChildKey work_out_child_key(Oid constraint) {
    watch_operators();
    const Definition definition = read_definition(constraint);
    ChildKey key{};
    key.constraint = constraint;
    key.root = root_of(definition.row);
    key.parent = definition.row.confrelid;
    key.match_full = definition.row.confmatchtype == FKCONSTR_MATCH_FULL;
    key.has_partitioned_parent = get_rel_relkind(key.parent) == RELKIND_PARTITIONED_TABLE;
    if (definition.count == 0 || definition.count > kMostColumns) {
        key.obstacle.kind = definition.count == 0 ? Kind::Period : Kind::TooManyColumns;
        return key;
    }
    key.runs_no_user_code = true;
    for (int i = 0; i < definition.count; i++) {
        ChildKey::Column& column = key.columns[i];
        column.number = definition.child_columns[i];
        int32 modifier = 0;
        Oid collation = InvalidOid;
        get_atttypetypmodcoll(definition.row.conrelid, column.number, &column.type, &modifier,
                              &collation);
        if (!is_deterministic(collation)) key.obstacle = {Kind::Collation, static_cast<uint8>(i)};
        column.type = getBaseType(column.type);
        get_typlenbyval(column.type, &column.length, &column.by_value);
        key.runs_no_user_code &= runs_no_user_code(definition.operators[i], column.type);
    }
    if (key.obstacle.kind == Kind::None) key.count = definition.count;
    return key;
}

// Leans on ri_PerformCheck, which runs stock's query as the parent's owner, whom row-level security
// never restricts there. No rule rewrites a SELECT from a table.
bool owner_may_lock_rows(Relation parent) {
    constexpr AclMode kNeeded = ACL_SELECT | ACL_SELECT_FOR_UPDATE;
    const Oid owner = parent->rd_rel->relowner;
    return pg::may_use_schema(RelationGetNamespace(parent), owner) &&
           pg_class_aclmask(RelationGetRelid(parent), owner, kNeeded, ACLMASK_ALL) == kNeeded;
}

// Leans on generate_operator_clause: the query names the operator with its schema, and so the type
// of each operand that it must cast. It names no collation.
bool may_compare(Oid role, const FormData_pg_operator& equality, Oid parent_type, Oid child_type) {
    const auto may_pass = [role](Oid type, Oid operand) {
        return type == operand ||
               pg::may_use_schema(copy_of_row<FormData_pg_type>(TYPEOID, operand).typnamespace,
                                  role);
    };
    return pg::may_use_schema(equality.oprnamespace, role) &&
           may_pass(parent_type, equality.oprleft) && may_pass(child_type, equality.oprright) &&
           pg::may_execute(equality.oprcode, role);
}

// Then it is the same for any user, and at any time.
bool is_fixed_code(RegProcedure function) {
    if (!OidIsValid(function)) return false;
    const pg::FunctionFacts facts = pg::function_facts(function);
    return facts.compiled && facts.volatility == PROVOLATILE_IMMUTABLE;
}

// Whether a btree column of this class can be searched with the operator.
bool can_search(Oid operator_class, const FormData_pg_operator& equality) {
    const auto row = copy_of_row<FormData_pg_opclass>(CLAOID, operator_class);
    return row.opcmethod == BTREE_AM_OID && row.opcintype == equality.oprleft &&
           get_op_opfamily_strategy(equality.oid, row.opcfamily) == BTEqualStrategyNumber &&
           is_fixed_code(equality.oprcode) &&
           is_fixed_code(
               get_opfamily_proc(row.opcfamily, equality.oprleft, equality.oprright, BTORDER_PROC));
}

struct IndexColumn {
    AttrNumber number;
    Oid operator_class;
    Oid collation;
};

// Reads the catalog as data. Opening the index would take a lock that stock may not.
std::optional<std::array<IndexColumn, kMostColumns>> index_columns(Oid index, int count) {
    HeapTuple tuple = pg::catalog_entry(INDEXRELID, index);
    const auto oids = [tuple](AttrNumber attribute) {
        bool is_null = false;
        const Datum vector = SysCacheGetAttr(INDEXRELID, tuple, attribute, &is_null);
        return reinterpret_cast<const oidvector*>(DatumGetPointer(vector))->values;
    };
    const auto* row = pg::row_of<Form_pg_index>(tuple);
    const bool fits = row->indnkeyatts == count;
    std::array<IndexColumn, kMostColumns> columns{};
    for (int i = 0; fits && i < count; i++) {
        columns[i] = {row->indkey.values[i], oids(Anum_pg_index_indclass)[i],
                      oids(Anum_pg_index_indcollation)[i]};
    }
    ReleaseSysCache(tuple);
    return fits ? std::optional(columns) : std::nullopt;
}

// For the constraint's column at this position, and the index's column that it refers to.
Kind check_column(const Definition& definition, const ChildKey& child, int at, Relation parent,
                  const IndexColumn& column, const FormData_pg_operator& equality) {
    const FormData_pg_attribute attribute =
        *TupleDescAttr(RelationGetDescr(parent), column.number - 1);
    const Oid child_type = get_atttype(definition.row.conrelid, definition.child_columns[at]);
    if (!can_search(column.operator_class, equality)) return Kind::Operator;
    if (!takes_as_it_is(equality.oprleft, getBaseType(attribute.atttypid))) return Kind::Container;
    if (!takes_as_it_is(equality.oprright, child.columns[at].type)) return Kind::Cast;
    if (!is_deterministic(attribute.attcollation) || !is_deterministic(column.collation) ||
        !leaves_collation(child_type, attribute.attcollation)) {
        return Kind::Collation;
    }
    return may_compare(parent->rd_rel->relowner, equality, attribute.atttypid, child_type)
               ? Kind::None
               : Kind::OperatorRights;
}

// Fills in the key's index and columns, unless something is in the way.
Obstacle match_index(const ChildKey& child, Relation parent, ParentKey& key) {
    if (child.count == 0) return child.obstacle;
    if (!owner_may_lock_rows(parent)) return {Kind::OwnerRights, 0};

    const Definition definition = read_definition(child.constraint);
    const auto columns = index_columns(definition.row.conindid, child.count);
    if (!columns) return {Kind::OtherIndex, 0};
    const AttrNumber* numbers = definition.parent_columns.data();
    for (int i = 0; i < child.count; i++) {
        const IndexColumn& column = (*columns)[i];
        const auto at =
            static_cast<int>(std::find(numbers, numbers + child.count, column.number) - numbers);
        if (at == child.count) return {Kind::OtherIndex, 0};
        const auto equality = copy_of_row<FormData_pg_operator>(OPEROID, definition.operators[at]);
        const Kind kind = check_column(definition, child, at, parent, column, equality);
        if (kind != Kind::None) return {kind, static_cast<uint8>(at)};
        key.columns[i] = {at, equality.oprcode, equality.oprright};
    }
    key.index = definition.row.conindid;
    return {};
}

ParentKey work_out_parent_key(const ChildKey& child, Relation parent) {
    ParentKey key{};
    key.is_partitioned = parent->rd_rel->relkind == RELKIND_PARTITIONED_TABLE;
    key.obstacle = match_index(child, parent, key);
    return key;
}

}  // namespace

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

ChildKey child_key(Oid constraint) {
    static pg::CatalogCache<ChildKey> known("seqcache child keys");
    return known.get(constraint, [constraint] { return work_out_child_key(constraint); });
}

ParentKey parent_key(const ChildKey& child, Relation parent) {
    return parent_keys.get(child.constraint, [&] {
        return parent_keys.get(child.root, [&] { return work_out_parent_key(child, parent); });
    });
}

bool may_probe(const ParentKey& key) {
    // Stock then checks with two snapshots, to notice a detached partition.
    return OidIsValid(key.index) && !(key.is_partitioned && IsolationUsesXactSnapshot());
}

bool is_left_to_stock(Oid constraint) {
    // Under SERIALIZABLE the query's plan decides which predicate locks are taken.
    if (IsolationIsSerializable() || XactReadOnly) return true;
    const std::optional<ParentKey> key = parent_keys.find(constraint);
    return key && !may_probe(*key);
}

}  // namespace seqcache::fkey
