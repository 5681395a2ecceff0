// Which of a table's triggers can fire.
#pragma once

#include "pg/triggers.h"

namespace seqcache::eligibility {

// Whether a trigger of this level, timing and any of these events can fire in the session's present
// role.
inline bool has_trigger(const TriggerDesc* triggers, int level, int timing, int events) {
    const pg::Triggers all(triggers);
    return std::any_of(all.begin(), all.end(), [=](const Trigger& trigger) {
        return TRIGGER_TYPE_MATCHES(trigger.tgtype, level, timing, 0) &&
               (trigger.tgtype & events) != 0 && pg::is_enabled(trigger);
    });
}

}  // namespace seqcache::eligibility
