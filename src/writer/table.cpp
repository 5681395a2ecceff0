#include "writer/table.h"

#include "fkey/backlog.h"
#include "pg/catalog.h"
#include "writer/effects.h"

namespace seqcache::writer {
namespace {

Effects effects_of_text(const char* expression) {
    return expression != nullptr ? effects_of(stringToNode(expression)) : Effects{};
}

// From the catalog, because opening the index could mean waiting for a lock that stock never takes.
Effects effects_of_index(Oid index) {
    Effects effects;
    HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));
    if (!HeapTupleIsValid(tuple)) return effects;
    effects.add(effects_of_stored(tuple, INDEXRELID, Anum_pg_index_indexprs));
    effects.add(effects_of_stored(tuple, INDEXRELID, Anum_pg_index_indpred));
    bool is_null = false;
    const auto* classes = reinterpret_cast<const oidvector*>(
        DatumGetPointer(SysCacheGetAttr(INDEXRELID, tuple, Anum_pg_index_indclass, &is_null)));
    for (int i = 0; i < classes->dim1; i++)
        effects.add(effects_of_operator_class(classes->values[i]));
    ReleaseSysCache(tuple);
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
        effects.add(effects_of(RelationGetPartitionKey(table)->partexprs));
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
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);

    const TriggerDesc* triggers = table->trigdesc;
    facts.only_checks_keys = fkey::only_checks_keys(triggers);
    for (int i = 0; triggers != nullptr && i < triggers->numtriggers; i++) {
        const Trigger& trigger = triggers->triggers[i];
        facts.has_row_triggers |= TRIGGER_FOR_INSERT(trigger.tgtype) &&
                                  TRIGGER_FOR_ROW(trigger.tgtype) && !trigger.tgisinternal;
    }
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
    const PartitionDescData* partitions = RelationGetPartitionDesc(table, false);
    allowance -= partitions->nparts;
    for (int i = 0; i < partitions->nparts && !facts.decline; i++) {
        const Oid oid = partitions->oids[i];
        if (allowance < 0 || !ConditionalLockRelationOid(oid, AccessShareLock)) {
            facts.decline = Decline::PartitionsUnchecked;
            return;
        }
        if (Relation partition = try_table_open(oid, NoLock)) {
            add_tree(partition, facts, allowance);
            table_close(partition, NoLock);
        }
        UnlockRelationOid(oid, AccessShareLock);
    }
}

}  // namespace

TableFacts own_facts(Relation table) {
    static pg::CatalogCache<TableFacts> known("seqcache tables");
    return known.get(RelationGetRelid(table), [table] { return work_out_own_facts(table); });
}

TableFacts target_facts(Relation table, double expected_rows) {
    // Examining a partition for the first time costs what batching saves on about this many rows.
    constexpr double kRowsPerPartition = 100;
    constexpr double kFreePartitions = 16;
    struct Known {
        TableFacts facts;
        double rows_declined;
    };
    static pg::CatalogCache<Known> known("seqcache targets");

    const Oid oid = RelationGetRelid(table);
    const std::optional<Known> before = known.find(oid);
    if (before && before->facts.decline != Decline::PartitionsUnchecked) return before->facts;

    const uint64 epoch = pg::catalog_epoch;
    Known now{{}, expected_rows + (before ? before->rows_declined : 0)};
    double allowance = kFreePartitions + now.rows_declined / kRowsPerPartition;
    add_tree(table, now.facts, allowance);
    if (!now.facts.decline && !effects_of(RelationGetPartitionQual(table)).none()) {
        now.facts.decline = Decline::VolatileExpression;
    }
    known.store(oid, now, epoch);
    return now.facts;
}

}  // namespace seqcache::writer
