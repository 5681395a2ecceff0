// Counts each INSERT and COPY by its fate, and tells the user if seqcache.explain is on.
#pragma once

#include "counters/counters.h"
#include "counters/settings.h"

namespace seqcache::writer {

enum class Command : uint8 { Insert, Copy };

inline void report(Command command, const char* table, std::optional<Decline> decline) {
    const bool is_copy = command == Command::Copy;
    if (decline) {
        count(*decline);
    } else {
        count(is_copy ? Counter::CopyStatements : Counter::InsertStatements);
    }
    if (unlikely(settings.explain)) {
        ereport(NOTICE,
                errmsg("seqcache: %s into \"%s\" is %s%s", is_copy ? "COPY" : "INSERT", table,
                       decline ? "not batched: " : "batched", decline ? describe(*decline) : ""));
    }
}

}  // namespace seqcache::writer
