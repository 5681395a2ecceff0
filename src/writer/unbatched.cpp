#include "writer/unbatched.h"

#include "btree/wrapper.h"
#include "fkey/trigger.h"
#include "settings/settings.h"
#include "writer/indexes.h"

namespace seqcache::writer {
namespace {

void wrap_indexes(const ResultRelInfo* table) {
    for (int i = 0; i < table->ri_NumIndices; i++) btree::wrap(table->ri_IndexRelationDescs[i]);
}

}  // namespace

void prepare_unbatched(ModifyTableState* node) {
    ResultRelInfo* table = node->resultRelInfo;
    if (is_on(settings.btree_writes) &&
        table->ri_RelationDesc->rd_rel->relkind == RELKIND_RELATION) {
        const auto* plan = reinterpret_cast<const ModifyTable*>(node->ps.plan);
        open_indexes(table, plan->onConflictAction != ONCONFLICT_NONE);
        wrap_indexes(table);
    }
}

void speed_up_tables(EState* estate) {
    if (!settings.enabled) return;
    for (const List* tables :
         {estate->es_opened_result_relations, estate->es_tuple_routing_result_relations}) {
        for (ResultRelInfo* table : pg::Each<ResultRelInfo>(tables)) {
            if (table->ri_RelationDesc->rd_rel->relkind != RELKIND_RELATION) continue;
            wrap_indexes(table);
            fkey::speed_up_triggers(table, estate);
        }
    }
}

}  // namespace seqcache::writer
