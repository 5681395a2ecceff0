// Looks ahead in a COPY's input, which stays there for the server's parser to read.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// About how many rows are to come. It reads only as far as it takes to find `enough`.
double expected_copy_rows(CopyFromState copy, double enough);

}  // namespace seqcache::pg
