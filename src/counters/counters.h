// Counts of work by path, and the reasons for leaving a statement to stock code.
#pragma once

#include "pg/server.h"

namespace seqcache {

// clang-format off
#define SEQCACHE_COUNTERS(X) \
    X(InsertStatements, "insert_statements", "INSERT statements batched") \
    X(InsertRows, "insert_rows", "rows read by batched INSERT statements") \
    X(CopyStatements, "copy_statements", "COPY statements batched") \
    X(CopyRows, "copy_rows", "rows read by batched COPY statements") \
    X(CopyLinesDeclined, "copy_lines_declined", \
      "lines of batched COPY statements that the server's own parser read") \
    X(CopyFieldsDeclined, "copy_fields_declined", \
      "fields of the other lines that went to their type's input function") \
    X(CreateTableStatements, "create_table_statements", \
      "CREATE TABLE AS, SELECT INTO and materialized view statements batched") \
    X(CreateTableRows, "create_table_rows", "rows written by those") \
    X(UpsertDirectRows, "upsert_direct_rows", \
      "rows of ON CONFLICT statements that went in without speculation") \
    X(WriteSetStatements, "write_set_statements", \
      "statements whose rows stock code wrote, and whose index entries were collected") \
    X(WriteSetEntries, "write_set_entries", "index entries collected from stock code") \
    X(SingleRowStatements, "single_row_statements", \
      "writing statements with neither batches nor a write set") \
    X(ReusedExpressions, "reused_expressions", \
      "statements that got their table's constraints and index expressions ready compiled") \
    X(SequenceValues, "sequence_values", "values drawn straight from a sequence's page") \
    X(RandomUuids, "random_uuids", "random uuids made from bytes that were drawn ahead") \
    X(CurrvalHits, "currval_hits", "currval calls answered from the cache") \
    X(IndexAppends, "index_appends", "btree entries added after an index's last key") \
    X(IndexRunEntries, "index_run_entries", "btree entries added elsewhere") \
    X(IndexWholeLeaves, "index_whole_leaves", "btree leaves that were filled as they were added") \
    X(LookupHits, "lookup_hits", "lookups answered from a hinted leaf") \
    X(LookupMisses, "lookup_misses", "lookups with no good hint") \
    X(FkeyProbes, "fkey_probes", "foreign-key parents found and locked by a direct probe") \
    X(FkeyMemoHits, "fkey_memo_hits", "foreign-key checks of a parent that needed no new probe") \
    X(FkeyFallbacks, "fkey_fallbacks", "foreign-key checks handed to the stock trigger")

#define SEQCACHE_DECLINES(X) \
    X(SwitchedOff, "switched_off", \
      "batching is switched off; turn on seqcache.enabled, batch_insert and batch_copy") \
    X(FewRows, "few_rows", "the statement has too few rows; send more rows per statement") \
    X(PartialFetch, "partial_fetch", \
      "the caller asked for only some of the RETURNING rows; fetch them all") \
    X(OnConflictUpdate, "on_conflict_update", \
      "ON CONFLICT DO UPDATE meets a generated column, a statement trigger after it, a subquery " \
      "in a policy, xmax or a sequence; its index entries are still collected") \
    X(ModifyingCte, "modifying_cte", \
      "the INSERT takes turns with another part of the statement that writes or locks rows, " \
      "draws ids or reads the same WITH clause; make it a statement of its own") \
    X(RowLocks, "row_locks", "the source locks rows; lock them in an earlier statement") \
    X(UnusualSource, "unusual_source", \
      "the statement reads a sequence as a table, a sample, XMLTABLE, JSON_TABLE, a custom " \
      "scan, a routed row's xmin, or a WITH clause from RETURNING; do that in another statement") \
    X(VolatileExpression, "volatile_expression", \
      "a volatile, SQL or PL function could see the statement's own rows; write the expression " \
      "with built-in functions") \
    X(SqlFunction, "sql_function", \
      "a constraint, index or generated column calls a SQL function, which allows batches only " \
      "once the server has inlined it; make it one expression of built-in functions") \
    X(BeforeRowTrigger, "before_row_trigger", \
      "a BEFORE ROW trigger could see the statement's own rows; use a default, a generated " \
      "column or an AFTER trigger") \
    X(StatementTrigger, "statement_trigger", \
      "a statement trigger runs in mid-statement, has changed a definition, or could change a " \
      "domain during a COPY into partitions; do the trigger's work in an earlier statement") \
    X(ForeignTable, "foreign_table", \
      "a foreign table takes part; load seqcache on the server that stores the rows") \
    X(TableKind, "table_kind", "the target is not a user's heap table; insert into one directly") \
    X(PartitionsUnchecked, "partitions_unchecked", \
      "a partition is locked, or too few rows have come yet to pay for checking so many " \
      "partitions; send more rows per statement") \
    X(RoutesRows, "routes_rows", \
      "rows may go to a partition that the statement has not locked, or through a subpartition; " \
      "leave the partition key as it is, or name the partition") \
    X(PartitionTriggers, "partition_triggers", \
      "stock shows a partitioned table's AFTER triggers another order of COPY's rows, or no " \
      "generated values in a transition table; name the partition") \
    X(CopyOption, "copy_option", \
      "COPY has an undocumented option, or its WHERE reads the whole row or a generated or " \
      "system column; leave that out") \
    X(CopyRefused, "copy_refused", \
      "rights, row-level security, a read-only transaction or the conditions for FREEZE forbid " \
      "this COPY") \
    X(EarlierHook, "earlier_hook", \
      "a library that was loaded earlier must see each COPY; list seqcache first in " \
      "shared_preload_libraries, unless that library has to be")
// clang-format on

#define SEQCACHE_ENUMERATOR(id, name, description) id,
enum class Counter : uint8 { SEQCACHE_COUNTERS(SEQCACHE_ENUMERATOR) End };
// Why a statement is left to the stock executor.
enum class Decline : uint8 { SEQCACHE_DECLINES(SEQCACHE_ENUMERATOR) End };
#undef SEQCACHE_ENUMERATOR

namespace counters {

// Counters are numbered first, then declines.
constexpr int kFirstDecline = static_cast<int>(Counter::End);
constexpr int kCount = kFirstDecline + static_cast<int>(Decline::End);

struct Label {
    const char* name;
    const char* description;
};

extern const std::array<Label, kCount> labels;
extern std::array<uint64, kCount> session;

// The cluster's total if the library is in shared_preload_libraries, else the session's.
uint64 total(int counter);
bool are_shared();
void reset();
void install();

}  // namespace counters

inline void count(Counter counter, uint64 amount = 1) {
    counters::session[static_cast<int>(counter)] += amount;
}

inline int number_of(Decline reason) { return counters::kFirstDecline + static_cast<int>(reason); }
inline void count(Decline reason) { counters::session[number_of(reason)]++; }
inline const char* describe(Decline reason) {
    return counters::labels[number_of(reason)].description;
}

}  // namespace seqcache
