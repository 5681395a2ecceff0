// How an index gets its entries. The write set and seqcache.tables both go by this.
#pragma once

#include "pg/server.h"

namespace seqcache::eligibility {

enum class IndexPath : uint8 {
    Stock,    // stock code writes every entry
    Single,   // seqcache writes them, one at a time
    Runs,     // a unique btree, in which rising keys go in together
    Pending,  // a non-unique btree, whose entries are collected and sorted
    Gin,      // a GIN index, whose entries are written by page and by key
};

struct IndexFacts {
    IndexPath path;
    const char* advice;  // for Stock and Single: why it is no faster, and any remedy
};

// For an open index. It evaluates none of its expressions, and changes nothing.
IndexFacts classify_index(Relation index);

}  // namespace seqcache::eligibility
