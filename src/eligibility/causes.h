// Every cause that has more to say than its counter's description.
//
// Each tells a DBA what stands in the way. It asks for a change only if one is open to them, and
// otherwise says what is faster all the same.
#pragma once

#include "eligibility/cause.h"

namespace seqcache::eligibility::causes {

// Settings and libraries

constexpr Cause kInsertOff{
    Decline::SwitchedOff, "batching is switched off; turn on %s", {Place::Kind::InsertSettings}};
constexpr Cause kCopyOff{Decline::SwitchedOff, kInsertOff.wording, {Place::Kind::CopySettings}};
constexpr Cause kWriteSetOff{Decline::SwitchedOff,
                             "collecting index entries is switched off; turn on %s",
                             {Place::Kind::WriteSetSettings}};
constexpr Cause kEarlierLibrary{
    Decline::EarlierHook,
    "%s was loaded before seqcache and must see each COPY; INSERT is not affected",
    {Place::Kind::EarlierLibrary}};
constexpr Cause kLibraryOrder{Decline::EarlierHook,
                              "%s was loaded before seqcache and must see each COPY; list seqcache "
                              "first in shared_preload_libraries, where both work",
                              {Place::Kind::EarlierLibrary}};

// Functions

constexpr Cause kUserCode{Decline::VolatileExpression,
                          "%s, which could see the statement's own rows; if built-in functions "
                          "that are not volatile can do that job, use them"};
constexpr Cause kChangingResult{Decline::VolatileExpression,
                                "%s, whose result depends on when it runs; such a call allows "
                                "batches only in a default or in the query that makes the rows"};
constexpr Cause kSqlFunction{Decline::SqlFunction,
                             "%s, which stands in the way until the server has inlined it; that "
                             "needs a body of one expression of built-in functions, as immutable "
                             "and as strict as the function is declared to be"};
constexpr Cause kUnseenBody{
    Decline::SqlFunction,
    "%s, whose body this view does not read; statements are batched all the same if the server "
    "inlines it into built-in functions, and seqcache.compare shows whether it does"};
constexpr Cause kSqlInPartitions{Decline::VolatileExpression,
                                 "%s, which is not inlined in time for a partitioned table; write "
                                 "its expression in place of the call, or name the partition"};
constexpr Cause kKeyComparison{Decline::VolatileExpression,
                               "%s compares old and new keys with code that could see the "
                               "statement's own rows; each btree entry is still added faster"};

// Tables

constexpr Cause kForeignTarget{
    Decline::ForeignTable, "%s keeps its rows elsewhere; seqcache can help only where they are"};
constexpr Cause kForeignSource{Decline::ForeignTable,
                               "the statement reads %s, whose wrapper could see the statement's "
                               "own rows; each btree entry is still added faster"};
constexpr Cause kNotATable{Decline::TableKind,
                           "%s is not a table; statements that name its tables can be batched"};
constexpr Cause kNotHeap{Decline::TableKind,
                         "%s is a system catalog, or has another access method than heap"};
constexpr Cause kPlainStorage{
    Decline::TableKind, "%s has STORAGE PLAIN; with its type's usual storage it would be batched"};
constexpr Cause kDetaching{Decline::VolatileExpression,
                           "%s is being detached; if that was interrupted, finish it with ALTER "
                           "TABLE ... DETACH PARTITION ... FINALIZE"};
constexpr Cause kLockedPartition{
    Decline::PartitionsUnchecked,
    "%s cannot be examined until another session releases its lock on it"};
constexpr Cause kManyPartitions{
    Decline::PartitionsUnchecked,
    "too few rows have come yet to pay for examining the partitions of "
    "%s; send about 100 rows for each partition, or name the partition"};

// Triggers

constexpr Cause kBeforeRowTrigger{Decline::BeforeRowTrigger,
                                  "BEFORE ROW %s, which could see the statement's own rows; if a "
                                  "default or a generated column can do that job, use it"};
constexpr Cause kBeforeChangeTrigger{
    Decline::BeforeRowTrigger,
    "BEFORE ROW %s, which could see the statement's own rows; each "
    "btree entry is still added faster"};
constexpr Cause kChangedByTrigger{
    Decline::StatementTrigger,
    "a definition has changed since the statement began, and statement %s; if that changes "
    "definitions, do so in an earlier statement"};
constexpr Cause kChangedMeanwhile{Decline::StatementTrigger,
                                  "a definition has changed since the statement began, perhaps by "
                                  "a trigger or function that it ran, or by its own CREATE TABLE"};
constexpr Cause kTriggerOfOtherPart{
    Decline::StatementTrigger,
    "statement %s, and could run between two rows; write to that table in a statement of its own"};
constexpr Cause kTriggerBeforeDomains{Decline::StatementTrigger,
                                      "statement %s, which could change a column's domain before "
                                      "the rows reach their partitions; INSERT is not affected"};
constexpr Cause kTriggerInPartitions{
    Decline::PartitionTriggers,
    "AFTER ROW %s, which would get the partitions' rows in another order; INSERT, and COPY into "
    "one partition, are not affected"};
constexpr Cause kCapturesGenerated{
    Decline::PartitionTriggers,
    "%s with a transition table, in which batches would show other values of a generated column; "
    "statements that name a partition can be batched"};

// The statement's form

constexpr Cause kReadsSequence{
    Decline::UnusualSource, "the statement reads %s as a table; read it in an earlier statement"};
constexpr Cause kSample{Decline::UnusualSource,
                        "the statement uses TABLESAMPLE; each btree entry is still added faster"};
constexpr Cause kTableFunction{
    Decline::UnusualSource,
    "the statement uses XMLTABLE or JSON_TABLE; each btree entry is still added faster"};
constexpr Cause kUnknownNode{
    Decline::UnusualSource,
    "the plan has a step that seqcache does not know, such as another extension's scan; each "
    "btree entry is still added faster"};
constexpr Cause kStalePlan{Decline::UnusualSource, "the plan does not fit the columns of %s"};
constexpr Cause kReturnsHeader{Decline::UnusualSource,
                               "the statement reads xmin, xmax, cmin or cmax of rows that go "
                               "through partitioned %s; leave that out, or name the partition"};
constexpr Cause kLateWith{Decline::UnusualSource,
                          "a subquery in RETURNING, ON CONFLICT or a policy may read a WITH "
                          "clause; index entries are still added faster"};
constexpr Cause kWritingWith{Decline::ModifyingCte,
                             "the statement has a WITH clause that changes data; if that can be "
                             "a statement of its own, make it one"};
constexpr Cause kEntangledReader{
    Decline::ModifyingCte,
    "the part of the statement that reads the INSERT's rows also writes or locks rows, uses a "
    "sequence, random numbers or the clock, or shares a WITH clause with it; if the INSERT can be "
    "a statement of its own, make it one"};

// ON CONFLICT DO UPDATE

#define SEQCACHE_UPSERT(text) \
    Decline::OnConflictUpdate, text "; index entries are still added faster"
constexpr Cause kUpsertGenerates{SEQCACHE_UPSERT("ON CONFLICT DO UPDATE would compute %s twice")};
constexpr Cause kUpsertTrigger{
    SEQCACHE_UPSERT("AFTER STATEMENT %s, which rules out batches for ON CONFLICT DO UPDATE")};
constexpr Cause kUpsertCaptures{SEQCACHE_UPSERT(
    "%s with a transition table, which rules out batches for ON CONFLICT DO UPDATE")};
constexpr Cause kUpsertReadsHeader{
    SEQCACHE_UPSERT("the source of ON CONFLICT DO UPDATE reads xmin, xmax, cmin or cmax")};
constexpr Cause kUpsertOrder{SEQCACHE_UPSERT(
    "%s in ON CONFLICT DO UPDATE, and batches could change the order of such calls")};
constexpr Cause kUpsertSubquery{SEQCACHE_UPSERT(
    "ON CONFLICT DO UPDATE runs a subquery for each row in a policy or in RETURNING")};
#undef SEQCACHE_UPSERT

// COPY

constexpr Cause kCopyReadOnly{Decline::CopyRefused,
                              "the transaction is read-only, or in parallel mode"};
constexpr Cause kCopyFileRights{
    Decline::CopyRefused,
    "this role may not read the server's files or run its programs; COPY FROM STDIN needs neither"};
constexpr Cause kCopyRowSecurity{Decline::CopyRefused,
                                 "PostgreSQL refuses COPY FROM, because row-level security on %s "
                                 "applies to this role; use INSERT"};
constexpr Cause kCopyFreeze{Decline::CopyRefused,
                            "FREEZE needs a plain table that this subtransaction has created or "
                            "truncated, and no earlier snapshot or cursor"};
constexpr Cause kCopyConvert{Decline::CopyOption,
                             "COPY has the option convert_selectively; leave it out"};
constexpr Cause kCopyWhere{Decline::CopyOption,
                           "COPY's WHERE reads the whole row, or a generated or system column; "
                           "let it name plain columns"};
constexpr Cause kCopyDefault{Decline::CopyOption,
                             "COPY's option DEFAULT applies to its first %s, and the table has a "
                             "statement trigger or calls a SQL function; begin with a column that "
                             "has no default"};

}  // namespace seqcache::eligibility::causes
