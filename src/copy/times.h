// Parses dates and times in the form of ISO 8601, in the years 1 to 9999. A year of four digits
// that comes first means the same under every DateStyle. Each function returns false for any other
// spelling, and for a part that is out of its usual range, such as a leap second.
#pragma once

#include <cmath>

#include "copy/bytes.h"
#include "copy/column.h"

namespace seqcache::copy {

// Eight bytes that hold three numbers of two digits, with the same separator between them.
class ThreeNumbers {
  public:
    ThreeNumbers(const char* text, char separator) {
        // The bytes of "00-00-00", with this separator. The XOR leaves each digit's value, and zero
        // for a separator.
        const uint64 shape = 0x3030003030003030 | uint64{0x0000010000010000} * separator;
        const uint64 digits = load<uint64>(text) ^ shape;
        // The sum sets the top bit of a digit above 9, and of a separator that differs.
        is_valid_ = (((digits + 0x76767F76767F7676) | digits) & 0x8080808080808080) == 0;
        // Each byte becomes ten times itself plus the next. Bytes 0, 3 and 6 are the numbers.
        numbers_ = digits * 10 + (digits >> 8);
    }

    bool is_valid() const { return is_valid_; }
    int operator[](int i) const { return static_cast<uint8>(numbers_ >> 24 * i); }

  private:
    bool is_valid_;
    uint64 numbers_;
};

// Returns a number above 99 unless both bytes are digits.
inline int two_digits(const char* text) {
    const unsigned tens = static_cast<uint8>(text[0] - '0');
    const unsigned ones = static_cast<uint8>(text[1] - '0');
    return ones > 9 ? 100 : static_cast<int>(tens * 10 + ones);
}

constexpr int kDateLength = 10;

// Reads kDateLength bytes. Mirrors DecodeDate and ValidateDate.
inline bool parse_day(const char* text, DateADT& days) {
    const int century = two_digits(text);
    const ThreeNumbers parts(text + 2, '-');
    const int year = century * 100 + parts[0];
    const int month = parts[1];
    const int day = parts[2];
    if (century > 99 || !parts.is_valid() || year == 0 || month == 0 || month > MONTHS_PER_YEAR ||
        day == 0 || (day > day_tab[0][month - 1] && day > day_tab[isleap(year)][month - 1])) {
        return false;
    }
    days = date2j(year, month, day) - POSTGRES_EPOCH_JDATE;
    return true;
}

inline bool parse_date(const char* text, int length, Datum& value) {
    DateADT days = 0;
    if (length != kDateLength || !parse_day(text, days)) return false;
    value = DateADTGetDatum(days);
    return true;
}

// Reads the digits after a second's point, and steps over them. Mirrors ParseFractionalSecond.
inline bool parse_microseconds(const char*& text, const char* end, int64& microseconds) {
    constexpr int kExact = 6;
    constexpr int kLongest = 9;
    const int count = count_digits(text, static_cast<int>(end - text));
    if (count == 0 || count > kLongest) return false;
    if (count <= kExact) {
        microseconds =
            static_cast<int64>(value_of_word(text, count) * kPowersOfTen[kExact - count]);
    } else {
        // Both numbers are exact, so their quotient is the double that strtod gives the server.
        const double fraction =
            static_cast<double>(value_of(text, count)) / static_cast<double>(kPowersOfTen[count]);
        microseconds = static_cast<int64>(std::rint(fraction * USECS_PER_SEC));
    }
    text += count;
    return microseconds < USECS_PER_SEC;
}

// Reads +HH, +HHMM, +HH:MM or +HH:MM:SS, as seconds east of Greenwich. Mirrors DecodeTimezone.
inline bool parse_offset(const char* text, int length, int& offset) {
    if (*text != '+' && *text != '-') return false;
    const int hours = two_digits(text + 1);
    int minutes = 0;
    int seconds = 0;
    if (length == 5 || (length == 6 && text[3] == ':')) {
        minutes = two_digits(text + length - 2);
    } else if (length == 9 && text[3] == ':' && text[6] == ':') {
        minutes = two_digits(text + 4);
        seconds = two_digits(text + 7);
    } else if (length != 3) {
        return false;
    }
    offset =
        (hours * SECS_PER_HOUR + minutes * SECS_PER_MINUTE + seconds) * (*text == '-' ? -1 : 1);
    return hours <= MAX_TZDISP_HOUR && minutes < MINS_PER_HOUR && seconds < SECS_PER_MINUTE;
}

// Mirrors DecodeDateTime, timestamp_in and timestamptz_in. A column without a zone checks an
// offset, and then ignores it.
inline bool parse_timestamp(const char* text, int length, Column& column, pg::IsoLetters& letters,
                            Datum& value) {
    constexpr int kDateAndTimeLength = 19;
    DateADT days = 0;
    if ((length < kDateAndTimeLength && length != kDateLength) || !parse_day(text, days))
        return false;
    int64 seconds = int64{days} * SECS_PER_DAY;
    int64 microseconds = 0;
    int offset = 0;
    const char* end = text + length;
    const char* zone = end;
    if (length > kDateLength) {
        const bool has_t = text[kDateLength] == 'T';
        const ThreeNumbers time(text + kDateLength + 1, ':');
        if ((!has_t && text[kDateLength] != ' ') || !time.is_valid() || time[0] >= HOURS_PER_DAY ||
            time[1] >= MINS_PER_HOUR || time[2] >= SECS_PER_MINUTE) {
            return false;
        }
        seconds += time[0] * SECS_PER_HOUR + time[1] * SECS_PER_MINUTE + time[2];
        zone = text + kDateAndTimeLength;
        if (zone < end && *zone == '.' && !parse_microseconds(++zone, end, microseconds))
            return false;
        if (end - zone > 1 && *zone == ' ') zone++;
        const bool has_z = end - zone == 1 && *zone == 'Z';
        if (zone < end && !has_z && !parse_offset(zone, static_cast<int>(end - zone), offset))
            return false;
        if ((has_t || has_z) && !letters.have_usual_meaning()) return false;
    }
    if (column.type == Type::TimestampTz) seconds -= zone < end ? offset : column.zone.at(seconds);
    value = TimestampGetDatum(
        pg::round_timestamp(seconds * USECS_PER_SEC + microseconds, column.typmod));
    return true;
}

}  // namespace seqcache::copy
