#include "hooks/report.h"

#include "settings/settings.h"

namespace seqcache::hooks {
namespace {

using eligibility::Level;

Counter counter_for(Command command, Level level) {
    if (level == Level::WriteSet) return Counter::WriteSetStatements;
    if (level == Level::SingleRows) return Counter::SingleRowStatements;
    return command == Command::Copy          ? Counter::CopyStatements
           : command == Command::CreateTable ? Counter::CreateTableStatements
                                             : Counter::InsertStatements;
}

}  // namespace

const char* in_words(eligibility::Verdict verdict) {
    if (verdict.level == Level::Batches) return "batched";
    return psprintf("not batched%s%s (level: %s)", verdict.reason ? ": " : "",
                    verdict.reason ? describe(*verdict.reason) : "",
                    verdict.level == Level::WriteSet ? "write set" : "single rows");
}

void report(Command command, const char* table, eligibility::Verdict verdict) {
    count(counter_for(command, verdict.level));
    if (verdict.reason) count(*verdict.reason);
    if (likely(!settings.explain)) return;
    constexpr std::array kOpenings = {"INSERT into", "COPY into",  "CREATE TABLE AS into",
                                      "UPDATE of",   "MERGE into", "DELETE from"};
    ereport(NOTICE, errmsg("seqcache: %s \"%s\" is %s", kOpenings[static_cast<int>(command)], table,
                           in_words(verdict)));
}

}  // namespace seqcache::hooks
