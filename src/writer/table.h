// Whether a table's own definition lets rows be written in batches.
#pragma once

#include "counters/counters.h"

namespace seqcache::writer {

struct TableFacts {
    std::optional<Decline> decline;
    bool only_checks_keys = true;   // see fkey::only_checks_keys
    bool has_row_triggers = false;  // AFTER INSERT ones that users made
};

// For one table, whatever it is a partition of or has as partitions.
TableFacts own_facts(Relation table);

// For a statement's target with all its partitions. Those are not kept locked, so each must be
// checked again when a row reaches it. Many partitions are only examined for enough rows.
TableFacts target_facts(Relation table, double expected_rows);

}  // namespace seqcache::writer
