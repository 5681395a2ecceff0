#include "btree/wrapper.h"

#include "btree/lookup.h"
#include "btree/run.h"
#include "settings/settings.h"

namespace seqcache::btree {
namespace {

// An entry that ends up with stock has cost a second descent. If more than about one in nine do,
// as NULLs in a unique index would, stock gets the next ones straight away.
void record_attempt(Index& index, bool succeeded) {
    constexpr int kFailureWeight = 8;
    constexpr int kMostFailures = 4 * kFailureWeight;
    constexpr int kPause = 256;
    index.failures = std::max(0, index.failures + (succeeded ? -1 : kFailureWeight));
    if (index.failures > kMostFailures) {
        index.failures = kMostFailures - kFailureWeight;
        index.pause = kPause;
    }
}

bool worth_attempt(Index& index) {
    if (index.pause == 0) return index.is_writable();
    index.pause--;
    return false;
}

bool insert(Relation rel, Datum* values, bool* nulls, ItemPointer row, Relation table,
            IndexUniqueCheck check, bool key_unchanged, IndexInfo* info) {
    Index& index = Index::of_wrapped(rel);
    if (key_unchanged || check == UNIQUE_CHECK_EXISTING || !worth_attempt(index)) {
        return btinsert(rel, values, nulls, row, table, check, key_unchanged, info);
    }
    IndexTuple entry = index_form_tuple(RelationGetDescr(rel), values, nulls);
    entry->t_tid = *row;
    const bool added = add_run(index, table, &entry, 1) == 1;
    record_attempt(index, added);
    const bool is_unique = added || _bt_doinsert(rel, entry, check, key_unchanged, table);
    pfree(entry);
    return is_unique;
}

pg_noinline bool start_scan(IndexScanDesc scan, ScanDirection direction) {
    if (ScanDirectionIsForward(direction) && is_on(settings.btree_lookups)) {
        Index& index = Index::of_wrapped(scan->indexRelation);
        if (const std::optional<bool> found = start_at_hint(index, scan)) return *found;
    }
    return btgettuple(scan, direction);
}

bool get_tuple(IndexScanDesc scan, ScanDirection direction) {
    return BTScanPosIsValid(static_cast<BTScanOpaque>(scan->opaque)->currPos)
               ? btgettuple(scan, direction)
               : start_scan(scan, direction);
}

bool wrap_below(PlanState* node, void* /*context*/) {
    if (IsA(node, IndexScanState)) {
        const auto* scan = reinterpret_cast<IndexScanState*>(node);
        if (scan->iss_NumScanKeys == 1) wrap(scan->iss_RelationDesc);
    } else if (IsA(node, IndexOnlyScanState)) {
        const auto* scan = reinterpret_cast<IndexOnlyScanState*>(node);
        if (scan->ioss_NumScanKeys == 1) wrap(scan->ioss_RelationDesc);
    }
    return pg::walk_children(node, wrap_below, nullptr);
}

}  // namespace

void wrap_scanned_indexes(PlanState* plan) { wrap_below(plan, nullptr); }

Index* wrap(Relation index) {
    const IndexAmRoutine* routine = index->rd_indam;
    if (routine->aminsert != insert) {
        // Another extension may have wrapped it.
        if (routine->aminsert != btinsert || routine->amgettuple != btgettuple ||
            index->rd_rel->relam != BTREE_AM_OID || IsCatalogRelation(index)) {
            return nullptr;
        }
        auto* wrapped = pg::make_in<Index>(index->rd_indexcxt, index);
        wrapped->routine.aminsert = insert;
        wrapped->routine.amgettuple = get_tuple;
        index->rd_indam = &wrapped->routine;
    }
    return &Index::of_wrapped(index);
}

}  // namespace seqcache::btree
