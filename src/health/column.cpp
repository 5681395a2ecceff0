#include "health/column.h"

#include "health/remote.h"
#include "pg/catalog.h"
#include "pg/reading.h"

namespace seqcache::health {
namespace {

Form_pg_attribute attribute_of(Relation table, AttrNumber column) {
    return TupleDescAttr(RelationGetDescr(table), column - 1);
}

AttrNumber column_named(Relation table, const char* name) {
    const AttrNumber column = get_attnum(RelationGetRelid(table), name);
    if (column <= 0) {
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("column \"%s\" of relation \"%s\" does not exist", name,
                       RelationGetRelationName(table)));
    }
    return column;
}

// Whether an index lists every row that the snapshot sees, in the column's natural order. This is
// decided before the index is opened, since that already calls into its operator classes.
bool can_search(Oid index, AttrNumber column, Oid type) {
    HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));
    if (!HeapTupleIsValid(tuple)) return false;
    const auto* row = pg::row_of<Form_pg_index>(tuple);
    bool is_null = false;
    const auto* classes = reinterpret_cast<oidvector*>(
        DatumGetPointer(SysCacheGetAttr(INDEXRELID, tuple, Anum_pg_index_indclass, &is_null)));
    const bool usable =
        row->indisvalid && row->indkey.values[0] == column &&
        heap_attisnull(tuple, Anum_pg_index_indpred, nullptr) &&
        (!row->indcheckxmin ||
         TransactionIdPrecedes(HeapTupleHeaderGetXmin(tuple->t_data), TransactionXmin)) &&
        std::all_of(classes->values, classes->values + classes->dim1,
                    [](Oid each) { return each < FirstNormalObjectId; }) &&
        classes->values[0] == GetDefaultOpClass(type, BTREE_AM_OID);
    ReleaseSysCache(tuple);
    return usable;
}

Relation open_index_on(Relation table, AttrNumber column, Oid type) {
    const List* indexes = RelationGetIndexList(table);
    for (int i = 0; i < list_length(indexes); i++) {
        CHECK_FOR_INTERRUPTS();
        const Oid index = list_nth_oid(indexes, i);
        // DROP INDEX CONCURRENTLY waits for the holders of the table's lock before it goes on.
        if (can_search(index, column, type)) return index_open(index, AccessShareLock);
    }
    return nullptr;
}

// The functions for >= and <= between a column and a key.
std::pair<RegProcedure, RegProcedure> comparisons_for(Oid type) {
    switch (type) {
        case INT2OID:
            return {F_INT28GE, F_INT28LE};
        case INT4OID:
            return {F_INT48GE, F_INT48LE};
        case INT8OID:
            return {F_INT8GE, F_INT8LE};
        default:
            return {F_NUMERIC_GE, F_NUMERIC_LE};
    }
}

void refuse(Relation table, const char* because) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("\"%s\" %s", RelationGetRelationName(table), because));
}

// As in a query, the rights on a partitioned table cover its partitions.
void check_rights(Relation table, AttrNumber column) {
    const Oid schema = RelationGetNamespace(table);
    if (!pg::may_use_schema(schema, GetUserId())) {
        aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_SCHEMA, get_namespace_name(schema));
    }
    pg::check_select_rights(table, column);
    if (check_enable_rls(RelationGetRelid(table), InvalidOid, true) == RLS_ENABLED) {
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("row-level security applies to \"%s\"", RelationGetRelationName(table)));
    }
}

// ALTER TABLE can write all rows anew, and an older snapshot then sees none of them. The snapshot
// here is older than the table's lock, for which it may have waited behind just such a command.
bool is_newer_than_snapshot(Relation table) {
    Relation classes = table_open(RelationRelationId, AccessShareLock);
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_class_oid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(RelationGetRelid(table)));
    SysScanDesc scan =
        systable_beginscan(classes, ClassOidIndexId, true, GetActiveSnapshot(), 1, &key);
    HeapTuple seen = systable_getnext(scan);
    const bool is_newer = HeapTupleIsValid(seen) && pg::row_of<Form_pg_class>(seen)->relfilenode !=
                                                        table->rd_rel->relfilenode;
    systable_endscan(scan);
    table_close(classes, AccessShareLock);
    return is_newer;
}

void check_stores_rows(Relation table, AttrNumber column) {
    if (table->rd_rel->relkind == RELKIND_FOREIGN_TABLE) {
        if (const char* obstacle = remote_obstacle(table, column)) refuse(table, obstacle);
    } else if (table->rd_rel->relkind != RELKIND_RELATION) {
        refuse(table, "is not a table");
    }
    if (RELATION_IS_OTHER_TEMP(table)) refuse(table, "belongs to another session");
    if (!RelationIsPermanent(table) && RecoveryInProgress()) {
        refuse(table, "is unlogged, and this server is in recovery");
    }
    const char generated = attribute_of(table, column)->attgenerated;
    if (generated != '\0' && generated != ATTRIBUTE_GENERATED_STORED) {
        refuse(table, "does not store that column");
    }
    if (is_newer_than_snapshot(table) && RelationGetNumberOfBlocks(table) > 0) {
        refuse(table, "has been rewritten meanwhile");
    }
}

// An inheritance child has keys and defaults of its own, so it is not part of its parent here.
void scan_tree(Relation table, const char* name, ScanVisitor& visitor) {
    check_stack_depth();
    if (table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE) {
        const AttrNumber column = column_named(table, name);
        check_stores_rows(table, column);
        IdScan scan(table, column);
        visitor.visit(scan);
        scan.close();
        return;
    }
    const List* partitions = find_inheritance_children(RelationGetRelid(table), NoLock);
    for (int i = 0; i < list_length(partitions); i++) {
        CHECK_FOR_INTERRUPTS();
        if (Relation partition = try_table_open(list_nth_oid(partitions, i), AccessShareLock)) {
            scan_tree(partition, name, visitor);
            table_close(partition, AccessShareLock);
        }
    }
}

}  // namespace

IdScan::IdScan(Relation table, AttrNumber column)
    : table_(table),
      column_(column),
      type_(getBaseType(attribute_of(table, column)->atttypid)),
      index_(open_index_on(table, column, type_)),
      row_(table_slot_create(table, nullptr)),
      key_memory_(AllocSetContextCreate(CurrentMemoryContext, "seqcache id scan keys",
                                        ALLOCSET_SMALL_SIZES)),
      row_memory_(AllocSetContextCreate(CurrentMemoryContext, "seqcache id scan row",
                                        ALLOCSET_SMALL_SIZES)) {
    if (is_ordered()) {
        index_scan_ = pg::begin_index_scan(table_, index_, GetActiveSnapshot(), 2);
    }
}

Datum IdScan::key_for(int64 id) const {
    if (type_ != NUMERICOID) return Int64GetDatum(id);
    MemoryContext outer = MemoryContextSwitchTo(key_memory_);
    const Datum key = NumericGetDatum(int64_to_numeric(id));
    MemoryContextSwitchTo(outer);
    return key;
}

void IdScan::start(int64 from, int64 to) {
    wanted_ = {std::min(from, to), std::max(from, to)};
    if (table_->rd_rel->relkind == RELKIND_FOREIGN_TABLE) {
        if (remote_scan_ != nullptr) end_remote_scan(remote_scan_);
        remote_scan_ =
            begin_remote_scan(table_, column_, key_for(wanted_.lowest), key_for(wanted_.highest));
        return;
    }
    if (!is_ordered()) {
        if (table_scan_ != nullptr) table_endscan(table_scan_);
        table_scan_ = table_beginscan(table_, GetActiveSnapshot(), 0, nullptr);
        return;
    }
    const bool index_descends = (index_->rd_indoption[0] & INDOPTION_DESC) != 0;
    direction_ = (from > to) == index_descends ? ForwardScanDirection : BackwardScanDirection;

    MemoryContextReset(key_memory_);
    const Oid key_type = type_ == NUMERICOID ? NUMERICOID : INT8OID;
    const auto [at_least, at_most] = comparisons_for(type_);
    std::array<ScanKeyData, 2> keys{};
    ScanKeyEntryInitialize(&keys[0], 0, 1, BTGreaterEqualStrategyNumber, key_type, InvalidOid,
                           at_least, key_for(wanted_.lowest));
    ScanKeyEntryInitialize(&keys[1], 0, 1, BTLessEqualStrategyNumber, key_type, InvalidOid, at_most,
                           key_for(wanted_.highest));
    index_rescan(index_scan_, keys.data(), keys.size(), nullptr, 0);
}

TupleTableSlot* IdScan::next_row() {
    if (remote_scan_ != nullptr) {
        TupleTableSlot* row = ExecProcNode(remote_scan_->planstate);
        return TupIsNull(row) ? nullptr : row;
    }
    const bool found = is_ordered()
                           ? index_getnext_slot(index_scan_, direction_, row_)
                           : table_scan_getnextslot(table_scan_, ForwardScanDirection, row_);
    return found ? row_ : nullptr;
}

std::optional<int64> IdScan::id_in(TupleTableSlot* row) const {
    bool is_null = false;
    const Datum value = slot_getattr(row, remote_scan_ != nullptr ? 1 : column_, &is_null);
    if (is_null) return std::nullopt;
    MemoryContextReset(row_memory_);
    MemoryContext outer = MemoryContextSwitchTo(row_memory_);
    const std::optional<int64> id = id_of(value, type_);
    MemoryContextSwitchTo(outer);
    return id;
}

std::optional<int64> IdScan::next() {
    while (TupleTableSlot* row = next_row()) {
        CHECK_FOR_INTERRUPTS();
        const std::optional<int64> id = id_in(row);
        if (id && *id >= wanted_.lowest && *id <= wanted_.highest) return id;
    }
    return std::nullopt;
}

void IdScan::close() {
    if (remote_scan_ != nullptr) end_remote_scan(remote_scan_);
    ExecDropSingleTupleTableSlot(row_);
    if (table_scan_ != nullptr) table_endscan(table_scan_);
    if (is_ordered()) {
        index_endscan(index_scan_);
        index_close(index_, AccessShareLock);
    }
    MemoryContextDelete(key_memory_);
    MemoryContextDelete(row_memory_);
}

Bounds scan_column(Column column, ScanVisitor& visitor) {
    Relation table = table_open(column.table, AccessShareLock);
    const AttrNumber number = column_named(table, column.name);
    check_rights(table, number);
    const auto* attribute = attribute_of(table, number);
    const std::optional<Bounds> bounds = bounds_of(attribute->atttypid, attribute->atttypmod);
    if (!bounds) {
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("column \"%s\" is not an integer or numeric", column.name));
    }
    scan_tree(table, column.name, visitor);
    table_close(table, AccessShareLock);
    return *bounds;
}

}  // namespace seqcache::health
