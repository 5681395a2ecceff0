// Finds the calls in the text of a SQL or PL/pgSQL function.
//
// The server's parser is of no use here: analysing a statement runs input functions and the checks
// of domains. Whatever this reading does not understand counts as a computation.
#pragma once

#include "health/bounds.h"
#include "pg/memory.h"

namespace seqcache::health {

struct TextCall {
    char* function;  // as written, perhaps with a schema or quotes
    char* literal;   // the first argument if it is a plain string, else null
    bool returned;   // the function returns the call's value as it is
    Bounds casts;    // what the types on the way there can hold
};

struct SourceText {
    pg::Vector<TextCall> calls;
    bool may_draw = false;  // the text could not be read, and mentions nextval
};

SourceText read_source(const char* source);

bool mentions_nextval(const char* text);

}  // namespace seqcache::health
