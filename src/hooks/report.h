// Counts each writing statement by its level, and tells whoever asks why it has that level.
#pragma once

#include "eligibility/level.h"
#include "pg/explain.h"
#include "settings/settings.h"

namespace seqcache::hooks {

enum class Command : uint8 { Insert, Copy, CreateTable, Update, Merge, Delete };

// A statement, or one of its parts that write.
struct Subject {
    Command command;
    const char* name;                        // of its table
    Relation table = nullptr;                // if that is open, and is not a new one
    const PlannedStmt* statement = nullptr;  // unless it is a COPY
    const ModifyTableState* node = nullptr;
};

// A verdict in the manual's words. The strings last only while the observer is called.
struct Report {
    const char* subject;  // such as: INSERT into "t"
    const char* level;
    // Why not a higher level, and then what stays at stock's speed, on one line. Null if neither.
    const char* reason;
    bool is_main;  // not a WITH clause, nor a rule's further action
};

// Hears of every writing statement while it is set.
extern void (*observer)(const Report& report);

inline Command command_of(const ModifyTableState* node) {
    return node->operation == CMD_INSERT   ? Command::Insert
           : node->operation == CMD_UPDATE ? Command::Update
           : node->operation == CMD_MERGE  ? Command::Merge
                                           : Command::Delete;
}

// For EXPLAIN: "batched", or "not batched" with the reason and the level, and the notes.
pg::Explanation explanation_of(const ModifyTableState* node, const eligibility::Verdict& verdict);

void announce(const Subject& subject, const eligibility::Verdict& verdict);
void announce(const ModifyTableState* node, const eligibility::Verdict& verdict);

inline Counter counter_for(Command command, eligibility::Level level) {
    if (level == eligibility::Level::WriteSet) return Counter::WriteSetStatements;
    if (level == eligibility::Level::SingleRows) return Counter::SingleRowStatements;
    return command == Command::Copy          ? Counter::CopyStatements
           : command == Command::CreateTable ? Counter::CreateTableStatements
                                             : Counter::InsertStatements;
}

inline Command command_of(const Subject& subject) { return subject.command; }

// For a Subject or a ModifyTableState*.
template <typename Writer = Subject>
void report(const Writer& writer, const eligibility::Verdict& verdict) {
    count(counter_for(command_of(writer), verdict.level));
    if (verdict.reason) count(verdict.reason->decline);
    if (unlikely(settings.explain || observer != nullptr)) announce(writer, verdict);
}

}  // namespace seqcache::hooks
