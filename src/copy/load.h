// Moves the rows of a COPY from its parser to the writer.
//
// This stands in for CopyFrom, once hooks/copy.cpp has checked the user's rights and that no code
// of the table's could notice a batch. It builds the same executor state and fires the same
// statement triggers, at the same points. No page is written here, and no check is skipped: the
// writer applies constraints, routing and indexes as it does for INSERT.
//
// If the parser raises an error, the rows before the bad line are written first, and an error of
// theirs wins (pg/errors.h). The index entries that were put off go in before any AFTER trigger.
// Everything lives in the statement's memory, so after an error the rollback has nothing special to
// undo.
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
