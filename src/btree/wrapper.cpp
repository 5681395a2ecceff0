#include "btree/wrapper.h"

#include "btree/lookup.h"
#include "btree/single.h"
#include "btree/sought_key.h"
#include "pg/btree_arrays.h"
#include "settings/settings.h"

namespace seqcache::btree {
namespace {

// Mirrors btinsert.
bool insert_now(Relation rel, Datum* values, bool* nulls, ItemPointer row, Relation table,
                IndexUniqueCheck check, bool key_unchanged, IndexInfo* info) {
    Index& index = Index::of_wrapped(rel);
    if (key_unchanged || check == UNIQUE_CHECK_EXISTING || !is_worth_attempt(index)) {
        return btinsert(rel, values, nulls, row, table, check, key_unchanged, info);
    }
    IndexTuple entry = index_form_tuple(RelationGetDescr(rel), values, nulls);
    entry->t_tid = *row;
    const bool is_unique =
        add_single(index, table, entry) || _bt_doinsert(rel, entry, check, key_unchanged, table);
    pfree(entry);
    return is_unique;
}

bool insert(Relation rel, Datum* values, bool* nulls, ItemPointer row, Relation table,
            IndexUniqueCheck check, bool key_unchanged, IndexInfo* info) {
    auto* listener = info != nullptr ? static_cast<Listener*>(info->ii_AmCache) : nullptr;
    if (listener != nullptr && key_unchanged) listener->precedes_unchanged_key();
    if (listener != nullptr && !key_unchanged && listener->takes_entry(values, nulls, row)) {
        return false;
    }
    const bool is_unique = insert_now(rel, values, nulls, row, table, check, key_unchanged, info);
    if (listener != nullptr && check == UNIQUE_CHECK_PARTIAL && !is_unique) {
        listener->found_possible_duplicate(table, *row);
    }
    return is_unique;
}

// Leans on btgettuple, which goes on from any valid position.
bool get_tuple(IndexScanDesc scan, ScanDirection direction) {
    const bool may_search =
        !pg::has_position(scan) || (!pg::has_saved_rows(scan) && pg::ends_with_array(scan));
    if (may_search && ScanDirectionIsForward(direction) && is_on(settings.btree_lookups)) {
        return look_up_row(Index::of_wrapped(scan->indexRelation), scan);
    }
    return btgettuple(scan, direction);
}

int64 get_bitmap(IndexScanDesc scan, TIDBitmap* bitmap) {
    if (!is_on(settings.btree_lookups)) return btgetbitmap(scan, bitmap);
    return look_up_bitmap(Index::of_wrapped(scan->indexRelation), scan, bitmap);
}

// Another extension may have wrapped it.
bool is_plain_btree(Relation index) {
    const IndexAmRoutine* routine = index->rd_indam;
    return routine->aminsert == btinsert && routine->amgettuple == btgettuple &&
           routine->amgetbitmap == btgetbitmap && index->rd_rel->relam == BTREE_AM_OID &&
           !IsCatalogRelation(index);
}

// Wrapping costs more than a few searches save. Until an index has had those, it points to this one
// routine, which only counts them.
IndexAmRoutine counting_routine;

// One scan for that many elements is as good as many scans.
bool has_long_array(IndexScanDesc scan) {
    constexpr Size kLongArrayBytes = 512;
    if (!pg::ends_with_array(scan)) return false;
    const ScanKeyData& last = scan->keyData[scan->numberOfKeys - 1];
    return (last.sk_flags & SK_ISNULL) == 0 &&
           toast_raw_datum_size(last.sk_argument) > kLongArrayBytes;
}

// Returns whether the index has been wrapped for this scan.
bool count_scan(IndexScanDesc scan) {
    constexpr int kScansBeforeWrapping = 8;
    // Indexes whose OIDs collide here are just wrapped sooner.
    static std::array<uint8, 251> scans;
    uint8& count = scans[RelationGetRelid(scan->indexRelation) % scans.size()];
    if (++count < kScansBeforeWrapping && !has_long_array(scan)) return false;
    count = 0;
    return wrap(scan->indexRelation) != nullptr;
}

bool count_and_get_tuple(IndexScanDesc scan, ScanDirection direction) {
    return !pg::has_position(scan) && count_scan(scan) ? get_tuple(scan, direction)
                                                       : btgettuple(scan, direction);
}

int64 count_and_get_bitmap(IndexScanDesc scan, TIDBitmap* bitmap) {
    return count_scan(scan) ? get_bitmap(scan, bitmap) : btgetbitmap(scan, bitmap);
}

void count_scans_of(Relation index, const ScanKeyData* conditions, int count) {
    if (!is_plain_btree(index) || !SoughtKey::has_fitting_form(conditions, count)) return;
    static IndexAmRoutine stock;
    if (counting_routine.amgettuple == nullptr) {
        // The comparison below sees the padding too.
        memcpy(&stock, index->rd_indam, sizeof(stock));
        counting_routine = stock;
        counting_routine.amgettuple = count_and_get_tuple;
        counting_routine.amgetbitmap = count_and_get_bitmap;
    }
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the server zeroes the padding
    if (memcmp(index->rd_indam, &stock, sizeof(stock)) == 0) {
        index->rd_indam = &counting_routine;
    } else {
        wrap(index);
    }
}

bool count_scans_below(PlanState* node, void* /*context*/) {
    if (IsA(node, IndexScanState)) {
        const auto* scan = reinterpret_cast<IndexScanState*>(node);
        count_scans_of(scan->iss_RelationDesc, scan->iss_ScanKeys, scan->iss_NumScanKeys);
    } else if (IsA(node, IndexOnlyScanState)) {
        const auto* scan = reinterpret_cast<IndexOnlyScanState*>(node);
        count_scans_of(scan->ioss_RelationDesc, scan->ioss_ScanKeys, scan->ioss_NumScanKeys);
    } else if (IsA(node, BitmapIndexScanState)) {
        const auto* scan = reinterpret_cast<BitmapIndexScanState*>(node);
        count_scans_of(scan->biss_RelationDesc, scan->biss_ScanKeys, scan->biss_NumScanKeys);
    }
    // The server's walk is a noticeable part of a tiny statement.
    const bool is_simple = IsA(node, ModifyTableState) || IsA(node, ResultState) ||
                           IsA(node, SeqScanState) || IsA(node, IndexScanState) ||
                           IsA(node, IndexOnlyScanState);
    if (is_simple && node->initPlan == NIL && node->subPlan == NIL)
        return node->lefttree != nullptr && count_scans_below(node->lefttree, nullptr);
    return pg::walk_children(node, count_scans_below, nullptr);
}

}  // namespace

void wrap_scanned_indexes(PlanState* plan) { count_scans_below(plan, nullptr); }

bool can_wrap(Relation index) {
    return index->rd_indam->aminsert == insert || index->rd_indam == &counting_routine ||
           is_plain_btree(index);
}

bool compares_in_c(Relation index) {
    return index->rd_indam->aminsert == insert ? Index::of_wrapped(index).order.is_compiled()
                                               : KeyOrder::is_compiled(index);
}

Index* wrap(Relation index) {
    if (index->rd_indam->aminsert != insert) {
        if (!can_wrap(index)) return nullptr;
        auto* wrapped = pg::make_in<Index>(index->rd_indexcxt, index);
        wrapped->routine.aminsert = insert;
        wrapped->routine.amgettuple = get_tuple;
        wrapped->routine.amgetbitmap = get_bitmap;
        index->rd_indam = &wrapped->routine;
    }
    return &Index::of_wrapped(index);
}

}  // namespace seqcache::btree
