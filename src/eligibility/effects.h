// Finds the code in an expression that could tell whether rows are written one by one.
#pragma once

#include "eligibility/cause.h"

namespace seqcache::eligibility {

// Stands for calls whose number per row the statement does not show.
constexpr int kManySequenceCalls = 1000;

// Some of a statement's subplans. All from the 64th on share one bit.
using Subplans = uint64;
inline Subplans subplan_bit(int id) { return Subplans{1} << std::min(id - 1, 63); }

// Of each kind of code, the first that was found is kept.
struct Effects {
    Code unknown;           // code that might do anything, such as read the statement's own rows
    Code sql_call;          // the same, unless the server inlines this SQL function and any others
    Code changing;          // what made `varies` or `sequence_calls` so
    bool varies = false;    // random numbers or the clock
    bool subquery = false;  // depends on a plan that the expression does not contain
    bool header_fields = false;  // xmin, xmax, cmin or cmax
    int sequence_calls = 0;      // of nextval, currval or lastval
    Subplans subplans = 0;       // that it runs itself

    bool runs_user_code() const { return unknown || sql_call; }

    // Whether it may run at any time, however often.
    bool none() const { return !runs_user_code() && !varies && sequence_calls == 0; }

    // The code that matters most.
    Code gravest() const { return unknown ? unknown : sql_call ? sql_call : changing; }

    void add(Code code) {
        if (!unknown) unknown = code;
    }

    void add(const Effects& other) {
        if (other.unknown) add(other.unknown);
        if (other.sql_call && !sql_call) sql_call = other.sql_call;
        if (other.changing && !changing) changing = other.changing;
        varies |= other.varies;
        subquery |= other.subquery;
        header_fields |= other.header_fields;
        sequence_calls += other.sequence_calls;
        subplans |= other.subplans;
    }
};

// A cause if the effects include users' code.
std::optional<Cause> check_for_user_code(const Effects& effects, Place place);

// A cause unless there are none.
std::optional<Cause> check_for_any(const Effects& effects, Place place);

// Turns a cause that is only a call of a SQL function into Decline::SqlFunction.
std::optional<Cause> unless_inlined(std::optional<Cause> (*check)(const Effects&, Place),
                                    Effects effects, Place place);

// For an expression or a list of them. One from the catalogs is judged as it is stored, with no SQL
// function inlined: planning it would run users' code at a time when stock does not.
Effects effects_of(const void* expression);

// For the expression, if any, in a field of a catalog row.
Effects effects_of_stored(HeapTuple row, int cache, AttrNumber field);

// For making, converting or comparing values of a type: its domains' constraints, its input
// function, its cast to json and its default operator classes.
Effects effects_of_type(Oid type);

}  // namespace seqcache::eligibility
