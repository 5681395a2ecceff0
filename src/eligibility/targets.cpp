#include "eligibility/targets.h"

#include "eligibility/causes.h"
#include "eligibility/planned.h"
#include "pg/modify_table.h"
#include "pg/triggers.h"

namespace seqcache::eligibility {
namespace {

bool has_partitions(const ModifyTableState* node) {
    return node->rootResultRelInfo->ri_RelationDesc->rd_rel->relkind == RELKIND_PARTITIONED_TABLE;
}

// The server locks a partition, and fires its BEFORE ROW triggers, with no call to seqcache in
// between. So it must know its partitions already, and the node must hold a lock on each.
bool routes_only_to_own_tables(const ModifyTableState* node) {
    if (node->mt_partition_tuple_routing == nullptr) return false;
    const PartitionDescData* partitions = PartitionDirectoryLookup(
        node->ps.state->es_partition_directory, node->rootResultRelInfo->ri_RelationDesc);
    for (int i = 0; i < partitions->nparts; i++) {
        if (!partitions->is_leaf[i] ||
            ExecLookupResultRelByOid(const_cast<ModifyTableState*>(node), partitions->oids[i], true,
                                     false) == nullptr) {
            return false;
        }
    }
    return true;
}

// An AFTER trigger is only queued when the node ends, but its WHEN clause is evaluated then.
std::optional<Cause> check_statement_triggers(const ModifyTableState* node) {
    for (const Trigger& trigger : pg::Triggers(node->rootResultRelInfo->ri_TrigDesc)) {
        if (!TRIGGER_FOR_ROW(trigger.tgtype) && (trigger.tgtype & events_of(node)) != 0 &&
            pg::is_enabled(trigger) &&
            (TRIGGER_FOR_BEFORE(trigger.tgtype) ? node->fireBSTriggers
                                                : trigger.tgqual != nullptr)) {
            return causes::kTriggerOfOtherPart.at(node->rootResultRelInfo->ri_RelationDesc,
                                                  trigger);
        }
    }
    return std::nullopt;
}

}  // namespace

Events events_of(const ModifyTableState* node) {
    Events events = 0;
    const auto add = [&](int event, CmdType command, int merge_action) {
        if (node->operation == command || (node->mt_merge_subcommands & merge_action) != 0) {
            events |= event;
        }
    };
    add(TRIGGER_TYPE_INSERT, CMD_INSERT, MERGE_INSERT);
    add(TRIGGER_TYPE_UPDATE, CMD_UPDATE, MERGE_UPDATE);
    add(TRIGGER_TYPE_DELETE, CMD_DELETE, MERGE_DELETE);
    // Such an update moves a row by deleting and inserting it.
    if (node->operation != CMD_INSERT && pg::plan_of(node)->partColsUpdated) {
        events |= TRIGGER_TYPE_INSERT | TRIGGER_TYPE_DELETE;
    }
    if (pg::plan_of(node)->onConflictAction == ONCONFLICT_UPDATE) events |= TRIGGER_TYPE_UPDATE;
    return events;
}

pg::Vector<ResultRelInfo*> tables_of(const ModifyTableState* node) {
    pg::Vector<ResultRelInfo*> tables;
    tables.push_back(node->rootResultRelInfo);
    const List* numbers = pg::plan_of(node)->resultRelations;
    for (int i = 0; i < list_length(numbers); i++) {
        // One that was pruned at the start has no entry.
        ResultRelInfo* table = node->ps.state->es_result_relations[list_nth_int(numbers, i) - 1];
        if (table != nullptr && table != node->rootResultRelInfo) tables.push_back(table);
    }
    return tables;
}

std::optional<Cause> check_targets(const ModifyTableState* node) {
    const Events events = events_of(node);
    for (const ResultRelInfo* table : tables_of(node)) {
        CHECK_FOR_INTERRUPTS();
        if (const std::optional<Cause> decline = check_as_planned(table, events)) return decline;
        if (const std::optional<Cause> decline = check_bounds(table->ri_RelationDesc))
            return decline;
    }
    const bool routes = has_partitions(node) && (events & kInserts) != 0;
    if (routes && !routes_only_to_own_tables(node)) return Decline::RoutesRows;
    return std::nullopt;
}

std::optional<Cause> check_other_nodes(const ModifyTableState* node, PlanState* top) {
    std::optional<Cause> decline;
    pg::for_writing_nodes(top, [&](const ModifyTableState* other) {
        if (decline || other == node || other->mt_done) return;
        decline = check_statement_triggers(other);
        if (!decline) decline = check_targets(other);
    });
    return decline;
}

}  // namespace seqcache::eligibility
