// Keeps a pointer to a table's relcache entry without holding the table open.
//
// Opening a table again takes a live transaction, and keeping it open would make DDL refuse it. An
// entry owns the memory context in rd_indexcxt, which a table leaves unused, and the server deletes
// that context whenever it frees or rebuilds the entry. Leans on RelationDestroyRelation,
// RelationClearRelation and RelationRebuildRelation.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// Returns memory that is deleted with the entry's present contents, or null if the place is taken.
inline MemoryContext tie_memory_to(Relation table) {
    Assert(table->rd_rel->relkind == RELKIND_RELATION);
    if (table->rd_indexcxt != nullptr) return nullptr;
    table->rd_indexcxt =
        AllocSetContextCreate(CacheMemoryContext, "seqcache table watch", ALLOCSET_SMALL_SIZES);
    return table->rd_indexcxt;
}

// Deletes that memory. Until then the entry is certain to exist.
inline void untie_memory_from(Relation table) {
    MemoryContextDelete(std::exchange(table->rd_indexcxt, nullptr));
}

}  // namespace seqcache::pg
