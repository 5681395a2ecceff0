#include "advice/implied.h"

#include "eligibility/effects.h"
#include "pg/compat.h"
#include "pg/mutate.h"
#include "pg/visit.h"

namespace seqcache::advice {
namespace {

using eligibility::Cause;
using eligibility::Place;

bool is_constant(const Node* node) {
    if (IsA(node, RelabelType)) {
        node = reinterpret_cast<Node*>(reinterpret_cast<const RelabelType*>(node)->arg);
    }
    return IsA(node, Const);
}

// Leans on evaluate_function, which runs an immutable function of constants once, while planning.
// Here it is not run, and a null stands for its result.
Node* without_constant_calls(Node* node, void* /*context*/ = nullptr) {
    node = pg::mutate_children(node, without_constant_calls);
    if (node == nullptr || !IsA(node, FuncExpr)) return node;
    const auto* call = reinterpret_cast<FuncExpr*>(node);
    for (const Node* argument : pg::Each<Node>(call->args)) {
        if (!is_constant(argument)) return node;
    }
    // An argument that is left out may have a default that is no constant.
    if (call->funcresulttype == RECORDOID || func_volatile(call->funcid) != PROVOLATILE_IMMUTABLE ||
        list_length(call->args) != get_func_nargs(call->funcid)) {
        return node;
    }
    return reinterpret_cast<Node*>(makeNullConst(call->funcresulttype, -1, call->funccollid));
}

bool is_secured(Oid table) { return check_enable_rls(table, InvalidOid, true) == RLS_ENABLED; }

bool applies_to_user(ArrayType* roles) {
    const auto* first = reinterpret_cast<const Oid*>(ARR_DATA_PTR(roles));
    return std::any_of(first, first + ARR_DIMS(roles)[0], [](Oid role) {
        return role == ACL_ID_PUBLIC || has_privs_of_role(GetUserId(), role);
    });
}

// Gives the expressions of a policy that count, or null.
using Pick = const void* (*)(const RowSecurityPolicy& policy);

// Mirrors add_with_check_options.
const void* for_inserting(const RowSecurityPolicy& policy) {
    if (policy.polcmd != '*' && policy.polcmd != ACL_INSERT_CHR) return nullptr;
    return policy.with_check_qual != nullptr ? policy.with_check_qual : policy.qual;
}

const void* for_reading(const RowSecurityPolicy& policy) {
    return policy.polcmd == '*' || policy.polcmd == ACL_SELECT_CHR ? policy.qual : nullptr;
}

const void* for_anything(const RowSecurityPolicy& policy) {
    return lappend(lappend(NIL, policy.qual), policy.with_check_qual);
}

void add_policies(Relation table, Pick pick, pg::Vector<Implied>& policies) {
    // Reading the catalogs can rebuild the relcache entry, so its parts are copied first.
    struct Copy {
        Place place;
        Node* expression;
        ArrayType* roles;
    };
    pg::Vector<Copy> all;
    if (table->rd_rsdesc == nullptr) return;
    for (const auto* policy : pg::Each<RowSecurityPolicy>(table->rd_rsdesc->policies)) {
        all.push_back(
            {Place::named(Place::Kind::Policy, RelationGetRelid(table), policy->policy_name),
             static_cast<Node*>(copyObjectImpl(pick(*policy))),
             DatumGetArrayTypePCopy(PointerGetDatum(policy->roles))});
    }
    for (const Copy& policy : all) {
        if (applies_to_user(policy.roles)) {
            policies.push_back({policy.place, without_constant_calls(policy.expression)});
        }
    }
}

// Adds to a list of OIDs those tables whose policies apply to the current role.
void add_secured_tables(const List* range_table, List** tables) {
    for (const auto* entry : pg::Each<RangeTblEntry>(range_table)) {
        if (entry->rtekind == RTE_RELATION && is_secured(entry->relid)) {
            *tables = list_append_unique_oid(*tables, entry->relid);
        }
    }
}

bool add_tables_read(Node* node, void* tables) {
    if (node == nullptr) return false;
    if (!IsA(node, Query)) return pg::walk_children(node, add_tables_read, tables);
    auto* query = reinterpret_cast<Query*>(node);
    add_secured_tables(query->rtable, static_cast<List**>(tables));
    return pg::walk_children(query, add_tables_read, tables);
}

// Each policy is judged while its table is locked, so that nothing it names can be dropped.
// NOLINTNEXTLINE(misc-no-recursion): the stack's depth is checked
void check_policies(Relation table, Pick pick, List** seen, pg::Vector<Cause>& causes) {
    check_stack_depth();
    pg::Vector<Implied> policies;
    add_policies(table, pick, policies);
    int next = list_length(*seen);
    for (const Implied& policy : policies) {
        if (const std::optional<Cause> cause =
                unless_inlined(eligibility::check_for_any,
                               eligibility::effects_of(policy.expression), policy.place)) {
            causes.push_back(*cause);
        }
        add_tables_read(static_cast<Node*>(const_cast<void*>(policy.expression)),
                        static_cast<void*>(seen));
    }
    for (const int end = list_length(*seen); next < end; next++) {
        pg::with_relation(list_nth_oid(*seen, next), false,
                          [&](Relation read) { check_policies(read, for_reading, seen, causes); });
    }
}

}  // namespace

pg::Vector<Implied> defaults_of(Relation table) {
    pg::Vector<Implied> defaults;
    for (int number = 1; number <= RelationGetNumberOfAttributes(table); number++) {
        const auto* column = TupleDescAttr(RelationGetDescr(table), number - 1);
        // The server cannot find an identity's sequence while the table is being detached.
        if (column->attisdropped || column->attgenerated != 0 || column->attidentity != 0) continue;
        defaults.push_back({Place::column(Place::Kind::Default, RelationGetRelid(table), number),
                            without_constant_calls(build_column_default(table, number))});
    }
    return defaults;
}

pg::Vector<Cause> check_insert_policies(Relation table) {
    pg::Vector<Cause> causes;
    List* seen = NIL;
    if (is_secured(RelationGetRelid(table))) check_policies(table, for_inserting, &seen, causes);
    return causes;
}

pg::Vector<Implied> policies_in(const PlannedStmt* statement) {
    List* tables = NIL;
    add_secured_tables(statement->rtable, &tables);
    pg::Vector<Implied> policies;
    for (int i = 0; i < list_length(tables); i++) {
        pg::with_relation(list_nth_oid(tables, i), false,
                          [&](Relation table) { add_policies(table, for_anything, policies); });
    }
    return policies;
}

}  // namespace seqcache::advice
