// Finds the state through which the server will fire a table's AFTER triggers.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// Leans on ExecInitRoutingInfo, which gives each partition that rows are routed to a batch size.
inline bool has_routed_rows(const ResultRelInfo* partition) { return partition->ri_BatchSize > 0; }

// Leans on ExecARUpdateTriggers, which makes this slot.
inline bool has_updated_rows(const ResultRelInfo* table) {
    return table->ri_TrigOldSlot != nullptr;
}

// Mirrors the call in afterTriggerInvokeEvents. Leans on ExecGetTriggerResultRel, which makes a
// second state for a table that was written through its parent.
inline ResultRelInfo* firing_state(const ResultRelInfo* table, EState* estate) {
    return ExecGetTriggerResultRel(estate, RelationGetRelid(table->ri_RelationDesc), nullptr);
}

}  // namespace seqcache::pg
