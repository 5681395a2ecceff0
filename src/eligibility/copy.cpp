#include "eligibility/copy.h"

#include "eligibility/triggers.h"
#include "settings/settings.h"

namespace seqcache::eligibility {
namespace {

bool has_earlier_hook = false;

// A composite type can be given a field of any type.
bool may_hold_domain(Oid type) {
    if (type < FirstNormalObjectId) return false;
    switch (get_typtype(type)) {
        case TYPTYPE_DOMAIN:
        case TYPTYPE_COMPOSITE:
            return true;
        case TYPTYPE_RANGE:
            return may_hold_domain(get_range_subtype(type));
        case TYPTYPE_MULTIRANGE:
            return may_hold_domain(get_multirange_range(type));
        default:
            return may_hold_domain(get_element_type(type));
    }
}

bool may_hold_domains(Relation table) {
    for (int i = 0; i < RelationGetNumberOfAttributes(table); i++) {
        if (may_hold_domain(TupleDescAttr(RelationGetDescr(table), i)->atttypid)) return true;
    }
    return false;
}

}  // namespace

void leave_copy_to_earlier_hook() { has_earlier_hook = true; }

std::optional<Decline> check_copy_session() {
    if (!is_on(settings.batch_copy)) return Decline::SwitchedOff;
    if (has_earlier_hook) return Decline::EarlierHook;
    return std::nullopt;
}

std::optional<Decline> check_copy_target(Relation table, const TableFacts& facts) {
    if (facts.decline || table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE) return facts.decline;
    if (facts.has_row_triggers) return Decline::PartitionTriggers;
    // It could add a constraint to a domain. Only a plain table can be judged after its trigger.
    if (has_statement_trigger(table) && may_hold_domains(table)) return Decline::StatementTrigger;
    return std::nullopt;
}

bool has_statement_trigger(Relation table) {
    return has_trigger(table->trigdesc, TRIGGER_TYPE_STATEMENT, TRIGGER_TYPE_BEFORE,
                       TRIGGER_TYPE_INSERT);
}

}  // namespace seqcache::eligibility
