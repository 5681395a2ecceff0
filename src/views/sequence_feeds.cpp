// What seqcache.sequences needs to know about a column: what it draws from, and what it can hold.
#include "pg/compat.h"
#include "sequence/functions.h"

namespace seqcache {
namespace {

Node* without_casts(Node* node) {
    for (;;) {
        if (IsA(node, RelabelType)) {
            node = reinterpret_cast<Node*>(castNode(RelabelType, node)->arg);
        } else if (IsA(node, CoerceToDomain)) {
            node = reinterpret_cast<Node*>(castNode(CoerceToDomain, node)->arg);
        } else if (IsA(node, CoerceViaIO)) {
            node = reinterpret_cast<Node*>(castNode(CoerceViaIO, node)->arg);
        } else if (IsA(node, FuncExpr) &&
                   (castNode(FuncExpr, node)->funcformat == COERCE_IMPLICIT_CAST ||
                    castNode(FuncExpr, node)->funcformat == COERCE_EXPLICIT_CAST)) {
            node = static_cast<Node*>(linitial(castNode(FuncExpr, node)->args));
        } else {
            return node;
        }
    }
}

// nextval('name'::text) follows the search path of whoever inserts. The table's schema and then
// public stand in for that path.
Oid relation_named(char* name, Oid table_schema) {
    List* parts = NIL;
    if (!SplitIdentifierString(name, '.', &parts) || parts == NIL) return InvalidOid;
    const auto* relation = static_cast<char*>(llast(parts));
    const char* schema = "public";
    if (list_length(parts) > 1) {
        schema = static_cast<char*>(list_nth(parts, list_length(parts) - 2));
    } else if (const Oid neighbour = get_relname_relid(relation, table_schema)) {
        return neighbour;
    }
    return get_relname_relid(relation, get_namespace_oid(schema, true));
}

// The sequence that a node names, if the node is a call of nextval on a constant.
Oid sequence_drawn(Node* node, Oid table_schema) {
    if (!IsA(node, FuncExpr) || !sequence::is_nextval(castNode(FuncExpr, node)->funcid)) {
        return InvalidOid;
    }
    Node* argument = without_casts(static_cast<Node*>(linitial(castNode(FuncExpr, node)->args)));
    if (!IsA(argument, Const) || castNode(Const, argument)->constisnull) return InvalidOid;
    const Const* name = castNode(Const, argument);
    if (name->consttype == REGCLASSOID) return DatumGetObjectId(name->constvalue);
    if (name->consttype != TEXTOID && name->consttype != VARCHAROID) return InvalidOid;
    return relation_named(TextDatumGetCString(name->constvalue), table_schema);
}

struct Search {
    Node* result;  // the node whose value the column stores
    Oid table_schema;
    ReturnSetInfo* found;
};

bool find_draws(Node* node, void* context) {
    if (node == nullptr) return false;
    const auto* search = static_cast<Search*>(context);
    if (const Oid sequence = sequence_drawn(node, search->table_schema)) {
        std::array<Datum, 2> values = {ObjectIdGetDatum(sequence),
                                       BoolGetDatum(node == search->result)};
        std::array<bool, 2> nulls{};
        tuplestore_putvalues(search->found->setResult, search->found->setDesc, values.data(),
                             nulls.data());
    }
    return pg::walk_children(node, find_draws, context);
}

int64 numeric_limit(int32 modifier, bool ascending) {
    constexpr int kDigitsOfBigint = 19;
    int digits = kDigitsOfBigint;
    if (modifier >= VARHDRSZ) {
        // The precision is in the upper half; the scale is a signed number in the lowest 11 bits.
        const int packed = modifier - VARHDRSZ;
        digits = (packed >> 16) - ((packed & 0x3ff) - (packed & 0x400));
    }
    if (digits >= kDigitsOfBigint) return ascending ? PG_INT64_MAX : PG_INT64_MIN;
    int64 nines = 0;
    for (int i = 0; i < digits; i++) nines = nines * 10 + 9;
    return ascending ? nines : -nines;
}

}  // namespace
}  // namespace seqcache

// The sequences that a default draws from, and for each whether its value is stored unchanged.
SEQCACHE_FUNCTION(seqcache_drawn_by) {
    InitMaterializedSRF(fcinfo, 0);
    auto* expression = static_cast<Node*>(stringToNode(TextDatumGetCString(PG_GETARG_DATUM(0))));
    if (expression == nullptr) return 0;
    seqcache::Search search{seqcache::without_casts(expression), PG_GETARG_OID(1),
                            reinterpret_cast<ReturnSetInfo*>(fcinfo->resultinfo)};
    seqcache::find_draws(expression, &search);
    return 0;
}

// The last id that a type can hold in one direction. Null unless it is an integer or numeric.
SEQCACHE_FUNCTION(seqcache_type_limit) {
    int32 modifier = PG_GETARG_INT32(1);
    const bool ascending = PG_GETARG_BOOL(2);
    if (get_typtype(PG_GETARG_OID(0)) == '\0') PG_RETURN_NULL();
    switch (getBaseTypeAndTypmod(PG_GETARG_OID(0), &modifier)) {
        case INT2OID:
            PG_RETURN_INT64(ascending ? PG_INT16_MAX : PG_INT16_MIN);
        case INT4OID:
            PG_RETURN_INT64(ascending ? PG_INT32_MAX : PG_INT32_MIN);
        case INT8OID:
            PG_RETURN_INT64(ascending ? PG_INT64_MAX : PG_INT64_MIN);
        case NUMERICOID:
            PG_RETURN_INT64(seqcache::numeric_limit(modifier, ascending));
        default:
            PG_RETURN_NULL();
    }
}
