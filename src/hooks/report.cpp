#include "hooks/report.h"

#include "advice/remainder.h"
#include "advice/tracing.h"
#include "advice/wording.h"
#include "eligibility/targets.h"

namespace seqcache::hooks {
namespace {

using eligibility::Level;
using eligibility::Verdict;

const char* name_of(Level level) {
    constexpr std::array kLevels = {"batches", "write set", "single rows"};
    return kLevels[static_cast<int>(level)];
}

Subject subject_of(const ModifyTableState* node) {
    Relation table = node->rootResultRelInfo->ri_RelationDesc;
    return {command_of(node), RelationGetRelationName(table), table, node->ps.state->es_plannedstmt,
            node};
}

const char* reason_for(const Subject& subject, const Verdict& verdict) {
    if (!verdict.reason) return nullptr;
    const eligibility::Cause cause =
        subject.statement != nullptr
            ? advice::traced(*verdict.reason, subject.statement, subject.node)
            : *verdict.reason;
    return advice::in_words(
        cause, subject.table != nullptr ? RelationGetRelid(subject.table) : InvalidOid);
}

// A tiny statement gets none. Little in it is faster, and a trigger may run one for each row of a
// statement that is being timed.
List* notes_for(const Subject& subject, const Verdict& verdict) {
    if (subject.table == nullptr || subject.command == Command::Delete || !settings.enabled ||
        verdict.reason == Decline::FewRows) {
        return NIL;
    }
    const eligibility::Events events =
        subject.node != nullptr ? eligibility::events_of(subject.node) : eligibility::kInserts;
    const advice::Remainder remainder(subject.table, events, advice::Remainder::Asker::Statement);
    List* notes = NIL;
    for (const char* note : remainder.notes) notes = lappend(notes, const_cast<char*>(note));
    return notes;
}

const char* verdict_in_words(Level level, const char* reason) {
    if (level == Level::Batches) return "batched";
    return psprintf("not batched%s%s (level: %s)", reason != nullptr ? ": " : "",
                    reason != nullptr ? reason : "", name_of(level));
}

// Null if there is nothing to join.
const char* joined(const char* text, const List* more, const char* separator) {
    for (const char* next : pg::Each<char>(more)) {
        text = text != nullptr ? psprintf("%s%s%s", text, separator, next) : next;
    }
    return text;
}

}  // namespace

void (*observer)(const Report& report) = nullptr;

pg::Explanation explanation_of(const ModifyTableState* node, const Verdict& verdict) {
    const Subject subject = subject_of(node);
    return {verdict_in_words(verdict.level, reason_for(subject, verdict)),
            notes_for(subject, verdict)};
}

void announce(const Subject& subject, const Verdict& verdict) {
    constexpr std::array kOpenings = {"INSERT into", "COPY into",  "CREATE TABLE AS into",
                                      "UPDATE of",   "MERGE into", "DELETE from"};
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "seqcache report", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    const char* opening =
        psprintf("%s \"%s\"", kOpenings[static_cast<int>(subject.command)], subject.name);
    const char* reason = reason_for(subject, verdict);
    const List* notes = notes_for(subject, verdict);
    if (observer != nullptr) {
        observer({opening, name_of(verdict.level), joined(reason, notes, " | "),
                  subject.node == nullptr || subject.node->canSetTag});
    }
    if (settings.explain) {
        ereport(NOTICE,
                errmsg("seqcache: %s is %s", opening, verdict_in_words(verdict.level, reason)),
                notes != NIL ? errdetail_internal("%s", joined(nullptr, notes, "\n")) : 0);
    }
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
}

void announce(const ModifyTableState* node, const Verdict& verdict) {
    announce(subject_of(node), verdict);
}

}  // namespace seqcache::hooks
