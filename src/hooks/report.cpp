#include "hooks/report.h"

namespace seqcache::hooks {

using eligibility::Level;

void (*observer)(const Report& report) = nullptr;

const char* in_words(eligibility::Verdict verdict) {
    if (verdict.level == Level::Batches) return "batched";
    return psprintf("not batched%s%s (level: %s)", verdict.reason ? ": " : "",
                    verdict.reason ? describe(*verdict.reason) : "",
                    verdict.level == Level::WriteSet ? "write set" : "single rows");
}

void announce(Command command, const char* table, eligibility::Verdict verdict, bool is_main) {
    constexpr std::array kOpenings = {"INSERT into", "COPY into",  "CREATE TABLE AS into",
                                      "UPDATE of",   "MERGE into", "DELETE from"};
    constexpr std::array kLevels = {"batches", "write set", "single rows"};
    const char* subject = psprintf("%s \"%s\"", kOpenings[static_cast<int>(command)], table);
    if (observer != nullptr) {
        observer({subject, kLevels[static_cast<int>(verdict.level)],
                  verdict.reason ? describe(*verdict.reason) : nullptr, is_main});
    }
    if (settings.explain) ereport(NOTICE, errmsg("seqcache: %s is %s", subject, in_words(verdict)));
}

}  // namespace seqcache::hooks
