#include "copy/load.h"

#include "copy/batch_filler.h"
#include "copy/triggers.h"
#include "hooks/unbatched.h"
#include "pg/catalog.h"
#include "pg/parsing.h"
#include "pg/triggers.h"
#include "reuse/expressions.h"
#include "uuid/random.h"

namespace seqcache::copy {
namespace {

// Mirrors the start of CopyFrom: the executor state that constraints, routing and triggers expect.
ModifyTableState* begin_statement(CopyFromState copy, ParseState* parser, EState* estate) {
    Relation table = copy->rel;
    pg::init_range_table(estate, parser);
    estate->es_output_cid = GetCurrentCommandId(true);
    auto* node = makeNode(ModifyTableState);
    node->ps.state = estate;
    node->operation = CMD_INSERT;
    node->mt_nrels = 1;
    node->resultRelInfo = node->rootResultRelInfo = makeNode(ResultRelInfo);
    ExecInitResultRelation(estate, node->resultRelInfo, 1);

    // Unlike INSERT, COPY does this before any trigger fires, and even if there is no row.
    ExecOpenIndices(node->resultRelInfo, false);

    AfterTriggerBeginQuery();
    node->mt_transition_capture =
        MakeTransitionCaptureState(table->trigdesc, RelationGetRelid(table), CMD_INSERT);
    if (table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE) {
        node->mt_partition_tuple_routing = ExecSetupPartitionTupleRouting(estate, table);
    }
    copy->qualexpr = ExecInitQual(reinterpret_cast<List*>(copy->whereClause), &node->ps);
    ExecBSInsertTriggers(estate, node->resultRelInfo);
    return node;
}

// Mirrors the end of CopyFrom.
void end_statement(ModifyTableState* node) {
    EState* estate = node->ps.state;
    ExecASInsertTriggers(estate, node->resultRelInfo, node->mt_transition_capture);
    hooks::wrap_indexes_and_key_checks(estate);
    AfterTriggerEndQuery(estate);
    ExecResetTupleTable(estate->es_tupleTable, false);
    if (node->mt_partition_tuple_routing != nullptr) {
        ExecCleanupTupleRouting(node, node->mt_partition_tuple_routing);
    }
    ExecCloseResultRelations(estate);
    ExecCloseRangeTableRelations(estate);
}

Loaded load(CopyFromState copy, const pg::CopyPosition& start, batch::Ids& ids,
            batch::Writer& writer) {
    for (const batch::IdColumn& id : ids.columns()) pg::skip_copy_default(copy, id.column);
    for (int i = 0; i < copy->num_defaults; i++) uuid::draw_ahead_for(pg::missing_default(copy, i));
    BatchFiller filler(copy, &writer, ids, start);
    CopyTriggers triggers;
    ErrorContextCallback context{error_context_stack, BatchFiller::add_context, &filler};
    error_context_stack = &context;
    uint64 written = 0;
    bool has_stock_row = start.row != nullptr;
    for (bool more = true; more;) {
        more = filler.fill();
        count(Counter::CopyRows, writer.batch().size());
        if (std::exchange(has_stock_row, false)) {
            // CopyFrom has drawn this row's ids.
            const batch::Ids for_later_rows = std::exchange(ids, {});
            writer.start_batch();
            ids = for_later_rows;
        } else {
            writer.start_batch();
        }
        writer.write_all();
        writer.batch().raise_any_error();
        if (writer.statement().puts_off_triggers)
            triggers.add(writer.batch(), filler.line_lengths());
        written += writer.written();
    }
    triggers.queue();
    writer.flush_indexes();
    error_context_stack = context.previous;
    filler.filter().sum_up();

    writer.finish(start.rows_before > 0);
    return {written, filler.filter().excluded()};
}

batch::Writer& make_writer(ModifyTableState* node, const batch::Ids& ids,
                           eligibility::TableFacts facts) {
    return *pg::make<batch::Writer>(node, &ids, facts, pg::make<writeset::WriteSet>());
}

}  // namespace

uint64 copy_rows(CopyFromState copy, ParseState* parser, batch::Ids ids,
                 eligibility::TableFacts facts) {
    EState* estate = CreateExecutorState();
    MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
    const bool was_replica = pg::is_replica();
    const uint64 epoch = pg::catalog_epoch;
    ModifyTableState* node = begin_statement(copy, parser, estate);
    // A statement trigger may have given partitions triggers, or woken theirs.
    const bool has_stale_facts =
        pg::is_replica() != was_replica ||
        (pg::catalog_epoch != epoch && GetCurrentCommandId(false) != estate->es_output_cid);
    facts.only_checks_keys &= !has_stale_facts;
    batch::Writer& writer = make_writer(node, ids, facts);
    if (has_stale_facts) writer.batch().hold_single_rows();

    const uint64 rows = load(copy, {node, nullptr, 0, 0, false}, ids, writer).rows;
    reuse::note_statement(estate, epoch);
    end_statement(node);
    MemoryContextSwitchTo(caller);
    FreeExecutorState(estate);
    return rows;
}

Loaded copy_remaining_rows(CopyFromState copy, const pg::CopyPosition& start, batch::Ids ids,
                           eligibility::TableFacts facts) {
    // A check may wait, and a wait for a pin is outside deadlock detection.
    facts.only_checks_keys &= !start.keeps_pin;
    return load(copy, start, ids, make_writer(start.node, ids, facts));
}

}  // namespace seqcache::copy
