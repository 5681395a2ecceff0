#include "reuse/reusable.h"

#include "eligibility/effects.h"
#include "pg/catalog.h"
#include "pg/compat.h"

namespace seqcache::reuse {
namespace {

Node* as_node(const void* expression) { return static_cast<Node*>(const_cast<void*>(expression)); }

bool is_restricted(Oid function, void* /*context*/) {
    const pg::FunctionFacts facts = pg::function_facts(function);
    HeapTuple row = pg::catalog_entry(PROCOID, function);
    const bool has_own_rights = !heap_attisnull(row, Anum_pg_proc_proacl, nullptr);
    ReleaseSysCache(row);
    return has_own_rights || !facts.built_in || !facts.compiled ||
           facts.volatility != PROVOLATILE_IMMUTABLE;
}

bool has_other_code(Node* node, void* context) {
    if (node == nullptr) return false;
    switch (nodeTag(node)) {
        case T_Var:
            return reinterpret_cast<Var*>(node)->varattno <= 0;
        case T_ArrayCoerceExpr:
        case T_ArrayExpr:
        case T_BoolExpr:
        case T_BooleanTest:
        case T_CaseExpr:
        case T_CaseTestExpr:
        case T_CoalesceExpr:
        case T_CoerceViaIO:
        case T_CollateExpr:
        case T_Const:
        case T_DistinctExpr:
        case T_FuncExpr:
        case T_List:
        case T_NullIfExpr:
        case T_NullTest:
        case T_OpExpr:
        case T_RelabelType:
        case T_ScalarArrayOpExpr:
            return check_functions_in_node(node, is_restricted, nullptr) ||
                   pg::walk_children(node, has_other_code, context);
        default:
            return true;
    }
}

bool is_integer(Oid type) { return type == INT2OID || type == INT4OID || type == INT8OID; }

// Whether the node's result depends on nothing but its arguments, for certain.
bool is_safe_to_compute(Node* node) {
    if (IsA(node, FuncExpr)) {
        const auto* call = reinterpret_cast<FuncExpr*>(node);
        return call->funcformat == COERCE_EXPLICIT_CAST || call->funcformat == COERCE_IMPLICIT_CAST;
    }
    if (IsA(node, OpExpr)) return is_integer(reinterpret_cast<OpExpr*>(node)->opresulttype);
    return !IsA(node, CoerceViaIO) && !IsA(node, ScalarArrayOpExpr) && !IsA(node, DistinctExpr) &&
           !IsA(node, NullIfExpr);
}

bool computes_doubtful_part(Node* node, void* context) {
    if (node == nullptr) return false;
    return (!is_safe_to_compute(node) && !contain_var_clause(node)) ||
           pg::walk_children(node, computes_doubtful_part, context);
}

int columns_in(const void* expression) {
    return list_length(pull_var_clause(as_node(expression), 0));
}

}  // namespace

bool is_self_contained(const void* expression) {
    return !has_other_code(as_node(expression), nullptr) &&
           eligibility::effects_of(expression).none();
}

bool is_always_planned_as(const void* stored, const void* planned) {
    return is_self_contained(stored) && is_self_contained(planned) &&
           columns_in(stored) == columns_in(planned) &&
           !computes_doubtful_part(as_node(stored), nullptr);
}

}  // namespace seqcache::reuse
