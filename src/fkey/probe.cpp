#include "fkey/probe.h"

#include "btree/wrapper.h"
#include "counters/counters.h"
#include "fkey/plan_locks.h"
#include "pg/compat.h"
#include "pg/idle_scan.h"
#include "pg/memory.h"
#include "pg/row_access.h"

namespace seqcache::fkey {

namespace {

// An index built over broken HOT chains is of no use to older snapshots. Mirrors the test in
// get_relation_info.
bool may_be_read(Relation index) {
    return index->rd_index->indisvalid &&
           (!index->rd_index->indcheckxmin ||
            TransactionIdPrecedes(HeapTupleHeaderGetXmin(index->rd_indextuple->t_data),
                                  TransactionXmin));
}

}  // namespace

void Probe::open(const ChildKey& child) {
    parent_ = table_open(child.parent, RowShareLock);
    if (std::exchange(epoch_, pg::catalog_epoch) != pg::catalog_epoch) has_all_locks_ = false;
    key_ = parent_key(child, parent_);
    CommandCounterIncrement();
    snapshot_ = RegisterSnapshot(GetTransactionSnapshot());
}

std::optional<IndexedTable> Probe::locate(const ChildKey& child, const KeyValues& values,
                                          Clearance& clearance) {
    if (!key_.is_partitioned) return IndexedTable{child.parent, key_.index};
    if (!clearance.request_plan()) return std::nullopt;
    if (!has_all_locks_) has_all_locks_ = lock_as_planned(child, parent_, values);
    const std::optional<IndexedTable> place = find_partition(child, key_, values);
    // Rights may have changed during a wait for a partition.
    if (!place || epoch_ != pg::catalog_epoch) return std::nullopt;
    return clearance.request(place->table) ? place : std::nullopt;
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
    btree::wrap(index);

    MemoryContext caller = MemoryContextSwitchTo(scan_memory());
    conditions_ = pg::make_array<ScanKeyData>(columns);
    for (int i = 0; i < columns; i++) {
        ScanKeyEntryInitialize(&conditions_[i], 0, static_cast<AttrNumber>(i + 1),
                               BTEqualStrategyNumber, key_.columns[i].argument_type,
                               index->rd_indcollation[i], key_.columns[i].equals, 0);
    }
    row_ = MakeSingleTupleTableSlot(CreateTemplateTupleDesc(0), &TTSOpsBufferHeapTuple);
    scan_ = pg::begin_index_scan(table, index, snapshot_, columns);
    MemoryContextSwitchTo(caller);
    return true;
}

// Afterwards only the slot holds a pin.
bool Probe::fetch_row(int columns, const KeyValues& values) {
    for (int i = 0; i < columns; i++) {
        conditions_[i].sk_argument = values[key_.columns[i].child_column];
    }
    // The scan allocates some of its state on first need.
    MemoryContext caller = MemoryContextSwitchTo(scan_memory());
    index_rescan(scan_, conditions_, columns, nullptr, 0);
    const bool found = index_getnext_slot(scan_, ForwardScanDirection, row_);
    pg::unpin_btree_scan(scan_);
    MemoryContextSwitchTo(caller);
    return found;
}

// Stock does the waiting, and decides what its outcome means. Locking the newer versions of an
// updated row waits whatever the policy. If an update slips in after the test for one, that wait is
// the one that stock's query would have, with the same page pinned. Mirrors ExecLockRows.
// Leans on heap_lock_tuple.
bool Probe::lock_row() {
    ItemPointerData address = row_->tts_tid;
    HeapTuple parent = ExecFetchSlotHeapTuple(row_, false, nullptr);
    if (!ItemPointerEquals(&address, &parent->t_data->t_ctid)) return false;
    TM_FailureData failure{};
    const TM_Result result = table_tuple_lock(
        scan_->heapRelation, &address, snapshot_, row_, GetCurrentCommandId(false),
        LockTupleKeyShare, LockWaitSkip, TUPLE_LOCK_FLAG_LOCK_UPDATE_IN_PROGRESS, &failure);
    return result == TM_Ok && !failure.traversed;
}

bool Probe::lock_parent(const ChildKey& child, const KeyValues& values, Clearance& clearance) {
    if (epoch_ != pg::catalog_epoch) close();
    if (!is_open() && !resume(child)) {
        if (is_left_to_stock(child.constraint)) return false;
        open(child);
    }
    if (!may_probe(key_)) return false;
    const std::optional<IndexedTable> place = locate(child, values, clearance);
    if (!place || !scan_in(place->table, place->index, child.count)) return false;

    const bool locked = fetch_row(child.count, values) && lock_row();
    ExecClearTuple(row_);
    if (locked) count(Counter::FkeyProbes);
    return locked;
}

void Probe::end_scan() {
    if (scan_ == nullptr) return;
    Relation table = scan_->heapRelation;
    Relation index = scan_->indexRelation;
    TupleDesc no_columns = row_->tts_tupleDescriptor;
    ExecDropSingleTupleTableSlot(row_);
    pfree(no_columns);
    index_endscan(scan_);
    scan_ = nullptr;
    pfree(conditions_);
    index_close(index, NoLock);
    table_close(table, NoLock);
}

void Probe::set_aside() {
    Assert(context_ != nullptr && !key_.is_partitioned);
    if (scan_ != nullptr) {
        idle_scan_ = std::exchange(scan_, nullptr);
        pg::idle_btree_scan(idle_scan_);
        index_close(idle_scan_->indexRelation, NoLock);
        table_close(idle_scan_->heapRelation, NoLock);
    }
    close();
}

// The locks are still held. A relcache entry that nobody had open may have been dropped meanwhile.
bool Probe::resume(const ChildKey& child) {
    IndexScanDesc scan = std::exchange(idle_scan_, nullptr);
    if (scan == nullptr) return false;
    Relation table = RelationIdGetRelation(child.parent);
    Relation index = RelationIdGetRelation(key_.index);
    if (epoch_ != pg::catalog_epoch || table != scan->heapRelation ||
        index != scan->indexRelation) {
        if (index != nullptr) RelationClose(index);
        if (table != nullptr) RelationClose(table);
        MemoryContextReset(context_);
        return false;
    }
    RelationIncrementReferenceCount(table);
    parent_ = table;
    snapshot_ = RegisterSnapshot(GetTransactionSnapshot());
    pg::resume_btree_scan(scan, snapshot_);
    scan_ = scan;
    return true;
}

void Probe::close() {
    if (!is_open()) return;
    end_scan();
    UnregisterSnapshot(snapshot_);
    table_close(parent_, NoLock);
    parent_ = nullptr;
}

}  // namespace seqcache::fkey
