#include "hooks/report.h"

namespace seqcache::hooks {

using eligibility::Level;

const char* in_words(eligibility::Verdict verdict) {
    if (verdict.level == Level::Batches) return "batched";
    return psprintf("not batched%s%s (level: %s)", verdict.reason ? ": " : "",
                    verdict.reason ? describe(*verdict.reason) : "",
                    verdict.level == Level::WriteSet ? "write set" : "single rows");
}

void announce(Command command, const char* table, eligibility::Verdict verdict) {
    constexpr std::array kOpenings = {"INSERT into", "COPY into",  "CREATE TABLE AS into",
                                      "UPDATE of",   "MERGE into", "DELETE from"};
    ereport(NOTICE, errmsg("seqcache: %s \"%s\" is %s", kOpenings[static_cast<int>(command)], table,
                           in_words(verdict)));
}

}  // namespace seqcache::hooks
