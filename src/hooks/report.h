// Counts each INSERT and COPY by its fate, and tells the user if seqcache.explain is on.
#pragma once

#include "counters/counters.h"
#include "settings/settings.h"

namespace seqcache::hooks {

enum class Command : uint8 { Insert, Copy };

inline const char* verdict(std::optional<Decline> decline) {
    return decline ? psprintf("not batched: %s", describe(*decline)) : "batched";
}

inline void report(Command command, const char* table, std::optional<Decline> decline) {
    const bool is_copy = command == Command::Copy;
    if (decline) {
        count(*decline);
    } else {
        count(is_copy ? Counter::CopyStatements : Counter::InsertStatements);
    }
    if (unlikely(settings.explain)) {
        ereport(NOTICE, errmsg("seqcache: %s into \"%s\" is %s", is_copy ? "COPY" : "INSERT", table,
                               verdict(decline)));
    }
}

}  // namespace seqcache::hooks
