#include "eligibility/table.h"

#include "eligibility/comparisons.h"
#include "eligibility/effects.h"
#include "fkey/backlog.h"
#include "pg/catalog.h"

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
    if (!table->rd_rel->relispartition) return effects;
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

// All that the table itself evaluates for a new row before its AFTER triggers fire.
Effects effects_of_table(Relation table) {
    // Reading the catalogs can rebuild the relcache entry, so its parts are copied first.
    TupleDesc columns = CreateTupleDescCopyConstr(RelationGetDescr(table));
    const TriggerDesc* triggers = CopyTriggerDesc(table->trigdesc);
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
    for (int i = 0; triggers != nullptr && i < triggers->numtriggers; i++) {
        const Trigger& trigger = triggers->triggers[i];
        if (TRIGGER_FOR_INSERT(trigger.tgtype) && TRIGGER_FOR_ROW(trigger.tgtype)) {
            effects.add(effects_of_text(trigger.tgqual));
        }
    }
    for (int i = 0; i < list_length(indexes); i++) {
        effects.add(effects_of_index(list_nth_oid(indexes, i)));
    }
    if (table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE) {
        effects.add(effects_of_partition_key(RelationGetRelid(table)));
    }
    return effects;
}

std::optional<Decline> check_table(Relation table) {
    const char kind = table->rd_rel->relkind;
    if (kind == RELKIND_FOREIGN_TABLE) return Decline::ForeignTable;
    const bool is_heap = kind == RELKIND_RELATION && table->rd_tableam == GetHeapamTableAmRoutine();
    if ((!is_heap && kind != RELKIND_PARTITIONED_TABLE) || IsSystemRelation(table)) {
        return Decline::TableKind;
    }
    if (table->trigdesc != nullptr && table->trigdesc->trig_insert_before_row) {
        return Decline::BeforeRowTrigger;
    }
    if (!effects_of_table(table).none()) return Decline::VolatileExpression;
    return std::nullopt;
}

TableFacts work_out_own_facts(Relation table) {
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "seqcache table facts", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    TableFacts facts{check_table(table)};
    const TriggerDesc* triggers = CopyTriggerDesc(table->trigdesc);
    facts.only_checks_keys = fkey::only_checks_keys(triggers);
    for (int i = 0; triggers != nullptr && i < triggers->numtriggers; i++) {
        const Trigger& trigger = triggers->triggers[i];
        facts.has_row_triggers |= TRIGGER_FOR_INSERT(trigger.tgtype) &&
                                  TRIGGER_FOR_ROW(trigger.tgtype) && !trigger.tgisinternal;
    }
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
    return facts;
}

// Adds the facts of a table and of its partitions, of which it may examine `allowance`.
void add_tree(Relation table, TableFacts& facts, double& allowance) {
    const TableFacts own = own_facts(table);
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
            add_tree(partition, facts, allowance);
            table_close(partition, NoLock);
        }
        UnlockRelationOid(oid, AccessShareLock);
    }
    list_free(partitions);
}

TableFacts examine_tree(Relation table, double& allowance) {
    TableFacts facts;
    add_tree(table, facts, allowance);
    if (!facts.decline && !effects_of_bounds(table).none()) {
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

pg::CatalogCache<KnownTarget> targets("seqcache targets");

// Stock code is about to build the same list of partitions, to route the rows.
KnownTarget unexamined(Relation table) {
    KnownTarget target;
    if (table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE) {
        target.rows_needed = rows_paying_for(RelationGetPartitionDesc(table, true)->nparts);
    }
    return target;
}

}  // namespace

TableFacts own_facts(Relation table) {
    static pg::CatalogCache<TableFacts> known("seqcache tables");
    return known.get(RelationGetRelid(table), [table] { return work_out_own_facts(table); });
}

TableFacts tree_facts(Relation table) {
    double allowance = PG_INT32_MAX;
    return examine_tree(table, allowance);
}

TableFacts target_facts(Relation table, double expected_rows) {
    const Oid oid = RelationGetRelid(table);
    const uint64 epoch = pg::catalog_epoch;
    KnownTarget target = targets.get(oid, [table] { return unexamined(table); });
    if (target.facts.decline != Decline::PartitionsUnchecked) return target.facts;

    const double rows = target.rows_counted + expected_rows;
    if (rows >= target.rows_needed) {
        const double allowed = kFreePartitions + rows / kRowsPerPartition;
        double left = allowed;
        target.facts = examine_tree(table, left);
        // Each try must pay for twice as much as the last, so that all together cost little more.
        target.rows_needed = target.rows_counted + rows_paying_for(2 * (allowed - left));
        targets.store(oid, target, epoch);
    }
    target.facts.rows_wanted = target.rows_needed - target.rows_counted;
    return target.facts;
}

void count_unbatched_rows(Relation table, uint64 rows) {
    if (std::optional<KnownTarget> target = targets.find(RelationGetRelid(table))) {
        target->rows_counted += static_cast<double>(rows);
        targets.store(RelationGetRelid(table), *target, pg::catalog_epoch);
    }
}

}  // namespace seqcache::eligibility
