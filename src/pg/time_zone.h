// What the server's parser of dates and times takes from the session. Any of it can change between
// two rows of a COPY, if a partition gains a trigger meanwhile.
#pragma once

#include "pg/server.h"

SEQCACHE_EXPORT_BEGIN
#include "utils/date.h"
#include "utils/datetime.h"
SEQCACHE_EXPORT_END

namespace seqcache::pg {

// Remembers the offset of the session's zone for as long a time as it holds.
class ZoneOffset {
  public:
    // Seconds east of Greenwich, at a local time in seconds since 2000.
    int at(int64 local) {
        if (zone_ == session_timezone && local >= from_ && local < until_) return offset_;
        return ask_server(local);
    }

  private:
    int ask_server(int64 local);

    const pg_tz* zone_ = nullptr;
    int64 from_ = 0;
    int64 until_ = 0;
    int offset_ = 0;
};

// DecodeDateTime looks up the T and the Z of ISO 8601 among the abbreviations of zones, which a
// file or the session's zone may define in any way.
class IsoLetters {
  public:
    bool have_usual_meaning() {
        if (zone_ != session_timezone || strcmp(*setting_, abbreviations_.data) != 0) ask_server();
        return are_usual_;
    }

  private:
    void ask_server();

    const pg_tz* zone_ = nullptr;
    char* const* setting_ = nullptr;
    NameData abbreviations_;  // the setting's value when the server was asked
    bool are_usual_ = false;
};

inline Timestamp round_timestamp(Timestamp time, int32 typmod) {
    if (typmod < 0 || typmod == MAX_TIMESTAMP_PRECISION) return time;
#if PG_VERSION_NUM >= 160000
    AdjustTimestampForTypmod(&time, typmod, nullptr);
#else
    AdjustTimestampForTypmod(&time, typmod);
#endif
    return time;
}

}  // namespace seqcache::pg
