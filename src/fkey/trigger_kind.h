// Recognises the triggers that check a foreign key.
#pragma once

#include "pg/server.h"

namespace seqcache::fkey {

// seqcache.check_foreign_key, once this session has pointed a deferrable trigger at it.
inline Oid own_function = InvalidOid;

inline bool is_redirected(const Trigger& trigger) { return trigger.tgfoid == own_function; }

// Whether this is the server's check after an insert, with its own function or with seqcache's.
inline bool is_check_trigger(const Trigger& trigger) {
    return trigger.tgisinternal && OidIsValid(trigger.tgconstraint) &&
           (trigger.tgfoid == F_RI_FKEY_CHECK_INS || is_redirected(trigger));
}

// Its function is never redirected. Leans on AfterTriggerSaveEvent and RI_FKey_trigger_type, which
// go by the function to skip a row whose key is unchanged.
inline bool is_update_check_trigger(const Trigger& trigger) {
    return trigger.tgisinternal && OidIsValid(trigger.tgconstraint) &&
           trigger.tgfoid == F_RI_FKEY_CHECK_UPD;
}

}  // namespace seqcache::fkey
