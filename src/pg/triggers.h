// Reads a table's list of triggers.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// A view for range-based loops. A table without triggers has no list.
class Triggers {
  public:
    explicit Triggers(const TriggerDesc* list) : list_(list) {}
    Trigger* begin() const { return list_ != nullptr ? list_->triggers : nullptr; }
    Trigger* end() const { return list_ != nullptr ? begin() + list_->numtriggers : nullptr; }

  private:
    const TriggerDesc* list_;
};

inline bool is_replica() { return SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA; }

// Mirrors the first test of TriggerEnabled.
inline bool is_enabled(const Trigger& trigger) {
    return trigger.tgenabled == TRIGGER_FIRES_ALWAYS ||
           trigger.tgenabled == (is_replica() ? TRIGGER_FIRES_ON_REPLICA : TRIGGER_FIRES_ON_ORIGIN);
}

}  // namespace seqcache::pg
