// Makes random uuids from bytes that were drawn ahead.
//
// gen_random_uuid() and its like ask the cryptographic generator for sixteen bytes at a time, and
// nearly all of the cost is in the asking. So a session draws a few kilobytes from the server's own
// generator at once, and uses each byte once. The values are version 4 uuids all the same. Only a
// backend draws, so no forked process inherits the bytes.
#pragma once

#include "pg/server.h"

namespace seqcache::uuid {

// For a compiled expression, such as a column's default. Does nothing unless it is such a call.
void draw_ahead_for(ExprState* expression);

// The same for the columns that a plan's node computes.
void draw_ahead_for(const PlanState* node);

}  // namespace seqcache::uuid
