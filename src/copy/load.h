// Moves the rows of a COPY from the server's parser to the writer.
#pragma once

#include "batch/ids.h"
#include "eligibility/table.h"

namespace seqcache::copy {

// Does the work of CopyFrom, triggers included, and returns the number of rows.
uint64 copy_rows(CopyFromState copy, ParseState* parser, const batch::Ids& ids,
                 eligibility::TableFacts facts);

}  // namespace seqcache::copy
