#include "copy/load.h"

#include "batch/writer.h"
#include "copy/parser.h"
#include "copy/triggers.h"
#include "hooks/unbatched.h"

namespace seqcache::copy {
namespace {

class Reader {
  public:
    Reader(CopyFromState copy, batch::Writer* writer, const batch::Ids& ids)
        : copy_(copy),
          parser_(copy, writer->statement().estate),
          writer_(*writer),
          batch_(writer->batch()) {
        batch::Statement& statement = writer->statement();
        const TriggerDesc* triggers = statement.node->resultRelInfo->ri_TrigDesc;
        const bool routes = statement.node->mt_partition_tuple_routing != nullptr;
        stock_would_buffer_ = !copy->volatile_defexprs &&
                              (!routes || triggers == nullptr || !triggers->trig_insert_new_table);
        statement.puts_off_triggers = stock_would_buffer_ && routes;
        // With no ids to waste, the batches can be stock's own, and the rows land where its rows
        // do.
        statement.writes_as_stock = stock_would_buffer_ && !routes && !ids.are_used();
        if (statement.writes_as_stock) batch_.skip_small_batches();
    }

    // Fills the batch afresh. Returns false at the end of the input.
    bool fill() {
        const bool more =
            batch_.fill(writer_.format(), [this](batch::Row& row) { return read(row); });
        if (more && (batch_.size() == 0 || !batch_[batch_.size() - 1].fills_stock_buffer)) {
            writer_.statement().writes_as_stock = false;
        }
        return more;
    }

    // Has the server describe the line that an error is about, as it would have without a batch.
    static void add_context(void* argument) {
        const auto& reader = *static_cast<const Reader*>(argument);
        CopyFromStateData then = *reader.copy_;
        // The parser may have failed on a later line meanwhile.
        if (reader.batch_.stage() != batch::Stage::Reading)
            then.cur_attname = then.cur_attval = nullptr;
        if (const batch::Row* row = reader.batch_.focus()) {
            then.cur_lineno = row->line_number;
            then.line_buf.data = const_cast<char*>(row->line);
            then.line_buf_valid = true;
        }
        if (reader.batch_.stage() == batch::Stage::Writing &&
            (reader.stock_would_buffer_ || reader.batch_.focus() == nullptr)) {
            then.line_buf_valid = false;
        }
        CopyFromErrorCallback(&then);
    }

  private:
    bool read(batch::Row& row) {
        const bool found = parser_.read(row);
        if (found) {
            keep_line(row);
            row.fills_stock_buffer = stock_buffer_.is_full_after(parser_.line_length());
            if (row.fills_stock_buffer && writer_.statement().writes_as_stock) {
                batch_.end_with_this_row();
            }
            pgstat_progress_update_param(PROGRESS_COPY_TUPLES_PROCESSED, ++rows_read_);
        }
        return found;
    }

    void keep_line(batch::Row& row) {
        // The server shows 100 bytes, and must be able to see that there are more.
        constexpr int kLongestKept = 112;
        row.line_number = copy_->cur_lineno;
        if (copy_->opts.binary) return;
        const int length = std::min(parser_.line_length(), kLongestKept);
        char* line = batch_.arena.allocate(length + 1);
        for (int at = 0; at < length; at += 8) memcpy(line + at, parser_.line() + at, 8);
        line[length] = '\0';
        row.line = line;
    }

    CopyFromState copy_;
    Parser parser_;
    batch::Writer& writer_;
    batch::Batch& batch_;
    bool stock_would_buffer_;
    pg::CopyBuffer stock_buffer_;
    int64 rows_read_ = 0;
};

// The executor state that constraints, routing and triggers expect of an INSERT.
ModifyTableState* begin_statement(Relation table, ParseState* parser, EState* estate) {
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
    ExecBSInsertTriggers(estate, node->resultRelInfo);
    return node;
}

void end_statement(ModifyTableState* node) {
    EState* estate = node->ps.state;
    ExecASInsertTriggers(estate, node->resultRelInfo, node->mt_transition_capture);
    hooks::speed_up_tables(estate);
    AfterTriggerEndQuery(estate);
    ExecResetTupleTable(estate->es_tupleTable, false);
    if (node->mt_partition_tuple_routing != nullptr) {
        ExecCleanupTupleRouting(node, node->mt_partition_tuple_routing);
    }
    ExecCloseResultRelations(estate);
    ExecCloseRangeTableRelations(estate);
}

}  // namespace

uint64 copy_rows(CopyFromState copy, ParseState* parser, const batch::Ids& ids,
                 eligibility::TableFacts facts) {
    for (const batch::IdColumn& id : ids.columns()) pg::skip_copy_default(copy, id.column);
    EState* estate = CreateExecutorState();
    MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
    ModifyTableState* node = begin_statement(copy->rel, parser, estate);
    auto* writer = pg::make<batch::Writer>(node, &ids, facts, pg::make<writeset::WriteSet>());

    Reader reader(copy, writer, ids);
    CopyTriggers triggers;
    ErrorContextCallback context{error_context_stack, Reader::add_context, &reader};
    error_context_stack = &context;
    uint64 written = 0;
    for (bool more = true; more;) {
        more = reader.fill();
        count(Counter::CopyRows, writer->batch().size());
        writer->start_batch();
        writer->write_all();
        writer->batch().raise_any_error();
        if (writer->statement().puts_off_triggers) triggers.add(writer->batch());
        written += writer->written();
    }
    triggers.queue();
    writer->flush_indexes();
    error_context_stack = context.previous;

    writer->finish();
    end_statement(node);
    MemoryContextSwitchTo(caller);
    FreeExecutorState(estate);
    return written;
}

}  // namespace seqcache::copy
