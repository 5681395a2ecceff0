#include "advice/tracing.h"

#include "advice/calls.h"
#include "advice/implied.h"
#include "eligibility/survey.h"
#include "pg/catalog.h"
#include "pg/modify_table.h"

namespace seqcache::advice {
namespace {

using eligibility::Code;
using eligibility::Effects;
using eligibility::effects_of;
using eligibility::Place;

// A call from the text of an inlined function looks as if the statement's text had it.
bool is_same(Code one, Code other) {
    return one.function == other.function && one.object == other.object &&
           (one.route == other.route || (one.is_call() && other.is_call()));
}

bool runs(const Effects& effects, Code code) {
    return effects.runs_user_code() && is_same(effects.gravest(), code);
}

bool calls(const Implied& implied, Oid function) {
    return OidIsValid(
        find_call(implied.expression, [function](Oid other) { return other == function; }));
}

bool calls_sql(const Implied& implied) {
    return OidIsValid(
        find_call(implied.expression, [](Oid other) { return pg::function_facts(other).in_sql; }));
}

std::optional<Place> find_caller(const pg::Vector<Implied>& candidates, Oid function) {
    for (const Implied& candidate : candidates) {
        if (calls(candidate, function)) return candidate.place;
    }
    return std::nullopt;
}

Relation target_of(const ModifyTableState* node) {
    return node->rootResultRelInfo->ri_RelationDesc;
}

bool has_column(const Bitmapset* columns, int number) {
    return bms_is_member(number - FirstLowInvalidHeapAttributeNumber, columns);
}

// A column that gets values, and whose type runs the code.
std::optional<Place> find_column(const ModifyTableState* node, Code code) {
    Relation table = target_of(node);
    const bool inserts =
        node->operation == CMD_INSERT || (node->mt_merge_subcommands & MERGE_INSERT) != 0;
    const Bitmapset* updated = ExecGetUpdatedCols(node->rootResultRelInfo, node->ps.state);
    for (int number = 1; number <= RelationGetNumberOfAttributes(table); number++) {
        const Oid type = TupleDescAttr(RelationGetDescr(table), number - 1)->atttypid;
        if ((inserts || has_column(updated, number)) &&
            runs(eligibility::effects_of_type(type), code)) {
            return Place::column(Place::Kind::Column, RelationGetRelid(table), number);
        }
    }
    return std::nullopt;
}

// A column that an INSERT leaves out, and whose default runs the code as it was planned.
std::optional<Place> find_default(const ModifyTableState* node, Code code) {
    if (node->operation != CMD_INSERT) return std::nullopt;
    const Bitmapset* given = ExecGetInsertedCols(node->rootResultRelInfo, node->ps.state);
    for (const Implied& column : defaults_of(target_of(node))) {
        const auto number = static_cast<AttrNumber>(column.place.id);
        // A view can have a default of its own.
        if (has_column(given, number) || column.expression == nullptr) continue;
        if (runs(effects_of(get_tle_by_resno(outerPlan(node->ps.plan)->targetlist, number)), code))
            return column.place;
    }
    return std::nullopt;
}

// Of all that the policies check in a new row, as it was planned.
Effects effects_of_policies(const ModifyTableState* node) {
    List* checks = NIL;
    for (const List* options : pg::Each<List>(pg::plan_of(node)->withCheckOptionLists)) {
        for (const auto* option : pg::Each<WithCheckOption>(options)) {
            if (option->kind != WCO_VIEW_CHECK) checks = lappend(checks, option->qual);
        }
    }
    eligibility::Survey survey(node->ps.state->es_plannedstmt);
    survey.effects = effects_of(checks);
    // A subquery that runs only once has left a parameter in its place.
    const Bitmapset* parameters = pull_paramids(reinterpret_cast<Expr*>(checks));
    eligibility::Subplans wanted = 0;
    for (const auto* subplan : pg::Each<SubPlan>(node->ps.plan->initPlan)) {
        if (bms_overlap_list(parameters, subplan->setParam)) {
            wanted |= eligibility::subplan_bit(subplan->plan_id);
        }
    }
    survey.add_subplans(wanted);
    return survey.effects;
}

std::optional<Place> find_policy(const ModifyTableState* node, Code code) {
    if (!is_same(effects_of_policies(node).gravest(), code)) return std::nullopt;
    const pg::Vector<Implied> policies = policies_in(node->ps.state->es_plannedstmt);
    if (const std::optional<Place> place = find_caller(policies, code.function)) return place;
    // The server has joined the policies, so one can be named only if no other could be meant.
    if (code.is_call() && std::count_if(policies.begin(), policies.end(), calls_sql) == 1) {
        return std::find_if(policies.begin(), policies.end(), calls_sql)->place;
    }
    return Place{Place::Kind::SomePolicy, RelationGetRelid(target_of(node))};
}

std::optional<Place> find_in_plan(const ModifyTableState* node, Code code) {
    for (const auto find : {find_column, find_default, find_policy}) {
        if (const std::optional<Place> place = find(node, code)) return place;
    }
    return std::nullopt;
}

// For a call that came from the catalogs: through the keyword DEFAULT, or into a scan.
Place find_in_catalogs(const PlannedStmt* statement, const ModifyTableState* node, Oid function) {
    std::optional<Place> place;
    if (node != nullptr) place = find_caller(defaults_of(target_of(node)), function);
    if (!place) place = find_caller(policies_in(statement), function);
    return place.value_or(Place{Place::Kind::Indirect});
}

}  // namespace

eligibility::Cause traced(eligibility::Cause cause, const PlannedStmt* statement,
                          const ModifyTableState* node) {
    if (cause.place.kind != Place::Kind::Statement || !cause.code) return cause;
    if (const auto place = node != nullptr ? find_in_plan(node, cause.code) : std::nullopt) {
        cause.place = *place;
    } else if (cause.code.route == Code::Route::Call) {
        cause.place = find_in_catalogs(statement, node, cause.code.function);
    }
    return cause;
}

}  // namespace seqcache::advice
