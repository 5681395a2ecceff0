// Whether users' code can run while stock's executor writes a node's tables.
#pragma once

#include "eligibility/table.h"
#include "pg/memory.h"
#include "settings/settings.h"

namespace seqcache::eligibility {

// With fewer rows, collecting their entries gains nothing.
constexpr int kRowsBeforeWriteSet = 16;

inline bool is_write_set_on() { return is_on(settings.write_set) && settings.btree_writes; }

// What the node may do to a row.
Events events_of(const ModifyTableState* node);

// The tables that its plan names, all of them locked. An INSERT's partitions are not among them.
pg::Vector<ResultRelInfo*> tables_of(const ModifyTableState* node);

// For those tables, and any partition that the server may route one of the node's rows to.
std::optional<Cause> check_targets(const ModifyTableState* node);

// For the statement's other writing nodes, which may run between two rows of this one.
std::optional<Cause> check_other_nodes(const ModifyTableState* node, PlanState* top);

}  // namespace seqcache::eligibility
