// Stock locks a table's indexes only when it has a row for it, so that a statement trigger or a
// function in the source can still drop one. The kept expressions wait for that same moment.
#include "hooks/first_row.h"

#include "pg/modify_table.h"
#include "pg/table_note.h"
#include "reuse/expressions.h"

namespace seqcache::hooks {
namespace {

// Leans on ExecInsert and ExecUpdatePrologue, which begin by opening the indexes. A MERGE may never
// come to either.
bool opens_table_for_first_row(const ModifyTableState* node) {
    return node->mt_nrels == 1 && (node->operation == CMD_INSERT || node->operation == CMD_UPDATE);
}

struct Waiting {
    ModifyTableState* node;
    ExecProcNodeMtd read_source;
};

ResultRelInfo* only_table_of(const EState* estate) {
    return static_cast<ResultRelInfo*>(linitial(estate->es_opened_result_relations));
}

TupleTableSlot* read_first_row(PlanState* source) {
    const Waiting* waiting =
        std::exchange(pg::note_on<Waiting>(only_table_of(source->state)), nullptr);
    source->ExecProcNode = waiting->read_source;
    TupleTableSlot* row = source->ExecProcNode(source);
    if (!TupIsNull(row)) supply_expressions(waiting->node);
    return row;
}

}  // namespace

void supply_expressions(ModifyTableState* node) {
    if (!opens_table_for_first_row(node)) return;
    reuse::supply_expressions(node->resultRelInfo, node->ps.state,
                              pg::plan_of(node)->onConflictAction != ONCONFLICT_NONE);
}

void supply_expressions_with_first_row(ModifyTableState* node) {
    ResultRelInfo* table = node->resultRelInfo;
    if (!reuse::has_expressions_for(table->ri_RelationDesc) || !opens_table_for_first_row(node) ||
        table != only_table_of(node->ps.state)) {
        return;
    }
    const Waiting waiting{node, std::exchange(outerPlanState(node)->ExecProcNode, read_first_row)};
    pg::note_on<Waiting>(table) = pg::make_in<Waiting>(node->ps.state->es_query_cxt, waiting);
}

}  // namespace seqcache::hooks
