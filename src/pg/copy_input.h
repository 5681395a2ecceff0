// Looks ahead in a COPY's input, which stays there for the server's parser to read.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// Takes the client's next message if it is data, or a Flush or Sync, which have none and which COPY
// ignores. CopyGetData deals with every other kind.
bool receive_data(StringInfo message);

// About how many rows are to come. It reads only as far as it takes to find `enough`.
double expected_copy_rows(CopyFromState copy, double enough);

}  // namespace seqcache::pg
