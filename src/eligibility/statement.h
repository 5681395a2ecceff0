// Gives each writing node of a plan its level. The executor's hook and EXPLAIN both go by this.
#pragma once

#include "eligibility/effects.h"
#include "eligibility/level.h"
#include "eligibility/table.h"

namespace seqcache::eligibility {

// No batch pays on fewer.
constexpr int kFewestRows = 3;

// What is known about the statement's run so far.
struct Situation {
    PlanState* top;
    double rows;            // that the node is expected to get, or has got
    bool has_written;       // whether stock code has taken a row
    bool is_partial_fetch;  // the caller wants only some of the node's RETURNING rows
    uint64 first_epoch;     // of the catalogs, when the statement began to run
    Purpose purpose;
};

struct Judgement {
    Verdict verdict;
    double ask_again_at = 0;  // if it is not final: a number of rows that might change it
    // For batches.
    TableFacts facts{};
    Effects below_target_list{};
};

// The verdict on a node that plainly gets neither batches nor a write set. This takes no time.
std::optional<Verdict> judge_at_a_glance(const ModifyTableState* node);

// For a node whose BEFORE STATEMENT triggers have fired.
Judgement judge(const ModifyTableState* node, const Situation& situation);

}  // namespace seqcache::eligibility
