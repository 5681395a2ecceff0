// Decides on a COPY and makes the checks that the server would. copy_rows.cpp moves the rows.
#include "hooks/copy.h"

#include "copy/load.h"
#include "hooks/report.h"
#include "pg/compat.h"
#include "pg/copy_input.h"
#include "settings/settings.h"

namespace seqcache::hooks {
namespace {

bool has_earlier_hook = false;

bool is_plain_option(const DefElem* option) {
    constexpr std::array kPlain = {"format", "delimiter",      "null",       "header",  "quote",
                                   "escape", "force_not_null", "force_null", "encoding"};
    return std::any_of(kPlain.begin(), kPlain.end(),
                       [option](const char* name) { return strcmp(option->defname, name) == 0; });
}

// All that stock refuses before it opens the table is left to stock.
std::optional<Decline> check_statement(const CopyStmt* statement) {
    if (const std::optional<Decline> decline = check_copy_session()) return decline;
    if (statement->whereClause != nullptr) return Decline::CopyOption;
    for (const auto* option : pg::Each<DefElem>(statement->options)) {
        if (!is_plain_option(option)) return Decline::CopyOption;
    }
    const Oid role =
        statement->is_program ? ROLE_PG_EXECUTE_SERVER_PROGRAM : ROLE_PG_READ_SERVER_FILES;
    if (XactReadOnly || IsInParallelMode() ||
        (statement->filename != nullptr && !has_privs_of_role(GetUserId(), role))) {
        return Decline::CopyRefused;
    }
    return std::nullopt;
}

void check_rights(ParseState* parser, Relation table, List* column_names) {
    ParseNamespaceItem* item =
        addRangeTableEntryForRelation(parser, table, RowExclusiveLock, nullptr, false, false);
    const List* numbers = CopyGetAttnums(RelationGetDescr(table), table, column_names);
    Bitmapset* columns = nullptr;
    for (int i = 0; i < list_length(numbers); i++) {
        columns =
            bms_add_member(columns, list_nth_int(numbers, i) - FirstLowInvalidHeapAttributeNumber);
    }
    pg::check_insert_rights(parser, item, columns);
}

bool has_statement_trigger(Relation table) {
    return table->trigdesc != nullptr && table->trigdesc->trig_insert_before_statement;
}

// The writer cannot take over from CopyFrom, so the input must show that it pays for examining the
// partitions.
eligibility::TableFacts facts_for(CopyFromState copy) {
    const eligibility::TableFacts facts = eligibility::target_facts(copy->rel, 0);
    // A statement trigger comes before any of the input is read.
    if (facts.decline != Decline::PartitionsUnchecked || has_statement_trigger(copy->rel))
        return facts;
    // Twice as many, since the partitions may have partitions.
    return eligibility::target_facts(copy->rel,
                                     pg::expected_copy_rows(copy, 2 * facts.rows_wanted));
}

bool has_users_types(Relation table) {
    for (int i = 0; i < RelationGetNumberOfAttributes(table); i++) {
        if (TupleDescAttr(RelationGetDescr(table), i)->atttypid >= FirstNormalObjectId) return true;
    }
    return false;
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

std::optional<Decline> check_load(CopyFromState copy, batch::Ids& ids,
                                  eligibility::TableFacts& facts) {
    for (int i = 0; i < copy->num_defaults; i++)
        ids.consider(copy->defmap[i], pg::copy_default(copy, i));
    for (int i = 0; i < list_length(copy->attnumlist); i++) {
        const int column = list_nth_int(copy->attnumlist, i) - 1;
        ids.consider(eligibility::effects_of_type(
            TupleDescAttr(RelationGetDescr(copy->rel), column)->atttypid));
    }
    facts = facts_for(copy);
    if (const std::optional<Decline> decline = check_copy_target(copy->rel, facts)) return decline;
    return ids.settle(true) ? std::nullopt : std::optional(Decline::VolatileExpression);
}

uint64 copy_into(Relation table, const CopyStmt* statement, const char* text) {
    ParseState* parser = make_parsestate(nullptr);
    parser->p_sourcetext = text;
    check_rights(parser, table, statement->attlist);
    CopyFromState copy =
        BeginCopyFrom(parser, table, nullptr, statement->filename, statement->is_program, nullptr,
                      statement->attlist, statement->options);
    batch::Ids ids;
    eligibility::TableFacts facts;
    const std::optional<Decline> decline =
        is_tiny(copy) ? Decline::FewRows : check_load(copy, ids, facts);
    report(Command::Copy, RelationGetRelationName(table),
           eligibility::Verdict::batched_unless(decline));

    const uint64 rows = decline ? CopyFrom(copy) : copy::copy_rows(copy, parser, ids, facts);
    if (decline == Decline::PartitionsUnchecked) eligibility::count_unbatched_rows(table, rows);
    tiny_loads_in_a_row = rows < kFewestRows ? tiny_loads_in_a_row + 1 : 0;
    EndCopyFrom(copy);
    free_parsestate(parser);
    return rows;
}

}  // namespace

void leave_copy_to_earlier_hook() { has_earlier_hook = true; }

std::optional<Decline> check_copy_session() {
    if (!is_on(settings.batch_copy)) return Decline::SwitchedOff;
    if (has_earlier_hook) return Decline::EarlierHook;
    return std::nullopt;
}

std::optional<Decline> check_copy_target(Relation table, const eligibility::TableFacts& facts) {
    if (facts.decline) return facts.decline;
    if (facts.has_row_triggers && table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE) {
        return Decline::PartitionTriggers;
    }
    // It could add a constraint to a domain, when it is too late to decline.
    if (has_statement_trigger(table) && has_users_types(table)) return Decline::StatementTrigger;
    return std::nullopt;
}

std::optional<uint64> try_copy(const CopyStmt* statement, const char* text) {
    std::optional<Decline> decline = check_statement(statement);
    std::optional<uint64> rows;
    if (!decline) {
        Relation table = table_openrv(statement->relation, RowExclusiveLock);
        if (check_enable_rls(RelationGetRelid(table), InvalidOid, true) == RLS_ENABLED) {
            decline = Decline::CopyRefused;
        } else {
            rows = copy_into(table, statement, text);
        }
        table_close(table, NoLock);
    }
    if (decline)
        report(Command::Copy, statement->relation->relname,
               {eligibility::Level::SingleRows, decline});
    return rows;
}

}  // namespace seqcache::hooks
