#include "gin/wrapper.h"

#include "pg/gin.h"
#include "pg/memory.h"

namespace seqcache::gin {
namespace {

bool insert(Relation index, Datum* values, bool* nulls, ItemPointer row, Relation table,
            IndexUniqueCheck check, bool key_unchanged, IndexInfo* info) {
    auto* listener = reinterpret_cast<btree::Listener*>(info->ii_UniqueStrats);
    if (listener != nullptr && listener->takes_entry(values, nulls, row)) return false;
    return gininsert(index, values, nulls, row, table, check, key_unchanged, info);
}

}  // namespace

bool can_wrap(Relation index) {
    return index->rd_indam->aminsert == gininsert || index->rd_indam->aminsert == insert;
}

void listen(Relation index, IndexInfo* info, btree::Listener* listener) {
    if (index->rd_indam->aminsert == gininsert) {
        auto* routine = pg::make_in<IndexAmRoutine>(index->rd_indexcxt, *index->rd_indam);
        routine->aminsert = insert;
        index->rd_indam = routine;
    }
    // GIN needs ii_AmCache itself. Leans on BuildSpeculativeIndexInfo, which fills this field only
    // for a unique index.
    info->ii_UniqueStrats = reinterpret_cast<uint16*>(listener);
}

}  // namespace seqcache::gin
