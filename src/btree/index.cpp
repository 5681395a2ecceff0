#include "btree/index.h"

#include "settings/settings.h"

namespace seqcache::btree {

static_assert(std::is_standard_layout_v<Index> && offsetof(Index, routine) == 0);

bool takes_entries(Relation rel) {
    // index_insert refuses this, and the writer does not go through it.
    if (ReindexIsProcessingIndex(RelationGetRelid(rel))) return false;
    return has_format_4(rel);
}

bool Index::is_writable() const {
    return is_on(settings.btree_writes) && order.is_compiled() && takes_entries(rel);
}

IndexTuple Index::form_any_entry(pg::Arena& arena, Datum* values, bool* nulls, ItemPointer row,
                                 Size headroom) const {
    IndexTuple formed = index_form_tuple(RelationGetDescr(rel), values, nulls);
    formed->t_tid = *row;
    const Size size = IndexTupleSize(formed);
    void* entry = memcpy(arena.allocate(headroom + size) + headroom, formed, size);
    pfree(formed);
    return static_cast<IndexTuple>(entry);
}

}  // namespace seqcache::btree
