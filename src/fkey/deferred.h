// Reaches the checks that run after their statement, at COMMIT or SET CONSTRAINTS.
//
// Leans on ExecGetTriggerResultRel, which then takes a trigger's function from the table's relcache
// entry. So that entry is pointed at seqcache.check_foreign_key until the transaction ends. A
// rebuilt entry is stock again.
#pragma once

#include "pg/server.h"

namespace seqcache::fkey {

// Does nothing unless the extension is installed in this database. `rows` is how many the
// statement has written, if that is known.
void redirect_deferred_checks(Relation table, std::optional<uint64> rows);

void install_deferred_checks();

}  // namespace seqcache::fkey
