// Finds where constraints and partitions end a column's ids before its type does, for repair.
// Only comparisons of the bare column with a constant are understood, and nothing is evaluated.
#include "health/bounds.h"
#include "pg/compat.h"
#include "pg/memory.h"

namespace seqcache::health {
namespace {

// Steps over the casts that the parser adds between integers, numeric and their domains.
const Node* without_widening(const Node* node) {
    for (;;) {
        if (IsA(node, RelabelType)) {
            node = reinterpret_cast<Node*>(reinterpret_cast<const RelabelType*>(node)->arg);
            continue;
        }
        if (!IsA(node, FuncExpr)) return node;
        const auto* call = reinterpret_cast<const FuncExpr*>(node);
        constexpr std::array<Oid, 6> kWidening = {F_INT4_INT2,    F_INT8_INT2,    F_INT8_INT4,
                                                  F_NUMERIC_INT2, F_NUMERIC_INT4, F_NUMERIC_INT8};
        if (std::count(kWidening.begin(), kWidening.end(), call->funcid) == 0) return node;
        node = static_cast<Node*>(linitial(call->args));
    }
}

std::optional<int64> constant_id(const Node* node) {
    if (!IsA(node, Const)) return std::nullopt;
    const auto* constant = reinterpret_cast<const Const*>(node);
    if (constant->constisnull || !bounds_of(constant->consttype, -1)) return std::nullopt;
    return id_of(constant->constvalue, getBaseType(constant->consttype));
}

bool is_column(const Node* node, AttrNumber column) {
    return IsA(node, CoerceToDomainValue) ||
           (IsA(node, Var) && reinterpret_cast<const Var*>(node)->varattno == column);
}

// Empty unless the comparison is understood.
std::optional<Bounds> allowed_by_comparison(const OpExpr* test, AttrNumber column) {
    if (test->opno >= FirstNormalObjectId || list_length(test->args) != 2) return std::nullopt;
    const Node* left = without_widening(static_cast<Node*>(linitial(test->args)));
    const Node* right = without_widening(static_cast<Node*>(lsecond(test->args)));
    Oid op = test->opno;
    if (is_column(right, column)) {
        std::swap(left, right);
        op = get_commutator(op);
    }
    const std::optional<int64> id = constant_id(right);
    const char* name = get_opname(op);
    if (!is_column(left, column) || !id || name == nullptr) return std::nullopt;
    if (strcmp(name, "<>") == 0) return Bounds{};
    if (strcmp(name, "<=") == 0) return Bounds{PG_INT64_MIN, *id};
    if (strcmp(name, ">=") == 0) return Bounds{*id, PG_INT64_MAX};
    if (strcmp(name, "<") == 0 && *id > PG_INT64_MIN) return Bounds{PG_INT64_MIN, *id - 1};
    if (strcmp(name, ">") == 0 && *id < PG_INT64_MAX) return Bounds{*id + 1, PG_INT64_MAX};
    return std::nullopt;
}

// Whether an expression uses the column and no other.
bool is_about(Node* expression, AttrNumber column) {
    struct Uses {
        AttrNumber column;
        bool found;

        static bool another(Node* node, void* context) {
            if (node == nullptr) return false;
            auto* uses = static_cast<Uses*>(context);
            if (!is_column(node, uses->column)) {
                return IsA(node, Var) || pg::walk_children(node, another, context);
            }
            uses->found = true;
            return false;
        }
    } uses{column, false};
    return !Uses::another(expression, &uses) && uses.found;
}

// Empty if the check restricts the column by itself, in a way that is not understood.
std::optional<Bounds> allowed_by_check(Node* check, AttrNumber column) {
    check_stack_depth();
    if (is_andclause(check)) {
        Bounds allowed;
        for (Node* part : pg::Each<Node>(castNode(BoolExpr, check)->args)) {
            const std::optional<Bounds> by_part = allowed_by_check(part, column);
            if (!by_part) return std::nullopt;
            allowed = allowed.within(*by_part);
        }
        return allowed;
    }
    if (!is_about(check, column) || IsA(check, NullTest)) return Bounds{};
    return is_opclause(check) ? allowed_by_comparison(castNode(OpExpr, check), column)
                              : std::nullopt;
}

Node* tree_argument(FunctionCallInfo fcinfo) {
    return static_cast<Node*>(stringToNode(TextDatumGetCString(PG_GETARG_DATUM(0))));
}

}  // namespace
}  // namespace seqcache::health

// The last id in one direction that a CHECK of a table or a domain allows in a column. Null if
// that cannot be told.
SEQCACHE_FUNCTION(seqcache_check_limit) {
    using namespace seqcache::health;
    const auto allowed = allowed_by_check(tree_argument(fcinfo), PG_GETARG_INT16(1));
    if (!allowed) PG_RETURN_NULL();
    PG_RETURN_INT64(allowed->end(PG_GETARG_BOOL(2)));
}

// The last id in one direction that a partition takes, if the key of its range begins with the
// column.
SEQCACHE_FUNCTION(seqcache_partition_limit) {
    using namespace seqcache::health;
    Node* tree = tree_argument(fcinfo);
    const bool ascending = PG_GETARG_BOOL(1);
    std::optional<int64> id;
    if (tree != nullptr && IsA(tree, PartitionBoundSpec)) {
        const PartitionBoundSpec* bound = castNode(PartitionBoundSpec, tree);
        const List* ends = ascending ? bound->upperdatums : bound->lowerdatums;
        const Node* end = ends != NIL ? linitial_node(PartitionRangeDatum, ends)->value : nullptr;
        if (end != nullptr) id = constant_id(end);
    }
    if (!id) PG_RETURN_INT64(Bounds{}.end(ascending));
    // A range leaves out its upper end.
    PG_RETURN_INT64(ascending && *id > PG_INT64_MIN ? *id - 1 : *id);
}
