#include "advice/implied.h"

#include "advice/calls.h"
#include "pg/visit.h"

namespace seqcache::advice {
namespace {

using eligibility::Place;

bool applies_to_user(ArrayType* roles) {
    const auto* first = reinterpret_cast<const Oid*>(ARR_DATA_PTR(roles));
    return std::any_of(first, first + ARR_DIMS(roles)[0], [](Oid role) {
        return role == ACL_ID_PUBLIC || has_privs_of_role(GetUserId(), role);
    });
}

// `pick` gives the expressions of a policy that count.
template <typename Pick>
pg::Vector<Implied> policies_of(Relation table, Pick pick) {
    const Oid oid = RelationGetRelid(table);
    // Reading the catalogs can rebuild the relcache entry, so its parts are copied first.
    pg::Vector<Implied> all;
    pg::Vector<ArrayType*> roles;
    if (table->rd_rsdesc == nullptr) return all;
    for (const auto* policy : pg::Each<RowSecurityPolicy>(table->rd_rsdesc->policies)) {
        all.push_back({Place::named(Place::Kind::Policy, oid, policy->policy_name),
                       copyObjectImpl(pick(*policy))});
        roles.push_back(DatumGetArrayTypePCopy(PointerGetDatum(policy->roles)));
    }
    pg::Vector<Implied> applying;
    for (int i = 0; i < all.size(); i++) {
        if (applies_to_user(roles[i])) applying.push_back(all[i]);
    }
    return applying;
}

std::optional<Place> find_caller(const pg::Vector<Implied>& candidates, Oid function) {
    for (const Implied& candidate : candidates) {
        if (find_call(candidate.expression, [function](Oid other) { return other == function; }))
            return candidate.place;
    }
    return std::nullopt;
}

std::optional<Place> find_policy(const PlannedStmt* statement, Oid function) {
    const auto both_expressions = [](const RowSecurityPolicy& policy) {
        return lappend(lappend(NIL, policy.qual), policy.with_check_qual);
    };
    std::optional<Place> place;
    for (const auto* entry : pg::Each<RangeTblEntry>(statement->rtable)) {
        if (entry->rtekind != RTE_RELATION ||
            check_enable_rls(entry->relid, InvalidOid, true) != RLS_ENABLED) {
            continue;
        }
        pg::with_relation(entry->relid, false, [&](Relation table) {
            place = find_caller(policies_of(table, both_expressions), function);
        });
        if (place) break;
    }
    return place;
}

}  // namespace

pg::Vector<Implied> defaults_of(Relation table) {
    pg::Vector<Implied> defaults;
    for (int number = 1; number <= RelationGetNumberOfAttributes(table); number++) {
        const auto* column = TupleDescAttr(RelationGetDescr(table), number - 1);
        // The server cannot find an identity's sequence while the table is being detached.
        if (column->attisdropped || column->attgenerated != 0 || column->attidentity != 0) continue;
        defaults.push_back({Place::column(Place::Kind::Default, RelationGetRelid(table), number),
                            build_column_default(table, number)});
    }
    return defaults;
}

// Mirrors add_with_check_options.
pg::Vector<Implied> insert_policies_of(Relation table) {
    if (check_enable_rls(RelationGetRelid(table), InvalidOid, true) != RLS_ENABLED) return {};
    return policies_of(table, [](const RowSecurityPolicy& policy) -> const Expr* {
        if (policy.polcmd != '*' && policy.polcmd != ACL_INSERT_CHR) return nullptr;
        return policy.with_check_qual != nullptr ? policy.with_check_qual : policy.qual;
    });
}

eligibility::Cause traced(eligibility::Cause cause, const PlannedStmt* statement, Relation target) {
    if (cause.place.kind != Place::Kind::Statement ||
        cause.code.route != eligibility::Code::Route::Call) {
        return cause;
    }
    std::optional<Place> place;
    if (target != nullptr) place = find_caller(defaults_of(target), cause.code.function);
    if (!place) place = find_policy(statement, cause.code.function);
    cause.place = place.value_or(Place{Place::Kind::Indirect});
    return cause;
}

}  // namespace seqcache::advice
