// The limit on an entry's size, beyond which stock raises an error.
#pragma once

#include "pg/compat.h"

namespace seqcache::btree {

// Mirrors _bt_check_third_page.
inline bool have_legal_sizes(const IndexTuple* entries, int count) {
    return std::all_of(entries, entries + count, [](IndexTuple entry) {
        return IndexTupleSize(entry) <= pg::max_entry_size();
    });
}

}  // namespace seqcache::btree
