// Counts of work by path, and the reasons for leaving a statement to stock code.
#pragma once

#include "pg/server.h"

namespace seqcache {

// clang-format off
#define SEQCACHE_COUNTERS(X) \
    X(InsertStatements, "insert_statements", \
      "INSERT statements whose rows were written in batches") \
    X(InsertRows, "insert_rows", \
      "rows that batched INSERT statements took in, including any that ON CONFLICT skipped or " \
      "updated") \
    X(CopyStatements, "copy_statements", \
      "COPY FROM statements whose rows were written in batches") \
    X(CopyRows, "copy_rows", "rows that batched COPY statements took in") \
    X(CopyLinesDeclined, "copy_lines_declined", \
      "lines of batched COPY statements that PostgreSQL's own, slower parser had to read") \
    X(CopyFieldsDeclined, "copy_fields_declined", \
      "values in batched COPY statements that PostgreSQL had to convert, because seqcache does " \
      "not read their type or spelling") \
    X(CreateTableStatements, "create_table_statements", \
      "CREATE TABLE AS, SELECT INTO, and CREATE or REFRESH MATERIALIZED VIEW statements whose " \
      "rows were written in batches") \
    X(CreateTableRows, "create_table_rows", \
      "rows that batched CREATE TABLE AS and similar statements wrote") \
    X(UpsertDirectRows, "upsert_direct_rows", \
      "rows of INSERT ... ON CONFLICT whose key was free, and that went in as cheaply as those " \
      "of a plain INSERT") \
    X(WriteSetStatements, "write_set_statements", \
      "statements, such as UPDATE and MERGE, that wrote their rows one by one but added their " \
      "index entries in sorted groups") \
    X(WriteSetEntries, "write_set_entries", \
      "index entries of rows written one by one that were added in sorted groups") \
    X(SingleRowStatements, "single_row_statements", \
      "writing statements that handled both their rows and their index entries one by one") \
    X(ReusedExpressions, "reused_expressions", \
      "statements that did not have to prepare their table's constraints and index expressions, " \
      "because an earlier statement had") \
    X(SequenceValues, "sequence_values", \
      "sequence values that seqcache took itself, without a call of nextval for each") \
    X(RandomUuids, "random_uuids", \
      "random uuids whose bytes were fetched from the random source together with others'") \
    X(CurrvalHits, "currval_hits", \
      "calls of seqcache.currval that seqcache answered itself") \
    X(IndexAppends, "index_appends", \
      "entries that seqcache added at the end of a btree index, as for rising ids") \
    X(IndexRunEntries, "index_run_entries", \
      "entries that seqcache added elsewhere in a btree index") \
    X(IndexWholeLeaves, "index_whole_leaves", "new btree pages that were filled in one step") \
    X(GinEntries, "gin_entries", \
      "entries that seqcache added to a GIN index; those that it also moved out of the pending " \
      "list count twice") \
    X(LookupHits, "lookup_hits", "index searches that went straight to the right page") \
    X(LookupMisses, "lookup_misses", \
      "index searches that seqcache tried to shorten, but that had to start at the top of the " \
      "index") \
    X(FkeyProbes, "fkey_probes", \
      "foreign-key checks that found and locked the referenced row without running a query") \
    X(FkeyMemoHits, "fkey_memo_hits", \
      "foreign-key checks that were skipped, because the referenced row had just been found " \
      "and locked") \
    X(FkeyFallbacks, "fkey_fallbacks", \
      "foreign-key checks that seqcache handed back to PostgreSQL's own query")

#define SEQCACHE_DECLINES(X) \
    X(SwitchedOff, "switched_off", \
      "one of the settings seqcache.enabled, batch_insert, batch_copy, write_set and " \
      "btree_writes is switched off; seqcache.explain says which") \
    X(FewRows, "few_rows", "the statement has too few rows; send more rows per statement") \
    X(PartialFetch, "partial_fetch", \
      "the caller fetches only some of the RETURNING rows, as RETURNING INTO does; index " \
      "entries are still added faster") \
    X(OnConflictUpdate, "on_conflict_update", \
      "ON CONFLICT DO UPDATE comes with something that needs its rows one by one, such as a " \
      "stored generated column or an AFTER STATEMENT trigger; index entries are still added " \
      "faster") \
    X(ModifyingCte, "modifying_cte", \
      "the statement has a WITH clause that changes data, and its parts must take turns row by " \
      "row; a part that is run as a statement of its own can be batched") \
    X(RowLocks, "row_locks", \
      "the query that makes the rows locks others, with FOR UPDATE or the like; index entries " \
      "are still added faster") \
    X(UnusualSource, "unusual_source", \
      "the statement reads something unusual, such as a sequence as a table, TABLESAMPLE, " \
      "XMLTABLE, JSON_TABLE or another extension's scan; each btree entry is still added " \
      "faster") \
    X(VolatileExpression, "volatile_expression", \
      "the statement or its table calls a function that could see the statement's own rows, " \
      "such as one in PL/pgSQL; seqcache.tables and seqcache.explain name it") \
    X(SqlFunction, "sql_function", \
      "a constraint, index or generated column calls a SQL function that PostgreSQL has not " \
      "inlined, that is, replaced by its body; seqcache.tables and seqcache.explain name it") \
    X(BeforeRowTrigger, "before_row_trigger", \
      "the table or a partition has a BEFORE ROW trigger, which could see the statement's own " \
      "rows; each btree entry and foreign-key check is still faster") \
    X(StatementTrigger, "statement_trigger", \
      "a statement trigger could run between two rows, or a table's definition changed or " \
      "could change while the statement ran; each btree entry is still added faster") \
    X(ForeignTable, "foreign_table", \
      "the statement reads or writes a foreign table; seqcache can speed up writing to one " \
      "only on the server that keeps its rows") \
    X(TableKind, "table_kind", \
      "the target is a view, a system catalog or a table with another access method than heap, " \
      "or a materialized view with a column set to STORAGE PLAIN") \
    X(PartitionsUnchecked, "partitions_unchecked", \
      "another session has locked a partition, or too few rows have come to pay for examining " \
      "all the partitions; about 100 rows for each are enough") \
    X(RoutesRows, "routes_rows", \
      "an UPDATE of the partition key, or a MERGE that inserts, may send rows to a " \
      "subpartition or to a partition that it does not read; each btree entry is still added " \
      "faster") \
    X(PartitionTriggers, "partition_triggers", \
      "a partitioned table has an AFTER ROW trigger and is loaded by COPY, or has both a " \
      "transition table and a stored generated column; statements that name a partition are " \
      "not affected") \
    X(CopyOption, "copy_option", \
      "COPY has an unusual form, such as a WHERE that reads the whole row or a generated or " \
      "system column; seqcache.explain says which") \
    X(CopyRefused, "copy_refused", \
      "COPY was left to PostgreSQL to refuse, for lack of rights, row-level security, a " \
      "read-only transaction or the conditions of FREEZE") \
    X(EarlierHook, "earlier_hook", \
      "a library that was loaded before seqcache must see each COPY; INSERT is not affected, " \
      "and seqcache.tables says whether another order is known to help")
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
