// Finds the code in an expression that could tell whether rows are written one by one.
#pragma once

#include "pg/server.h"

namespace seqcache::writer {

struct Effects {
    bool unknown = false;    // code that might do anything, such as read the statement's own rows
    bool sequences = false;  // nextval, currval or lastval
    bool varies = false;     // random numbers or the clock
    bool subquery = false;   // depends on a plan that the expression does not contain

    // Whether it may run at any time, however often.
    bool none() const { return !unknown && !sequences && !varies; }

    void add(Effects other) {
        unknown |= other.unknown;
        sequences |= other.sequences;
        varies |= other.varies;
        subquery |= other.subquery;
    }
};

// For a planned expression, or a list of them.
Effects effects_of(const void* expression);

// For an expression from the catalogs, whose SQL functions the executor would first inline.
Effects effects_of_unplanned(const void* expression);

// For making or converting a value of a type: its domains' constraints, and its cast to json.
Effects effects_of_type(Oid type);

}  // namespace seqcache::writer
