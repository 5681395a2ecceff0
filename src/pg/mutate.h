// Copies an expression with some of its nodes replaced.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// A copy of the node, with what `mutator` returns in place of each child. A subquery stays as it
// is.
inline Node* mutate_children(Node* node, Node* (*mutator)(Node*, void*)) {
#if PG_VERSION_NUM >= 160000
    return expression_tree_mutator(node, mutator, nullptr);
#else
    return expression_tree_mutator(
        node, reinterpret_cast<Node* (*)()>(reinterpret_cast<void (*)()>(mutator)), nullptr);
#endif
}

}  // namespace seqcache::pg
