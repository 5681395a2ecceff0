#include "eligibility/table.h"

#include "eligibility/comparisons.h"
#include "eligibility/effects.h"
#include "fkey/backlog.h"
#include "pg/catalog.h"
#include "pg/triggers.h"

namespace seqcache::eligibility {
namespace {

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
    effects.unknown |= !index_compares_in_c(index);
    return effects;
}

// From the catalog, because the server evaluates the constant parts of a key when it opens it.
Effects effects_of_partition_key(Oid table) {
    HeapTuple tuple = SearchSysCache1(PARTRELID, ObjectIdGetDatum(table));
    if (!HeapTupleIsValid(tuple)) return {};
    Effects effects =
        effects_of_columns(table, pg::row_of<Form_pg_partitioned_table>(tuple)->partattrs);
    effects.add(effects_of_stored(tuple, PARTRELID, Anum_pg_partitioned_table_partexprs));
    ReleaseSysCache(tuple);
    effects.unknown |= !partition_key_compares_in_c(table);
    return effects;
}

// For checking that a row belongs in a partition that a statement names.
Effects effects_of_bounds(Relation table) {
    Effects effects;
    const List* ancestors = get_partition_ancestors(RelationGetRelid(table));
    Oid top = RelationGetRelid(table);
    for (int i = 0; i < list_length(ancestors); i++) {
        top = list_nth_oid(ancestors, i);
        effects.add(effects_of_partition_key(top));
    }
    // The list ends at a table that is being detached, but its parent's key still applies.
    effects.unknown |= get_rel_relispartition(top);
    return effects;
}

bool fires_for_rows(const Trigger& trigger, Events events) {
    return TRIGGER_FOR_ROW(trigger.tgtype) && (trigger.tgtype & events) != 0 &&
           pg::is_enabled(trigger);
}

// Of its constraints, generated columns and indexes.
Effects effects_of_definition(Relation table) {
    // Reading the catalogs can rebuild the relcache entry, so its parts are copied first.
    TupleDesc columns = CreateTupleDescCopyConstr(RelationGetDescr(table));
    const List* indexes = RelationGetIndexList(table);

    Effects effects;
    if (const TupleConstr* constraints = columns->constr) {
        for (int i = 0; i < constraints->num_check; i++) {
            effects.add(effects_of_text(constraints->check[i].ccbin));
        }
        for (int i = 0; i < constraints->num_defval; i++) {
            const AttrDefault& stored = constraints->defval[i];
            if (TupleDescAttr(columns, stored.adnum - 1)->attgenerated != 0) {
                effects.add(effects_of_text(stored.adbin));
            }
        }
    }
    for (int i = 0; i < list_length(indexes); i++) {
        effects.add(effects_of_index(list_nth_oid(indexes, i)));
    }
    return effects;
}

// Leans on RI_FKey_fk_upd_check_required, which compares a key's old and new values in
// mid-statement.
bool compares_keys_with_user_code(Relation table, const Trigger& trigger) {
    return TRIGGER_FOR_UPDATE(trigger.tgtype) &&
           RI_FKey_trigger_type(trigger.tgfoid) == RI_TRIGGER_FK &&
           table->rd_rel->relkind == RELKIND_RELATION &&
           !fkey::child_key(trigger.tgconstraint).runs_no_user_code;
}

// Covers all that the table itself evaluates for a row before its AFTER triggers fire.
std::optional<Decline> check_table(Relation table, const TriggerDesc* triggers, Events events) {
    const char kind = table->rd_rel->relkind;
    if (kind == RELKIND_FOREIGN_TABLE) return Decline::ForeignTable;
    const bool is_heap = kind == RELKIND_RELATION && table->rd_tableam == GetHeapamTableAmRoutine();
    if ((!is_heap && kind != RELKIND_PARTITIONED_TABLE) || IsSystemRelation(table)) {
        return Decline::TableKind;
    }
    Effects others;
    for (const Trigger& trigger : pg::Triggers(triggers)) {
        if (!fires_for_rows(trigger, events)) continue;
        if (TRIGGER_FOR_BEFORE(trigger.tgtype)) return Decline::BeforeRowTrigger;
        others.add(effects_of_text(trigger.tgqual));
        others.unknown |= compares_keys_with_user_code(table, trigger);
    }
    if (kind == RELKIND_PARTITIONED_TABLE) {
        // Stock captures some routed rows as they were before their columns were generated.
        if (triggers != nullptr && triggers->trig_insert_new_table &&
            stores_generated_columns(table))
            return Decline::PartitionTriggers;
        others.add(effects_of_partition_key(RelationGetRelid(table)));
    }
    Effects own = events != TRIGGER_TYPE_DELETE ? effects_of_definition(table) : Effects{};
    const bool calls_sql = std::exchange(own.calls_sql, false);
    if (!others.none() || !own.none()) return Decline::VolatileExpression;
    return calls_sql ? std::optional(Decline::SqlFunction) : std::nullopt;
}

TableFacts work_out_own_facts(Relation table, Events events) {
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "seqcache table facts", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    const TriggerDesc* triggers = CopyTriggerDesc(table->trigdesc);
    TableFacts facts{check_table(table, triggers, events)};
    facts.only_checks_keys = fkey::only_checks_keys(triggers);
    for (const Trigger& trigger : pg::Triggers(triggers)) {
        facts.has_row_triggers |= fires_for_rows(trigger, events) && !trigger.tgisinternal;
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
    facts.has_row_triggers |= own.has_row_triggers;
    if (facts.decline || table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE) return;

    check_stack_depth();
    List* partitions = find_inheritance_children_extended(RelationGetRelid(table), false, NoLock,
                                                          nullptr, nullptr);
    allowance -= list_length(partitions);
    for (int i = 0; i < list_length(partitions) && !facts.decline; i++) {
        CHECK_FOR_INTERRUPTS();
        const Oid oid = list_nth_oid(partitions, i);
        if (allowance < 0 || !ConditionalLockRelationOid(oid, AccessShareLock)) {
            facts.decline = Decline::PartitionsUnchecked;
            break;
        }
        if (Relation partition = try_table_open(oid, NoLock)) {
            add_tree(partition, events, facts, allowance);
            table_close(partition, NoLock);
        }
        UnlockRelationOid(oid, AccessShareLock);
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
        if (facts.decline == Decline::SqlFunction) facts.decline = Decline::VolatileExpression;
    } else if (!bounds_run_no_user_code(table)) {
        facts.decline = Decline::VolatileExpression;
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
    TableFacts facts{Decline::PartitionsUnchecked};
    double rows_counted = 0;
    double rows_needed = 0;  // for the next try
};

pg::CatalogCache<KnownTarget, Question> targets("seqcache targets");

// Stock code is about to build the same list of partitions, to route the rows.
KnownTarget unexamined(Relation table) {
    KnownTarget target;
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

bool bounds_run_no_user_code(Relation table) {
    if (!table->rd_rel->relispartition) return true;
    static pg::CatalogCache<bool> known("seqcache partition bounds");
    return known.get(RelationGetRelid(table), [table] { return effects_of_bounds(table).none(); });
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
