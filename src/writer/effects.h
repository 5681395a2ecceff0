// Finds the code in an expression that could tell whether rows are written one by one.
#pragma once

#include "pg/server.h"

namespace seqcache::writer {

struct Effects {
    bool unknown = false;    // code that might do anything, such as read the statement's own rows
    bool sequences = false;  // nextval, currval or lastval
    bool varies = false;     // random numbers or the clock
    bool subquery = false;   // depends on a plan that the expression does not contain
    bool header_fields = false;  // xmin, xmax, cmin or cmax

    // Whether it may run at any time, however often.
    bool none() const { return !unknown && !sequences && !varies; }

    void add(Effects other) {
        unknown |= other.unknown;
        sequences |= other.sequences;
        varies |= other.varies;
        subquery |= other.subquery;
        header_fields |= other.header_fields;
    }
};

// For an expression or a list of them. One from the catalogs is judged as it is stored, with no SQL
// function inlined: planning it would run users' code at a time when stock does not.
Effects effects_of(const void* expression);

// For the expression, if any, in a field of a catalog row.
Effects effects_of_stored(HeapTuple row, int cache, AttrNumber field);

Effects effects_of_operator_class(Oid operator_class);

// For making or converting a value of a type: its domains' constraints, and its cast to json.
Effects effects_of_type(Oid type);

}  // namespace seqcache::writer
