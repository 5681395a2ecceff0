// Turns a field of binary input into the value that its type's receive function would return.
#pragma once

#include "copy/column.h"
#include "copy/strings.h"

namespace seqcache::copy {

inline int16 read_int16(const char* data) {
    return static_cast<int16>(pg_ntoh16(load<uint16>(data)));
}
inline int32 read_int32(const char* data) {
    return static_cast<int32>(pg_ntoh32(load<uint32>(data)));
}
inline int64 read_int64(const char* data) {
    return static_cast<int64>(pg_ntoh64(load<uint64>(data)));
}

// Whether pg_client_to_server would return the text as it is.
inline bool needs_no_conversion(const char* text, int length) {
    const int encoding = GetDatabaseEncoding();
    const int client = pg_get_client_encoding();
    return (client == encoding || client == PG_SQL_ASCII) &&
           (is_ascii(text, length) || pg_encoding_verifymbstr(encoding, text, length) == length);
}

// Mirrors numeric_recv, for a finite number that needs neither cutting nor rounding.
inline bool receive_numeric(const char* data, int length, pg::NumericLimits limits,
                            pg::Arena& arena, Datum& value) {
    // Four 16-bit fields come before the groups.
    constexpr int kHeader = 8;
    constexpr int kMinus = 0x4000;
    std::array<int16, 16> groups;
    const int count = read_int16(data);
    const int weight = read_int16(data + 2);
    const int sign = read_int16(data + 4);
    const int sent_scale = read_int16(data + 6);
    if (count < 0 || count > static_cast<int>(groups.size()) || length != kHeader + 2 * count ||
        (sign != 0 && sign != kMinus) || sent_scale < 0 || sent_scale > pg::Decimal::kMostScale) {
        return false;
    }
    for (int i = 0; i < count; i++) {
        groups[i] = read_int16(data + kHeader + 2 * i);
        if (groups[i] < 0 || groups[i] >= pg::Decimal::kGroupBase) return false;
    }
    const int scale = limits.apply ? limits.scale : sent_scale;
    // How many digits of the last group lie beyond the scale. They must be zeros.
    const int hidden =
        (count - 1 - weight) * pg::Decimal::kGroupDigits - std::min(scale, sent_scale);
    if (count > 0 && hidden > 0 &&
        (hidden >= pg::Decimal::kGroupDigits ||
         groups[count - 1] % static_cast<int>(kPowersOfTen[hidden]) != 0)) {
        return false;
    }
    return pg::make_numeric({sign == kMinus, scale, weight, groups.data(), count}, limits, arena,
                            value);
}

// Mirrors timestamp_recv and timestamptz_recv, for a time that is in range in every zone.
inline bool receive_timestamp(const char* data, int length, int32 typmod, Datum& value) {
    constexpr int64 kWidestOffset = 10 * USECS_PER_DAY;
    const Timestamp time = read_int64(data);
    if (length != sizeof(time) || time < MIN_TIMESTAMP + kWidestOffset ||
        time >= END_TIMESTAMP - kWidestOffset) {
        return false;
    }
    value = TimestampGetDatum(pg::round_timestamp(time, typmod));
    return true;
}

// Returns false if the field is left to the receive function. Raises no error about the data.
pg_attribute_always_inline bool receive_binary_field(const char* data, int length,
                                                     const Column& column, pg::Arena& arena,
                                                     Datum& value) {
    constexpr int kUuidLength = 16;
    switch (column.type) {
        case Type::Int2:
            value = Int16GetDatum(read_int16(data));
            return length == sizeof(int16);
        case Type::Int4:
        case Type::Float4:
            value = Int32GetDatum(read_int32(data));
            return length == sizeof(int32);
        case Type::Int8:
        case Type::Float8:
            value = Int64GetDatum(read_int64(data));
            return length == sizeof(int64);
        case Type::Bool:
            value = BoolGetDatum(*data != 0);
            return length == 1;
        case Type::Text:
        case Type::Varchar:
            return needs_no_conversion(data, length) &&
                   make_varchar(data, length, column.typmod, arena, value);
        case Type::Char:
            return needs_no_conversion(data, length) &&
                   make_char(data, length, column.typmod, arena, value);
        case Type::Numeric:
            return receive_numeric(data, length, column.limits, arena, value);
        case Type::Uuid:
            value = PointerGetDatum(memcpy(arena.allocate(kUuidLength), data, kUuidLength));
            return length == kUuidLength;
        case Type::Date:
            value = DateADTGetDatum(read_int32(data));
            return length == sizeof(DateADT) && IS_VALID_DATE(DatumGetDateADT(value));
        case Type::Timestamp:
        case Type::TimestampTz:
            return receive_timestamp(data, length, column.typmod, value);
        case Type::Other:
            return false;
    }
    pg_unreachable();
}

}  // namespace seqcache::copy
