#include "eligibility/planned.h"

#include "eligibility/effects.h"
#include "pg/compat.h"

namespace seqcache::eligibility {
namespace {

// `planned` is null until the server has come to the list, whose gaps it never evaluates.
Effects effects_of_item(ExprState* const* planned, int item, const char* stored) {
    if (planned == nullptr) return effects_of(stringToNode(stored));
    return planned[item] != nullptr ? effects_of(planned[item]->expr) : Effects{};
}

// Whatever is left is a SQL function's call or comes from its body, and is counted as that.
std::optional<Cause> check_item(const Effects& effects, Place place) {
    std::optional<Cause> cause = unless_inlined(check_for_any, effects, place);
    if (cause) cause->decline = Decline::SqlFunction;
    return cause;
}

std::optional<Cause> check_constraints(const ResultRelInfo* table, Events events) {
    const Oid oid = RelationGetRelid(table->ri_RelationDesc);
    TupleDesc columns = CreateTupleDescCopyConstr(RelationGetDescr(table->ri_RelationDesc));
    const TupleConstr* constraints = columns->constr;
    if (constraints == nullptr) return std::nullopt;
    std::optional<Cause> cause;
    for (int i = 0; i < constraints->num_check && !cause; i++) {
        const ConstrCheck& stored = constraints->check[i];
        cause = check_item(effects_of_item(pg::planned_checks(table), i, stored.ccbin),
                           Place::named(Place::Kind::Check, oid, stored.ccname));
    }
    for (int i = 0; i < constraints->num_defval && !cause; i++) {
        const int column = constraints->defval[i].adnum - 1;
        if (TupleDescAttr(columns, column)->attgenerated == 0) continue;
        Effects effects;
        for (const CmdType command : {CMD_INSERT, CMD_UPDATE}) {
            if ((events & (command == CMD_INSERT ? kInserts : TRIGGER_TYPE_UPDATE)) == 0) continue;
            effects.add(effects_of_item(pg::planned_generation(table, command), column,
                                        constraints->defval[i].adbin));
        }
        cause = check_item(effects, Place::column(Place::Kind::GeneratedColumn, oid, column + 1));
    }
    return cause;
}

}  // namespace

std::optional<Cause> check_as_planned(const ResultRelInfo* table, Events events) {
    Relation rel = table->ri_RelationDesc;
    const std::optional<Cause> decline = own_facts(rel, events).decline;
    if (decline != Decline::SqlFunction) return decline;
    if (table->ri_IndexRelationDescs == nullptr && RelationGetIndexList(rel) != NIL) return decline;

    std::optional<Cause> cause = check_constraints(table, events);
    for (int i = 0; i < table->ri_NumIndices && !cause; i++) {
        Effects effects = effects_of(table->ri_IndexRelationInfo[i]->ii_Expressions);
        effects.add(effects_of(table->ri_IndexRelationInfo[i]->ii_Predicate));
        cause = check_item(effects, {Place::Kind::Index, RelationGetRelid(rel),
                                     RelationGetRelid(table->ri_IndexRelationDescs[i])});
    }
    return cause;
}

}  // namespace seqcache::eligibility
