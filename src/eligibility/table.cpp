#include "eligibility/table.h"

#include "eligibility/causes.h"
#include "eligibility/comparisons.h"
#include "eligibility/effects.h"
#include "eligibility/triggers.h"
#include "fkey/backlog.h"
#include "pg/catalog.h"
#include "pg/visit.h"

namespace seqcache::eligibility {
namespace {

using Kind = Place::Kind;

Effects effects_of_text(const char* expression) {
    return expression != nullptr ? effects_of(stringToNode(expression)) : Effects{};
}

// For comparing the values of a key's columns, in which 0 stands for an expression.
Effects effects_of_columns(Oid table, const int2vector& columns) {
    Effects effects;
    for (int i = 0; i < columns.dim1; i++) {
        if (columns.values[i] > 0)
            effects.add(effects_of_type(get_atttype(table, columns.values[i])));
    }
    return effects;
}

// From the catalog, because opening the index could mean waiting for a lock that stock never takes.
Effects effects_of_index(Oid index) {
    HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));
    if (!HeapTupleIsValid(tuple)) return {};
    const auto* row = pg::row_of<Form_pg_index>(tuple);
    Effects effects = effects_of_columns(row->indrelid, row->indkey);
    effects.add(effects_of_stored(tuple, INDEXRELID, Anum_pg_index_indexprs));
    effects.add(effects_of_stored(tuple, INDEXRELID, Anum_pg_index_indpred));
    ReleaseSysCache(tuple);
    effects.add(Code::through(Code::Route::Comparison, index, user_code_of_index(index).function));
    return effects;
}

// From the catalog, because the server evaluates the constant parts of a key when it opens it.
std::optional<Cause> check_partition_key(Oid table) {
    HeapTuple tuple = SearchSysCache1(PARTRELID, ObjectIdGetDatum(table));
    if (!HeapTupleIsValid(tuple)) return std::nullopt;
    Effects effects =
        effects_of_columns(table, pg::row_of<Form_pg_partitioned_table>(tuple)->partattrs);
    effects.add(effects_of_stored(tuple, PARTRELID, Anum_pg_partitioned_table_partexprs));
    ReleaseSysCache(tuple);
    effects.add(user_code_of_partition_key(table));
    return check_for_any(effects, {Kind::PartitionKey, table});
}

std::optional<Cause> work_out_bounds(Relation table) {
    const List* ancestors = get_partition_ancestors(RelationGetRelid(table));
    Oid top = RelationGetRelid(table);
    for (int i = 0; i < list_length(ancestors); i++) {
        top = list_nth_oid(ancestors, i);
        if (const std::optional<Cause> cause = check_partition_key(top)) return cause;
    }
    // The list ends at a table that is being detached, but its parent's key still applies.
    if (get_rel_relispartition(top)) return causes::kDetaching.at(Place::relation(top));
    return std::nullopt;
}

// For its constraints, generated columns and indexes.
std::optional<Cause> check_definition(Relation table) {
    // Reading the catalogs can rebuild the relcache entry, so its parts are copied first.
    TupleDesc columns = CreateTupleDescCopyConstr(RelationGetDescr(table));
    const List* indexes = RelationGetIndexList(table);
    const Oid oid = RelationGetRelid(table);

    std::optional<Cause> cause;
    const auto check = [&cause](const Effects& effects, Place place) {
        keep_graver(cause, unless_inlined(check_for_any, effects, place));
    };
    if (const TupleConstr* constraints = columns->constr) {
        for (int i = 0; i < constraints->num_check; i++) {
            const ConstrCheck& stored = constraints->check[i];
            check(effects_of_text(stored.ccbin), Place::named(Kind::Check, oid, stored.ccname));
        }
        for (int i = 0; i < constraints->num_defval; i++) {
            const AttrDefault& stored = constraints->defval[i];
            if (TupleDescAttr(columns, stored.adnum - 1)->attgenerated != 0) {
                check(effects_of_text(stored.adbin),
                      Place::column(Kind::GeneratedColumn, oid, stored.adnum));
            }
        }
    }
    for (int i = 0; i < list_length(indexes); i++) {
        const Oid index = list_nth_oid(indexes, i);
        check(effects_of_index(index), {Kind::Index, oid, index});
    }
    return cause;
}

// Leans on RI_FKey_fk_upd_check_required, which compares a key's old and new values in
// mid-statement.
bool compares_keys_with_user_code(Relation table, const Trigger& trigger) {
    return TRIGGER_FOR_UPDATE(trigger.tgtype) &&
           RI_FKey_trigger_type(trigger.tgfoid) == RI_TRIGGER_FK &&
           table->rd_rel->relkind == RELKIND_RELATION &&
           !fkey::child_key(trigger.tgconstraint).runs_no_user_code;
}

std::optional<Cause> check_kind(Relation table) {
    const char kind = table->rd_rel->relkind;
    if (kind == RELKIND_FOREIGN_TABLE) return causes::kForeignTarget.at(table);
    if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE) {
        return causes::kNotATable.at(table);
    }
    if ((kind == RELKIND_RELATION && table->rd_tableam != GetHeapamTableAmRoutine()) ||
        IsSystemRelation(table)) {
        return causes::kNotHeap.at(table);
    }
    return std::nullopt;
}

// Stock captures some routed rows as they were before their columns were generated.
std::optional<Cause> check_transition_tables(Relation table, const TriggerDesc* triggers) {
    if (!stores_generated_columns(table)) return std::nullopt;
    for (const Trigger& trigger : pg::Triggers(triggers)) {
        if (TRIGGER_FOR_INSERT(trigger.tgtype) && trigger.tgnewtable != nullptr) {
            return causes::kCapturesGenerated.at(table, trigger);
        }
    }
    return std::nullopt;
}

// For what the server evaluates when it queues an AFTER ROW trigger.
std::optional<Cause> check_queueing(Relation table, const Trigger& trigger) {
    const Oid oid = RelationGetRelid(table);
    if (compares_keys_with_user_code(table, trigger)) {
        return causes::kKeyComparison.at({Kind::ForeignKey, oid, trigger.tgconstraint});
    }
    if (trigger.tgqual == nullptr) return std::nullopt;
    return check_for_any(effects_of_text(trigger.tgqual),
                         Place::named(Kind::TriggerCondition, oid, trigger.tgname));
}

// Covers all that the table itself evaluates for a row before its AFTER triggers fire.
std::optional<Cause> check_table(Relation table, const TriggerDesc* triggers, Events events) {
    std::optional<Cause> cause = check_kind(table);
    if (cause) return cause;
    if (const Trigger* trigger =
            find_trigger(triggers, TRIGGER_TYPE_ROW, TRIGGER_TYPE_BEFORE, events)) {
        // No default can stand in for a trigger on UPDATE or DELETE, such as one for updated_at.
        const bool fires_on_insert = (trigger->tgtype & events & kInserts) != 0;
        return (fires_on_insert ? causes::kBeforeRowTrigger : causes::kBeforeChangeTrigger)
            .at(table, *trigger);
    }
    if (table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE) {
        cause = check_transition_tables(table, triggers);
        keep_graver(cause, check_partition_key(RelationGetRelid(table)));
    }
    for (const Trigger& trigger : pg::Triggers(triggers)) {
        if (fires_for_rows(trigger, events)) keep_graver(cause, check_queueing(table, trigger));
    }
    if (cause || events == TRIGGER_TYPE_DELETE) return cause;
    return check_definition(table);
}

TableFacts work_out_own_facts(Relation table, Events events) {
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "seqcache table facts", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    const TriggerDesc* triggers = CopyTriggerDesc(table->trigdesc);
    TableFacts facts{check_table(table, triggers, events)};
    facts.only_checks_keys = fkey::only_checks_keys(triggers);
    for (const Trigger& trigger : pg::Triggers(triggers)) {
        if (fires_for_rows(trigger, events) && !trigger.tgisinternal) {
            keep_graver(facts.no_routed_copy, causes::kTriggerInPartitions.at(table, trigger));
        }
    }
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
    return facts;
}

// Which triggers can fire depends on the session's role.
struct Question {
    Question(Relation table, Events events)
        : table(RelationGetRelid(table)), events(events), is_replica(pg::is_replica() ? 1 : 0) {}

    Oid table;
    Events events;
    int16 is_replica;
};

// Adds the facts of a table and of its partitions, of which it may examine `allowance`.
void add_tree(Relation table, Events events, TableFacts& facts, double& allowance) {
    const TableFacts own = own_facts(table, events);
    facts.decline = own.decline;
    facts.only_checks_keys &= own.only_checks_keys;
    keep_graver(facts.no_routed_copy, own.no_routed_copy);
    if (facts.decline || table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE) return;

    check_stack_depth();
    List* partitions = find_inheritance_children_extended(RelationGetRelid(table), false, NoLock,
                                                          nullptr, nullptr);
    allowance -= list_length(partitions);
    for (int i = 0; i < list_length(partitions) && !facts.decline; i++) {
        const Oid oid = list_nth_oid(partitions, i);
        const auto add = [&](Relation partition) { add_tree(partition, events, facts, allowance); };
        if (allowance < 0) {
            facts.decline = causes::kManyPartitions.at(table);
        } else if (!pg::with_relation(oid, false, add)) {
            facts.decline = causes::kLockedPartition.at(Place::relation(oid));
        }
    }
    list_free(partitions);
}

TableFacts examine_tree(Relation table, Events events, double& allowance) {
    TableFacts facts;
    add_tree(table, events, facts, allowance);
    // Each partition's expressions are planned at its first row, which a batch has long passed.
    const bool may_be_inlined =
        facts.decline == Decline::SqlFunction && table->rd_rel->relkind == RELKIND_RELATION;
    if (facts.decline && !may_be_inlined) {
        if (facts.decline == Decline::SqlFunction) {
            facts.decline = causes::kSqlInPartitions.at(facts.decline->place, facts.decline->code);
        }
    } else {
        keep_graver(facts.decline, check_bounds(table));
    }
    return facts;
}

// Examining a partition for the first time costs what batching saves on about this many rows.
constexpr double kRowsPerPartition = 100;
constexpr double kFreePartitions = 4;

double rows_paying_for(double partitions) {
    return (partitions - kFreePartitions) * kRowsPerPartition;
}

struct KnownTarget {
    TableFacts facts;
    double rows_counted = 0;
    double rows_needed = 0;  // for the next try
};

pg::CatalogCache<KnownTarget, Question> targets("seqcache targets");

// Stock code is about to build the same list of partitions, to route the rows.
KnownTarget unexamined(Relation table) {
    KnownTarget target{{causes::kManyPartitions.at(table)}};
    if (table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE) {
        target.rows_needed = rows_paying_for(RelationGetPartitionDesc(table, true)->nparts);
    }
    return target;
}

}  // namespace

TableFacts own_facts(Relation table, Events events) {
    static pg::CatalogCache<TableFacts, Question> known("seqcache tables");
    return known.get({table, events}, [=] { return work_out_own_facts(table, events); });
}

std::optional<Cause> check_bounds(Relation table) {
    if (!table->rd_rel->relispartition) return std::nullopt;
    static pg::CatalogCache<std::optional<Cause>> known("seqcache partition bounds");
    return known.get(RelationGetRelid(table), [table] { return work_out_bounds(table); });
}

TableFacts tree_facts(Relation table) {
    double allowance = PG_INT32_MAX;
    return examine_tree(table, kInserts, allowance);
}

TableFacts target_facts(Relation table, double expected_rows, Events events, Purpose purpose) {
    const Question question(table, events);
    const uint64 epoch = pg::catalog_epoch;
    KnownTarget target = targets.get(question, [table] { return unexamined(table); });
    if (target.facts.decline != Decline::PartitionsUnchecked) return target.facts;

    const double rows = target.rows_counted + expected_rows;
    if (rows >= target.rows_needed) {
        const double allowed = kFreePartitions + rows / kRowsPerPartition;
        double left = allowed;
        target.facts = examine_tree(table, events, left);
        // Each try must pay for twice as much as the last, so that all together cost little more.
        target.rows_needed = target.rows_counted + rows_paying_for(2 * (allowed - left));
        if (purpose == Purpose::Writing) targets.store(question, target, epoch);
    }
    target.facts.rows_wanted = target.rows_needed - target.rows_counted;
    return target.facts;
}

void count_unbatched_rows(Relation table, uint64 rows, Events events) {
    const Question question(table, events);
    if (std::optional<KnownTarget> target = targets.find(question)) {
        target->rows_counted += static_cast<double>(rows);
        targets.store(question, *target, pg::catalog_epoch);
    }
}

}  // namespace seqcache::eligibility
