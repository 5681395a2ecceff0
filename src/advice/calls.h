// Looks for a call in an expression as it is stored. Nothing is planned or run.
#pragma once

#include "pg/compat.h"

namespace seqcache::advice {

// The first function that passes the test, in subqueries too, or InvalidOid.
template <typename Test>
Oid find_call(const void* expression, Test test) {
    struct Search {
        Test test;
        Oid found;

        static bool check(Oid function, void* context) {
            auto* search = static_cast<Search*>(context);
            if (search->test(function)) search->found = function;
            return OidIsValid(search->found);
        }

        static bool visit(Node* node, void* context) {
            if (node == nullptr) return false;
            if (IsA(node, Query))
                return pg::walk_children(reinterpret_cast<Query*>(node), visit, context);
            return check_functions_in_node(node, check, context) ||
                   pg::walk_children(node, visit, context);
        }
    } search{test, InvalidOid};
    Search::visit(static_cast<Node*>(const_cast<void*>(expression)), &search);
    return search.found;
}

}  // namespace seqcache::advice
