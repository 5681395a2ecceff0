// Whether a table's own definition lets rows be written in batches. Finding out reads the catalogs
// as data, and runs none of the code that they describe.
#pragma once

#include "eligibility/cause.h"

namespace seqcache::eligibility {

// What a statement does to rows: any of the server's TRIGGER_TYPE_INSERT, _UPDATE and _DELETE.
using Events = int16;
constexpr Events kInserts = TRIGGER_TYPE_INSERT;

// A question that is only asked leaves no trace that a later statement would go by.
enum class Purpose : uint8 { Writing, Asking };

inline bool stores_generated_columns(Relation table) {
    const TupleConstr* constraints = RelationGetDescr(table)->constr;
    return constraints != nullptr && constraints->has_generated_stored;
}

struct TableFacts {
    std::optional<Cause> decline;
    bool only_checks_keys = true;  // see fkey::only_checks_keys
    // An AFTER ROW trigger that a user made, and that can fire.
    std::optional<Cause> no_routed_copy{};
    double rows_wanted = 0;  // with PartitionsUnchecked: how many more make it worth a try
};

// For one table, whatever it is a partition of or has as partitions.
TableFacts own_facts(Relation table, Events events = kInserts);

// For checking that a row belongs in a partition.
std::optional<Cause> check_bounds(Relation table);

// For a table with all its partitions, however many. Those are not kept locked, so each must be
// checked again when a row reaches it.
TableFacts tree_facts(Relation table);

// The same for a statement's target, whose partitions are examined only once the rows that the
// session has written to it, and those that are expected, pay for that.
TableFacts target_facts(Relation table, double expected_rows, Events events = kInserts,
                        Purpose purpose = Purpose::Writing);

// Counts rows that stock code has written because the partitions were not examined.
void count_unbatched_rows(Relation table, uint64 rows, Events events = kInserts);

}  // namespace seqcache::eligibility
