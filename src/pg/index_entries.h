// Has the server add a row's entry to just one of a table's indexes.
#pragma once

#include "pg/compat.h"

namespace seqcache::pg {

// Leans on ExecInsertIndexTuples, which finds the indexes through these three fields alone. They
// are shifted to show it one. After an error nobody looks at them again. Adds the index to
// `recheck` if it is deferrable and must check the row again.
inline void insert_into_one_index(ResultRelInfo* table, int index, TupleTableSlot* row,
                                  EState* estate, List*& recheck) {
    table->ri_IndexRelationDescs += index;
    table->ri_IndexRelationInfo += index;
    const int count = std::exchange(table->ri_NumIndices, 1);
    List* more = insert_index_entries(table, row, estate, nullptr);
    table->ri_IndexRelationDescs -= index;
    table->ri_IndexRelationInfo -= index;
    table->ri_NumIndices = count;
    recheck = list_concat(recheck, more);
    list_free(more);
}

}  // namespace seqcache::pg
