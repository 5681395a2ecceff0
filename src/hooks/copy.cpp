// Decides whether and when a COPY is batched, after the checks that DoCopy would make.
//
// Most are judged before the first row. The others start in the server's CopyFrom, where they get
// faster single entries and key checks. If all that stood in the way was a statement trigger that
// had yet to fire, or a SQL function that the server had yet to inline, the writer takes over.
#include "hooks/copy.h"

#include "copy/load.h"
#include "eligibility/causes.h"
#include "eligibility/copy.h"
#include "eligibility/planned.h"
#include "hooks/report.h"
#include "hooks/unbatched.h"
#include "pg/compat.h"
#include "pg/copy_input.h"
#include "pg/copy_options.h"
#include "pg/parsing.h"

namespace seqcache::hooks {
namespace {

namespace causes = eligibility::causes;
using eligibility::Cause;
using eligibility::Place;
using eligibility::TableFacts;

void report_copy(Relation table, const std::optional<Cause>& decline) {
    report({Command::Copy, RelationGetRelationName(table), table},
           eligibility::Verdict::batched_unless(decline));
}

// All that stock refuses before it opens the table is left to stock.
std::optional<Cause> check_statement(const CopyStmt* statement) {
    if (const std::optional<Cause> decline = eligibility::check_copy_session()) return decline;
    const Oid role =
        statement->is_program ? ROLE_PG_EXECUTE_SERVER_PROGRAM : ROLE_PG_READ_SERVER_FILES;
    if (XactReadOnly || IsInParallelMode()) return causes::kCopyReadOnly;
    if (statement->filename != nullptr && !has_privs_of_role(GetUserId(), role)) {
        return causes::kCopyFileRights;
    }
    return std::nullopt;
}

void check_rights(ParseState* parser, ParseNamespaceItem* item, Relation table,
                  List* column_names) {
    const List* numbers = CopyGetAttnums(RelationGetDescr(table), table, column_names);
    Bitmapset* columns = nullptr;
    for (int i = 0; i < list_length(numbers); i++) {
        columns =
            bms_add_member(columns, list_nth_int(numbers, i) - FirstLowInvalidHeapAttributeNumber);
    }
    pg::check_insert_rights(parser, item, columns);
}

// The writer cannot take over CopyFrom's routing, so the input must show that it pays for examining
// the partitions.
TableFacts facts_for(CopyFromState copy) {
    const TableFacts facts = eligibility::target_facts(copy->rel, 0);
    // A statement trigger comes before any of the input is read.
    if (facts.decline != Decline::PartitionsUnchecked ||
        eligibility::has_statement_trigger(copy->rel)) {
        return facts;
    }
    // Twice as many, since the partitions may have partitions.
    return eligibility::target_facts(copy->rel,
                                     pg::expected_copy_rows(copy, 2 * facts.rows_wanted));
}

// On a row or two a batch gains nothing but the probes of foreign keys. A session whose last few
// loads were that small looks whether the next one is.
constexpr int kFewestRows = 3;
int64 tiny_loads_in_a_row = 0;

bool is_tiny(CopyFromState copy) {
    constexpr int kHabit = 4;
    return tiny_loads_in_a_row >= kHabit && copy->rel->trigdesc == nullptr &&
           pg::expected_copy_rows(copy, kFewestRows) < kFewestRows;
}

// Notes all that makes a row, and returns what forbids batches, if anything.
std::optional<Cause> choose_id_source(CopyFromState copy, const Node* where, batch::Ids& ids) {
    const Oid table = RelationGetRelid(copy->rel);
    std::optional<Cause> cause;
    const auto consider = [&](const eligibility::Effects& effects, Place place) {
        ids.consider(effects);
        if (!cause && effects.runs_user_code()) cause = check_for_user_code(effects, place);
    };
    for (int i = 0; i < copy->num_defaults; i++)
        ids.consider(copy->defmap[i], pg::missing_default(copy, i)->expr);
    for (int i = 0; i < list_length(copy->attnumlist); i++) {
        const int number = list_nth_int(copy->attnumlist, i);
        consider(eligibility::effects_of_type(
                     TupleDescAttr(RelationGetDescr(copy->rel), number - 1)->atttypid),
                 Place::column(Place::Kind::Column, table, number));
        if (const Expr* marked = pg::marked_default(copy, number - 1)) {
            consider(eligibility::effects_of(marked),
                     Place::column(Place::Kind::Default, table, number));
        }
    }
    consider(eligibility::effects_of(where), eligibility::kStatement);
    // A line that is dropped uses up ids, and WHERE may read them.
    if (ids.choose_source(where == nullptr && !pg::BadLines::are_skipped(copy)))
        return std::nullopt;
    for (int i = 0; i < copy->num_defaults && !cause; i++) {
        cause =
            check_for_user_code(eligibility::effects_of(pg::missing_default(copy, i)->expr),
                                Place::column(Place::Kind::Default, table, copy->defmap[i] + 1));
    }
    return cause.value_or(Decline::VolatileExpression);
}

// Decline::SqlFunction means that nothing else is in the way.
std::optional<Cause> check_load(CopyFromState copy, const Node* where, batch::Ids& ids,
                                TableFacts& facts) {
    facts = facts_for(copy);
    const std::optional<Cause> decline = eligibility::check_copy_target(copy->rel, facts);
    if (decline && decline != Decline::SqlFunction) return decline;
    const std::optional<Cause> user_code = choose_id_source(copy, where, ids);
    return user_code ? user_code : decline;
}

class StockCopy final : pg::CopyWatch {
  public:
    StockCopy(CopyFromState copy, const Cause& reason, bool may_take_over)
        : CopyWatch(copy),
          where_(copy->whereClause),
          reason_(reason),
          may_take_over_(may_take_over) {}

    uint64 run() {
        if (!may_take_over_) report_copy(copy_->rel, reason_);
        const uint64 rows = CopyWatch::run();
        if (may_take_over_) report_copy(copy_->rel, reason_);
        return rows + rows_batched_;
    }

  private:
    void see_row(const pg::CopyPosition& position) override {
        wrap_new_partitions(position);
        if (may_take_over_) decide(position);
        if (!may_take_over_ && copy_->rel->rd_rel->relkind != RELKIND_PARTITIONED_TABLE) stop();
    }

    // Each round visits all the partitions so far, so it waits for as many rows.
    void wrap_new_partitions(const pg::CopyPosition& position) {
        EState* estate = position.node->ps.state;
        const int partitions = list_length(estate->es_tuple_routing_result_relations);
        if (partitions == partitions_seen_ || position.rows_before < next_round_) return;
        wrap_indexes_and_key_checks(estate);
        partitions_seen_ = partitions;
        next_round_ = position.rows_before + partitions;
    }

    void decide(const pg::CopyPosition& position) {
        batch::Ids ids;
        TableFacts facts;
        std::optional<Cause> decline = check_load(copy_, where_, ids, facts);
        if (decline == Decline::SqlFunction) {
            decline =
                eligibility::check_as_planned(position.node->resultRelInfo, eligibility::kInserts);
            // Constraints and generated columns are planned at the first row.
            if (decline) reason_ = *decline;
            if (decline && position.rows_before == 0) return;
        }
        if (!decline && !is_between_buffers()) {
            reason_ = Decline::FewRows;
            end_buffer();
            return;
        }
        may_take_over_ = false;
        report_copy(copy_->rel, decline);
        if (decline) return;
        count(Counter::CopyRows, position.rows_before);
        take_over([&] {
            const copy::Loaded loaded = copy::copy_remaining_rows(copy_, position, ids, facts);
            rows_batched_ = loaded.rows;
            return loaded.rows_excluded;
        });
    }

    const Node* where_;
    Cause reason_;
    bool may_take_over_;
    int partitions_seen_ = -1;
    int64 next_round_ = 0;
    uint64 rows_batched_ = 0;
};
static_assert(std::is_trivially_destructible_v<StockCopy>);

std::optional<Cause> check_options(CopyFromState copy) {
    if (copy->opts.convert_selectively) return causes::kCopyConvert;
    if (copy->opts.freeze && !pg::may_freeze(copy->rel)) return causes::kCopyFreeze;
    if (is_tiny(copy)) return Decline::FewRows;
    return std::nullopt;
}

uint64 move_rows(CopyFromState copy, ParseState* parser) {
    Relation table = copy->rel;
    if (const std::optional<Cause> decline = check_options(copy)) {
        report_copy(table, decline);
        return CopyFrom(copy);
    }
    batch::Ids ids;
    TableFacts facts;
    const std::optional<Cause> decline = check_load(copy, copy->whereClause, ids, facts);
    const bool is_judged_later = decline ? decline == Decline::SqlFunction
                                         : table->rd_rel->relkind == RELKIND_RELATION &&
                                               eligibility::has_statement_trigger(table);
    if (is_judged_later) {
        if (pg::CopyWatch::sees_all_rows(copy)) {
            return StockCopy(copy, decline.value_or(Decline::FewRows), true).run();
        }
        if (copy->attnumlist == NIL) return StockCopy(copy, Decline::CopyOption, false).run();
        const Place first = Place::column(Place::Kind::Column, RelationGetRelid(table),
                                          linitial_int(copy->attnumlist));
        return StockCopy(copy, causes::kCopyDefault.at(first), false).run();
    }
    if (decline) {
        const uint64 rows = StockCopy(copy, *decline, false).run();
        if (decline == Decline::PartitionsUnchecked) eligibility::count_unbatched_rows(table, rows);
        return rows;
    }
    report_copy(table, std::nullopt);
    return copy::copy_rows(copy, parser, ids, facts);
}

// Mirrors DoCopy. Returns nothing for a WHERE that is left to it.
std::optional<uint64> copy_into(Relation table, const CopyStmt* statement, const char* text) {
    ParseState* parser = make_parsestate(nullptr);
    parser->p_sourcetext = text;
    ParseNamespaceItem* item =
        addRangeTableEntryForRelation(parser, table, RowExclusiveLock, nullptr, false, false);
    pg::require_insert_right(item);
    // The statement may belong to a cached plan, and analysis scribbles on its input.
    const std::optional<Node*> where = pg::plan_copy_where(
        parser, item, static_cast<Node*>(copyObjectImpl(statement->whereClause)));
    if (!where) return std::nullopt;
    check_rights(parser, item, table, statement->attlist);
    CopyFromState copy =
        BeginCopyFrom(parser, table, *where, statement->filename, statement->is_program, nullptr,
                      statement->attlist, statement->options);
    const uint64 rows = move_rows(copy, parser);
    tiny_loads_in_a_row = rows < kFewestRows ? tiny_loads_in_a_row + 1 : 0;
    EndCopyFrom(copy);
    free_parsestate(parser);
    return rows;
}

}  // namespace

std::optional<uint64> try_copy(const CopyStmt* statement, const char* text) {
    if (const std::optional<Cause> decline = check_statement(statement)) {
        report({Command::Copy, statement->relation->relname},
               eligibility::Verdict::batched_unless(decline));
        return std::nullopt;
    }
    Relation table = table_openrv(statement->relation, RowExclusiveLock);
    const std::optional<Cause> refusal = eligibility::check_row_security(table);
    const std::optional<uint64> rows = refusal ? std::nullopt : copy_into(table, statement, text);
    if (!rows) report_copy(table, refusal.value_or(causes::kCopyWhere));
    table_close(table, NoLock);
    return rows;
}

}  // namespace seqcache::hooks
