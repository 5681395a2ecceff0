// Keeps the pages of a transaction's busiest sequences pinned, so that a draw need not pin them.
#pragma once

#include "sequence/cache.h"

namespace seqcache::sequence {

// Pins the sequence's page, unless it is pinned already.
Buffer pin_page(Entry* entry);

// Ends a use that pin_page began.
void unpin_page(Entry* entry);

void install_pins();

}  // namespace seqcache::sequence
