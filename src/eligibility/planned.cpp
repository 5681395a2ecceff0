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

Effects effects_of_constraints(const ResultRelInfo* table, Events events) {
    Effects effects;
    TupleDesc columns = CreateTupleDescCopyConstr(RelationGetDescr(table->ri_RelationDesc));
    const TupleConstr* constraints = columns->constr;
    if (constraints == nullptr) return effects;
    for (int i = 0; i < constraints->num_check; i++) {
        effects.add(effects_of_item(pg::planned_checks(table), i, constraints->check[i].ccbin));
    }
    for (int i = 0; i < constraints->num_defval; i++) {
        const int column = constraints->defval[i].adnum - 1;
        if (TupleDescAttr(columns, column)->attgenerated == 0) continue;
        for (const CmdType command : {CMD_INSERT, CMD_UPDATE}) {
            if ((events & (command == CMD_INSERT ? kInserts : TRIGGER_TYPE_UPDATE)) == 0) continue;
            effects.add(effects_of_item(pg::planned_generation(table, command), column,
                                        constraints->defval[i].adbin));
        }
    }
    return effects;
}

}  // namespace

std::optional<Decline> check_as_planned(const ResultRelInfo* table, Events events) {
    Relation rel = table->ri_RelationDesc;
    const std::optional<Decline> decline = own_facts(rel, events).decline;
    if (decline != Decline::SqlFunction) return decline;
    if (table->ri_IndexRelationDescs == nullptr && RelationGetIndexList(rel) != NIL) return decline;

    Effects effects = effects_of_constraints(table, events);
    for (int i = 0; i < table->ri_NumIndices; i++) {
        effects.add(effects_of(table->ri_IndexRelationInfo[i]->ii_Expressions));
        effects.add(effects_of(table->ri_IndexRelationInfo[i]->ii_Predicate));
    }
    return effects.none() ? std::nullopt : decline;
}

}  // namespace seqcache::eligibility
