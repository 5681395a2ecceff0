// Which of a table's triggers can fire.
#pragma once

#include "pg/triggers.h"

namespace seqcache::eligibility {

// The first trigger of this level, timing and any of these events that can fire in the session's
// present role, or null.
inline const Trigger* find_trigger(const TriggerDesc* triggers, int level, int timing, int events) {
    const pg::Triggers all(triggers);
    const Trigger* found = std::find_if(all.begin(), all.end(), [=](const Trigger& trigger) {
        return TRIGGER_TYPE_MATCHES(trigger.tgtype, level, timing, 0) &&
               (trigger.tgtype & events) != 0 && pg::is_enabled(trigger);
    });
    return found != all.end() ? found : nullptr;
}

inline bool has_trigger(const TriggerDesc* triggers, int level, int timing, int events) {
    return find_trigger(triggers, level, timing, events) != nullptr;
}

inline bool fires_for_rows(const Trigger& trigger, int events) {
    return TRIGGER_FOR_ROW(trigger.tgtype) && (trigger.tgtype & events) != 0 &&
           pg::is_enabled(trigger);
}

}  // namespace seqcache::eligibility
