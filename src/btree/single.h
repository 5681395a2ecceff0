// Adds entries one at a time, for as long as that pays.
#pragma once

#include "btree/index.h"

namespace seqcache::btree {

// Whether to call add_single for the next entry, or to leave it to stock at once.
bool is_worth_attempt(Index& index);

// Returns false if the entry needs stock code. Never waits for a transaction.
bool add_single(Index& index, Relation table, IndexTuple entry);

}  // namespace seqcache::btree
