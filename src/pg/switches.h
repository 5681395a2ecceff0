// Lists the server's boolean settings.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// In the order of their names.
template <typename Action>
void for_boolean_settings(Action action) {
#if PG_VERSION_NUM >= 160000
    int count = 0;
    config_generic** settings = get_guc_variables(&count);
#else
    const int count = GetNumConfigOptions();
    config_generic** settings = get_guc_variables();
#endif
    std::for_each(settings, settings + count, [&](const config_generic* one) {
        if (one->vartype == PGC_BOOL) action(*reinterpret_cast<const config_bool*>(one));
    });
}

}  // namespace seqcache::pg
