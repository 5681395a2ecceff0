// Moves the rows of a COPY from its parser to the writer.
#pragma once

#include "batch/ids.h"
#include "eligibility/table.h"
#include "pg/copy_watch.h"

namespace seqcache::copy {

struct Loaded {
    uint64 rows;
    int64 rows_excluded;  // by WHERE, since the statement began
};

// Does the work of CopyFrom, triggers included, and returns the number of rows.
uint64 copy_rows(CopyFromState copy, ParseState* parser, batch::Ids ids,
                 eligibility::TableFacts facts);

// Does only the part of it that is left before the AFTER triggers.
Loaded copy_remaining_rows(CopyFromState copy, const pg::CopyPosition& start, batch::Ids ids,
                           eligibility::TableFacts facts);

}  // namespace seqcache::copy
