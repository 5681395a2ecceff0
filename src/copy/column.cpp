#include "copy/column.h"

#include "pg/parsing.h"

namespace seqcache::copy {
namespace {

// The function decides, not the type: a domain has a function of its own.
Type type_read_by(Oid function) {
    switch (function) {
        case F_INT2IN:
        case F_INT2RECV:
            return Type::Int2;
        case F_INT4IN:
        case F_INT4RECV:
            return Type::Int4;
        case F_INT8IN:
        case F_INT8RECV:
            return Type::Int8;
        case F_BOOLIN:
        case F_BOOLRECV:
            return Type::Bool;
        case F_TEXTIN:
        case F_TEXTRECV:
            return Type::Text;
        case F_VARCHARIN:
        case F_VARCHARRECV:
            return Type::Varchar;
        case F_BPCHARIN:
        case F_BPCHARRECV:
            return Type::Char;
        case F_NUMERIC_IN:
        case F_NUMERIC_RECV:
            return Type::Numeric;
        case F_FLOAT4IN:
        case F_FLOAT4RECV:
            return Type::Float4;
        case F_FLOAT8IN:
        case F_FLOAT8RECV:
            return Type::Float8;
        case F_UUID_IN:
        case F_UUID_RECV:
            return Type::Uuid;
        case F_DATE_IN:
        case F_DATE_RECV:
            return Type::Date;
        case F_TIMESTAMP_IN:
        case F_TIMESTAMP_RECV:
            return Type::Timestamp;
        case F_TIMESTAMPTZ_IN:
        case F_TIMESTAMPTZ_RECV:
            return Type::TimestampTz;
        default:
            return Type::Other;
    }
}

}  // namespace

Column::Column(CopyFromState copy, int number)
    : number(number),
      typmod(TupleDescAttr(RelationGetDescr(copy->rel), number)->atttypmod),
      type(type_read_by(copy->in_functions[number].fn_oid)),
      checks_nulls(!copy->in_functions[number].fn_strict),
      force_null(copy->opts.csv_mode && copy->opts.force_null_flags[number]),
      force_not_null(copy->opts.csv_mode && copy->opts.force_notnull_flags[number]),
      limits(typmod) {
    // The server does not verify such a file, and counting its characters could raise an error.
    if ((type == Type::Varchar || type == Type::Char) && typmod >= 0 && !copy->opts.binary &&
        copy->file_encoding == PG_SQL_ASCII && pg_database_encoding_max_length() > 1)
        type = Type::Other;
    // A negative scale rounds before the point.
    if (type == Type::Numeric && limits.apply &&
        (limits.scale < 0 || limits.scale > pg::Decimal::kMostScale)) {
        type = Type::Other;
    }
}

}  // namespace seqcache::copy
