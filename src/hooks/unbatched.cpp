#include "hooks/unbatched.h"

#include "btree/wrapper.h"
#include "fkey/trigger.h"
#include "settings/settings.h"

namespace seqcache::hooks {
namespace {

template <typename Action>
void for_open_tables(EState* estate, Action action) {
    for (const List* tables :
         {estate->es_opened_result_relations, estate->es_tuple_routing_result_relations}) {
        for (ResultRelInfo* table : pg::Each<ResultRelInfo>(tables)) {
            if (table->ri_RelationDesc->rd_rel->relkind == RELKIND_RELATION) action(table);
        }
    }
}

void wrap_indexes(const ResultRelInfo* table) {
    for (int i = 0; i < table->ri_NumIndices; i++) btree::wrap(table->ri_IndexRelationDescs[i]);
}

}  // namespace

void wrap_open_indexes(EState* estate) {
    if (is_on(settings.btree_writes)) for_open_tables(estate, wrap_indexes);
}

void wrap_indexes_and_key_checks(EState* estate) {
    if (!settings.enabled) return;
    for_open_tables(estate, [estate](ResultRelInfo* table) {
        wrap_indexes(table);
        fkey::replace_key_checks(table, estate);
    });
}

}  // namespace seqcache::hooks
