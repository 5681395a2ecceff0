// Puts seqcache in front of a btree's insert and scan functions.
//
// Each relcache entry of an index points to an IndexAmRoutine. Wrapping points it to a copy with
// three functions replaced, at the start of a btree::Index. That changes only this session's
// memory. The copy lives in the entry's rd_indexcxt, so the two go together, and an entry that is
// built afresh is stock's again. Leans on RelationReloadIndexInfo, which refreshes an open index
// and leaves that pointer alone.
//
// Each replacement hands to btinsert, btgettuple or btgetbitmap whatever it cannot do, and each
// keeps the btree's own scan state. So an index may be wrapped at any moment, even during a scan.
// Catalogs, and indexes whose functions another extension has replaced, are left alone.
#pragma once

#include "btree/index.h"

namespace seqcache::btree {

// Wraps an open index for this session, unless it is no plain btree. Returns null in that case.
Index* wrap(Relation index);

// These two only ask.
bool can_wrap(Relation index);
bool compares_in_c(Relation index);

// Hears of the entries that one statement's executor adds to a wrapped index.
class Listener {
  public:
    // Returns true if it will see to the entry. It is not asked about a key that an update left as
    // it was: stock uses those to find old versions worth deleting.
    virtual bool takes_entry(Datum* /*values*/, bool* /*nulls*/, ItemPointer /*row*/) {
        return false;
    }

    // The entry that comes next has such a key, and goes in at once.
    virtual void precedes_unchanged_key() {}

    // The row's entry is in a unique index, which leaves it to the caller what becomes of the row.
    virtual void found_possible_duplicate(Relation /*table*/, const ItemPointerData& /*row*/) {}
};

// Each statement has an IndexInfo of its own, and a btree has no use for this field.
inline void listen(IndexInfo* info, Listener* listener) { info->ii_AmCache = listener; }

// Sees to it that the indexes which a plan searches for equal keys get wrapped, if the session
// turns out to search them often. This allocates nothing.
void wrap_scanned_indexes(PlanState* plan);

}  // namespace seqcache::btree
