// Keeps a btree scan's memory for later while it holds no pin, relation or snapshot.
//
// Leans on index_beginscan, index_endscan and btendscan: besides memory and pins, a scan owns only
// one reference to its index. An idle scan needs no ending; its memory can simply be freed.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// The scan must hold no pin, and must be restarted before its next use.
inline void idle_btree_scan(IndexScanDesc scan) {
    // A restart marks the entries that were found dead.
    if (static_cast<BTScanOpaque>(scan->opaque)->numKilled > 0) {
        index_rescan(scan, nullptr, scan->numberOfKeys, nullptr, 0);
    }
    RelationDecrementReferenceCount(scan->indexRelation);
    scan->xs_snapshot = nullptr;
}

// The caller has opened the scan's table and index again, and found the same relcache entries.
inline void resume_btree_scan(IndexScanDesc scan, Snapshot snapshot) {
    RelationIncrementReferenceCount(scan->indexRelation);
    scan->xs_snapshot = snapshot;
}

}  // namespace seqcache::pg
