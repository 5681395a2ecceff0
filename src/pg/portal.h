// Runs planned statements as the server runs a client's.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// Returns the count of the command tag. The result's rows wait in the portal's store, which spills
// to disk beyond work_mem, and are then dropped. After an error the rollback drops the portal.
inline uint64 run_and_discard_rows(const char* text, CommandTag tag, List* plans) {
    Portal portal = CreateNewPortal();
    portal->visible = false;
    PortalDefineQuery(portal, nullptr, text, tag, plans, nullptr);
    PortalStart(portal, nullptr, 0, InvalidSnapshot);
    QueryCompletion completion;
    InitializeQueryCompletion(&completion);
#if PG_VERSION_NUM >= 180000
    PortalRun(portal, FETCH_ALL, false, None_Receiver, None_Receiver, &completion);
#else
    PortalRun(portal, FETCH_ALL, false, true, None_Receiver, None_Receiver, &completion);
#endif
    PortalDrop(portal, false);
    return completion.nprocessed;
}

}  // namespace seqcache::pg
