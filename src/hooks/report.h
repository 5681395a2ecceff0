// Counts each writing statement by its level, and tells the user if seqcache.explain is on.
#pragma once

#include "eligibility/level.h"
#include "settings/settings.h"

namespace seqcache::hooks {

enum class Command : uint8 { Insert, Copy, CreateTable, Update, Merge, Delete };

// Such as "batched", or "not batched" with the reason and the level.
const char* in_words(eligibility::Verdict verdict);

// A verdict in the manual's words. The strings last only while the observer is called.
struct Report {
    const char* subject;  // such as: INSERT into "t"
    const char* level;
    const char* reason;  // why not a higher level, or null
    bool is_main;        // not a WITH clause, nor a rule's further action
};

// Hears of every writing statement while it is set.
extern void (*observer)(const Report& report);

void announce(Command command, const char* table, eligibility::Verdict verdict, bool is_main);

inline Counter counter_for(Command command, eligibility::Level level) {
    if (level == eligibility::Level::WriteSet) return Counter::WriteSetStatements;
    if (level == eligibility::Level::SingleRows) return Counter::SingleRowStatements;
    return command == Command::Copy          ? Counter::CopyStatements
           : command == Command::CreateTable ? Counter::CreateTableStatements
                                             : Counter::InsertStatements;
}

inline void report(Command command, const char* table, eligibility::Verdict verdict,
                   bool is_main = true) {
    count(counter_for(command, verdict.level));
    if (verdict.reason) count(*verdict.reason);
    if (unlikely(settings.explain || observer != nullptr)) {
        announce(command, table, verdict, is_main);
    }
}

inline void report(const ModifyTableState* node, eligibility::Verdict verdict) {
    const Command command = node->operation == CMD_INSERT   ? Command::Insert
                            : node->operation == CMD_UPDATE ? Command::Update
                            : node->operation == CMD_MERGE  ? Command::Merge
                                                            : Command::Delete;
    report(command, RelationGetRelationName(node->rootResultRelInfo->ri_RelationDesc), verdict,
           node->canSetTag);
}

}  // namespace seqcache::hooks
