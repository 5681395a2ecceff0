// Finds the code in an expression that could tell whether rows are written one by one.
#pragma once

#include "pg/server.h"

namespace seqcache::eligibility {

// Stands for calls whose number per row the statement does not show.
constexpr int kManySequenceCalls = 1000;

// Some of a statement's subplans. All from the 64th on share one bit.
using Subplans = uint64;
inline Subplans subplan_bit(int id) { return Subplans{1} << std::min(id - 1, 63); }

struct Effects {
    bool unknown = false;    // code that might do anything, such as read the statement's own rows
    bool calls_sql = false;  // the same, unless the server inlines these SQL functions
    bool varies = false;     // random numbers or the clock
    bool subquery = false;   // depends on a plan that the expression does not contain
    bool header_fields = false;  // xmin, xmax, cmin or cmax
    int sequence_calls = 0;      // of nextval, currval or lastval
    Subplans subplans = 0;       // that it runs itself

    bool runs_user_code() const { return unknown || calls_sql; }

    // Whether it may run at any time, however often.
    bool none() const { return !runs_user_code() && !varies && sequence_calls == 0; }

    void add(Effects other) {
        unknown |= other.unknown;
        calls_sql |= other.calls_sql;
        varies |= other.varies;
        subquery |= other.subquery;
        header_fields |= other.header_fields;
        sequence_calls += other.sequence_calls;
        subplans |= other.subplans;
    }
};

// For an expression or a list of them. One from the catalogs is judged as it is stored, with no SQL
// function inlined: planning it would run users' code at a time when stock does not.
Effects effects_of(const void* expression);

// For the expression, if any, in a field of a catalog row.
Effects effects_of_stored(HeapTuple row, int cache, AttrNumber field);

// For making, converting or comparing values of a type: its domains' constraints, its input
// function, its cast to json and its default operator classes.
Effects effects_of_type(Oid type);

}  // namespace seqcache::eligibility
