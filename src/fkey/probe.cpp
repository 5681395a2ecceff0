#include "fkey/probe.h"

#include "counters/counters.h"
#include "fkey/partition.h"
#include "pg/compat.h"
#include "pg/memory.h"

namespace seqcache::fkey {

void (*prepare_index)(Relation index) = nullptr;

namespace {

// The planner's test: an index built over broken HOT chains is of no use to older snapshots.
bool may_be_read(Relation index) {
    return index->rd_index->indisvalid &&
           (!index->rd_index->indcheckxmin ||
            TransactionIdPrecedes(HeapTupleHeaderGetXmin(index->rd_indextuple->t_data),
                                  TransactionXmin));
}

bool is_partitioned(Relation table) { return table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE; }

}  // namespace

void Probe::open(const ChildKey& child) {
    parent_ = table_open(child.parent, RowShareLock);
    key_ = parent_key(child, parent_);
    // Stock then checks with two snapshots, to notice a detached partition.
    if (is_partitioned(parent_) && IsolationUsesXactSnapshot()) key_.index = InvalidOid;
    CommandCounterIncrement();
    snapshot_ = RegisterSnapshot(GetTransactionSnapshot());
}

bool Probe::scan_in(Oid table_oid, Oid index_oid, int columns) {
    if (scan_ != nullptr && RelationGetRelid(scan_->indexRelation) == index_oid) return true;
    end_scan();
    Relation table = table_open(table_oid, NoLock);
    Relation index = index_open(index_oid, RowShareLock);
    if (table->rd_tableam != GetHeapamTableAmRoutine() || RELATION_IS_OTHER_TEMP(table) ||
        !may_be_read(index)) {
        index_close(index, NoLock);
        table_close(table, NoLock);
        return false;
    }
    prepare_index(index);

    MemoryContext caller = MemoryContextSwitchTo(context_);
    conditions_ = pg::make_array<ScanKeyData>(columns);
    for (int i = 0; i < columns; i++) {
        ScanKeyEntryInitialize(&conditions_[i], 0, static_cast<AttrNumber>(i + 1),
                               BTEqualStrategyNumber, key_.columns[i].argument_type,
                               index->rd_indcollation[i], key_.columns[i].equals, 0);
    }
    row_ = table_slot_create(table, nullptr);
    scan_ = pg::begin_index_scan(table, index, snapshot_, columns);
    MemoryContextSwitchTo(caller);
    return true;
}

bool Probe::lock_parent(const ChildKey& child, const KeyValues& values) {
    // Under SERIALIZABLE the query's plan decides which predicate locks are taken.
    if (IsolationIsSerializable() || XactReadOnly) return false;
    if (!is_open()) open(child);
    if (!OidIsValid(key_.index)) return false;
    const std::optional<IndexedTable> place = is_partitioned(parent_)
                                                  ? find_partition(child, key_, values)
                                                  : IndexedTable{child.parent, key_.index};
    if (!place || !scan_in(place->table, place->index, child.count)) return false;

    for (int i = 0; i < child.count; i++) {
        conditions_[i].sk_argument = values[key_.columns[i].child_column];
    }
    // The scan allocates some of its state on first need.
    MemoryContext caller = MemoryContextSwitchTo(context_);
    index_rescan(scan_, conditions_, child.count, nullptr, 0);
    const bool found = index_getnext_slot(scan_, ForwardScanDirection, row_);
    MemoryContextSwitchTo(caller);
    if (!found) return false;

    // Stock does all waiting, and decides what its outcome means. Locking the newer versions of an
    // updated row waits whatever the policy.
    ItemPointerData address = row_->tts_tid;
    HeapTuple parent = ExecFetchSlotHeapTuple(row_, false, nullptr);
    if (!ItemPointerEquals(&address, &parent->t_data->t_ctid)) return false;
    TM_FailureData failure{};
    const TM_Result result = table_tuple_lock(
        scan_->heapRelation, &address, snapshot_, row_, GetCurrentCommandId(false),
        LockTupleKeyShare, LockWaitSkip, TUPLE_LOCK_FLAG_LOCK_UPDATE_IN_PROGRESS, &failure);
    if (result != TM_Ok || failure.traversed) return false;
    count(Counter::FkeyProbes);
    return true;
}

void Probe::end_scan() {
    if (scan_ == nullptr) return;
    Relation table = scan_->heapRelation;
    Relation index = scan_->indexRelation;
    ExecDropSingleTupleTableSlot(row_);
    index_endscan(scan_);
    scan_ = nullptr;
    pfree(conditions_);
    index_close(index, NoLock);
    table_close(table, NoLock);
}

void Probe::close() {
    if (!is_open()) return;
    end_scan();
    UnregisterSnapshot(snapshot_);
    table_close(parent_, NoLock);
    parent_ = nullptr;
}

}  // namespace seqcache::fkey
