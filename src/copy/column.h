// A column of COPY's input, and what is known about its type.
#pragma once

#include "pg/numeric_layout.h"
#include "pg/time_zone.h"

namespace seqcache::copy {

// The types whose usual values need no call of their input or receive function.
enum class Type : uint8 {
    Other,
    Int2,
    Int4,
    Int8,
    Bool,
    Text,
    Varchar,
    Char,
    Numeric,
    Float4,
    Float8,
    Uuid,
    Date,
    Timestamp,
    TimestampTz,
};

struct Column {
    // `number` counts the table's columns from 0.
    Column(CopyFromState copy, int number);

    int number;
    int32 typmod;
    Type type;
    bool checks_nulls;  // as a domain does
    bool force_null;
    bool force_not_null;
    pg::NumericLimits limits;
    pg::ZoneOffset zone;  // each column's times have a range of their own
};

}  // namespace seqcache::copy
