// Moves the rows of a COPY from the server's parser to the writer.
#pragma once

#include "writer/ids.h"
#include "writer/table.h"

namespace seqcache::writer {

// Does the work of CopyFrom, triggers included, and returns the number of rows.
uint64 copy_rows(CopyFromState copy, ParseState* parser, const Ids& ids, TableFacts facts);

}  // namespace seqcache::writer
