#include "batch/conflict.h"

#include "pg/modify_table.h"

namespace seqcache::batch {
namespace {

// Mirrors ExecCheckTIDVisible and ExecCheckTupleVisible. Above READ COMMITTED a row may not be
// skipped because of one that the transaction cannot see.
void require_visible(ResultRelInfo* table, ItemPointer address, EState* estate) {
    if (!IsolationUsesXactSnapshot()) return;
    Relation rel = table->ri_RelationDesc;
    TupleTableSlot* other = ExecGetReturningSlot(estate, table);
    if (!table_tuple_fetch_row_version(rel, address, SnapshotAny, other)) {
        elog(ERROR, "could not fetch a conflicting row");
    }
    const bool visible = table_tuple_satisfies_snapshot(rel, other, estate->es_snapshot);
    bool is_null = false;
    const Datum writer = slot_getsysattr(other, MinTransactionIdAttributeNumber, &is_null);
    if (!visible && !TransactionIdIsCurrentTransactionId(DatumGetTransactionId(writer))) {
        ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("could not serialize access due to concurrent update"));
    }
    ExecClearTuple(other);
}

}  // namespace

// Mirrors the speculative branch of ExecInsert.
bool insert_speculatively(ResultRelInfo* table, TupleTableSlot* row, EState* estate,
                          OnConflictAction action, List*& recheck) {
    Relation rel = table->ri_RelationDesc;
    for (bool lost_race = true; lost_race;) {
        CHECK_FOR_INTERRUPTS();
        ItemPointerData other;
        if (pg::find_conflict(table, row, estate, &other)) {
            if (action == ONCONFLICT_NOTHING) require_visible(table, &other, estate);
            return false;
        }
        const TransactionId transaction = GetCurrentTransactionId();
        const uint32 token = SpeculativeInsertionLockAcquire(transaction);
        table_tuple_insert_speculative(rel, row, estate->es_output_cid, 0, nullptr, token);
        lost_race = false;
        list_free(recheck);
        recheck = pg::insert_index_entries(table, row, estate, &lost_race);
        table_tuple_complete_speculative(rel, row, token, !lost_race);
        SpeculativeInsertionLockRelease(transaction);
    }
    return true;
}

TupleTableSlot* StockNode::write(Row& row, ResultRelInfo* table) {
    EState* estate = node_->ps.state;
    ResultRelInfo* root = node_->rootResultRelInfo;
    TupleDesc columns = RelationGetDescr(root->ri_RelationDesc);
    if (slot_ == nullptr) slot_ = ExecInitExtraTupleSlot(estate, columns, &TTSOpsVirtual);
    ExecClearTuple(slot_);
    if (const TupleConversionMap* map =
            table != root ? pg::root_to_leaf_map(table, estate) : nullptr) {
        std::fill_n(slot_->tts_isnull, columns->natts, true);
        for (int i = 0; i < map->attrMap->maplen; i++) {
            const int to = map->attrMap->attnums[i] - 1;
            if (to < 0) continue;
            slot_->tts_values[to] = row.values()[i];
            slot_->tts_isnull[to] = row.nulls()[i];
        }
    } else {
        std::copy_n(row.values(), columns->natts, slot_->tts_values);
        std::copy_n(row.nulls(), columns->natts, slot_->tts_isnull);
    }
    return pg::modify_one_row(node_, function_, ExecStoreVirtualTuple(slot_));
}

}  // namespace seqcache::batch
