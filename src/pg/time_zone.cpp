#include "pg/time_zone.h"

#include "pg/compat.h"

namespace seqcache::pg {
namespace {

constexpr int64 kUnixTimeOf2000 = int64{POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE} * SECS_PER_DAY;

// The first change of offset after a Unix time.
struct Change {
    explicit Change(pg_time_t since) {
        int is_summer = 0;
        result = pg_next_dst_boundary(&since, &before, &is_summer, &time, &after, &is_summer,
                                      session_timezone);
    }

    int result;  // 1 if there is one, 0 if there is none
    pg_time_t time = 0;
    long before = 0;
    long after = 0;
};

int offset_near_change(int64 local) {
    pg_tm parts{};
    fsec_t fraction = 0;
    timestamp2tm(local * USECS_PER_SEC, nullptr, &parts, &fraction, nullptr, nullptr);
    return -DetermineTimeZoneOffset(&parts, session_timezone);
}

// The kind of token that a letter is as a zone's abbreviation.
int look_up_abbreviation(char letter, int& offset) {
    std::array<char, TOKMAXLEN + 1> token{letter};
    pg_tz* zone = nullptr;
#if PG_VERSION_NUM >= 160000
    int kind = 0;
    DateTimeErrorExtra details;
    return DecodeTimezoneAbbrev(0, token.data(), &kind, &offset, &zone, &details) == 0 ? kind
                                                                                       : DYNTZ;
#else
    return DecodeTimezoneAbbrev(0, token.data(), &offset, &zone);
#endif
}

}  // namespace

// Leans on DetermineTimeZoneOffsetInternal and pg_next_dst_boundary. The server finds the first
// change since a day before the local time, and answers with the earlier offset if the time is
// before the change by both offsets. All times from this one up to until_ find the same change, and
// pass that test.
int ZoneOffset::ask_server(int64 local) {
    const pg_time_t day_before = local + kUnixTimeOf2000 - SECS_PER_DAY;
    const Change change(day_before);
    int64 until = local;
    if (change.result == 1) {
        until = change.time - kUnixTimeOf2000 +
                std::min({change.before, change.after, long{SECS_PER_DAY}});
    } else if (change.result == 0 && Change(day_before + 1).result == 0) {
        // At the very second of the last listed change, the rules for later years are not seen.
        until = PG_INT64_MAX;
    }
    if (local >= until) return offset_near_change(local);
    zone_ = session_timezone;
    from_ = local;
    until_ = until;
    offset_ = static_cast<int>(change.before);
    return offset_;
}

void IsoLetters::ask_server() {
    static char* const* setting = nullptr;
    if (setting == nullptr) {
        setting = reinterpret_cast<const config_string*>(find_setting("timezone_abbreviations"))
                      ->variable;
    }
    setting_ = setting;
    zone_ = session_timezone;
    namestrcpy(&abbreviations_, *setting);
    int offset = 0;
    are_usual_ = look_up_abbreviation('t', offset) == UNKNOWN_FIELD &&
                 look_up_abbreviation('z', offset) == TZ && offset == 0;
}

}  // namespace seqcache::pg
