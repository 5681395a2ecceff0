// nextval and currval, with stock's values, rights, locks and errors.
#pragma once

#include "pg/server.h"

namespace seqcache::sequence {

// The values first, first + step, and so on.
struct Range {
    int64 first;
    int64 step;
    int64 count;
};

// Draws all the wanted values in one visit to the sequence's page, or else just one through stock
// code. Afterwards currval and lastval, stock or not, return the last value drawn.
Range draw(Oid sequence, int64 wanted, bool check_rights);

int64 current_value(Oid sequence);

}  // namespace seqcache::sequence
