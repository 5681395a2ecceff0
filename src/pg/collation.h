// What the server knows about collations and encodings.
#pragma once

#include "pg/server.h"

SEQCACHE_EXPORT_BEGIN
#include "mb/pg_wchar.h"
#include "utils/pg_locale.h"
SEQCACHE_EXPORT_END

namespace seqcache::pg {

// Whether varstr_cmp is known to compare the bytes. Other collations than these are not asked:
// loading one can raise an error or a warning, which must wait for the first comparison.
inline bool orders_by_bytes(Oid collation) {
    if (collation != DEFAULT_COLLATION_OID) return collation == C_COLLATION_OID;
#if PG_VERSION_NUM >= 180000
    return pg_newlocale_from_collation(collation)->collate_is_c;
#else
    return lc_collate_is_c(collation);
#endif
}

}  // namespace seqcache::pg
