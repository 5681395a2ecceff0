#include "eligibility/copy.h"

#include "eligibility/causes.h"
#include "eligibility/triggers.h"
#include "pg/preload.h"
#include "settings/settings.h"

namespace seqcache::eligibility {
namespace {

std::optional<Cause> earlier_hook;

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

const Trigger* statement_trigger(Relation table) {
    return find_trigger(table->trigdesc, TRIGGER_TYPE_STATEMENT, TRIGGER_TYPE_BEFORE,
                        TRIGGER_TYPE_INSERT);
}

}  // namespace

void leave_copy_to_earlier_hook() {
    earlier_hook = pg::may_be_listed_first() ? causes::kLibraryOrder : causes::kEarlierLibrary;
}

std::optional<Cause> check_copy_session() {
    if (!is_on(settings.batch_copy)) return causes::kCopyOff;
    return earlier_hook;
}

std::optional<Cause> check_copy_target(Relation table, const TableFacts& facts) {
    if (facts.decline || table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE) return facts.decline;
    if (facts.no_routed_copy) return facts.no_routed_copy;
    // It could add a constraint to a domain. Only a plain table can be judged after its trigger.
    const Trigger* trigger = statement_trigger(table);
    if (trigger == nullptr) return std::nullopt;
    // Reading the catalogs can rebuild the list of triggers.
    const Cause cause = causes::kTriggerBeforeDomains.at(table, *trigger);
    return may_hold_domains(table) ? std::optional(cause) : std::nullopt;
}

std::optional<Cause> check_row_security(Relation table) {
    if (check_enable_rls(RelationGetRelid(table), InvalidOid, true) != RLS_ENABLED)
        return std::nullopt;
    return causes::kCopyRowSecurity.at(table);
}

bool has_statement_trigger(Relation table) { return statement_trigger(table) != nullptr; }

}  // namespace seqcache::eligibility
