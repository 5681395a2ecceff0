// Takes the locks that the plan of stock's query would take on a partitioned parent.
//
// The server plans a query's first five runs for their own keys, and each locks one partition. It
// may then change to a generic plan, which locks all partitions at once, in order. A transaction
// that holds them all cannot deadlock with an ATTACH PARTITION that comes later; one that locks
// them key by key can. Locking all of them where stock locks one would bring other deadlocks. So
// the same query is prepared here, and the server chooses its plan. It is never run.
#pragma once

#include "fkey/constraint.h"

namespace seqcache::fkey {

// The server compares the two kinds of plan once it has made this many for single keys.
constexpr int kTrialPlans = 5;

// Stands for one run of the query. Returns true once the choice is settled: a later run would then
// lock nothing new but the partitions on the way to its key.
bool lock_as_planned(const ChildKey& child, Relation parent, const KeyValues& values);

}  // namespace seqcache::fkey
