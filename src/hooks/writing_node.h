// Takes one ModifyTable node of a running plan to its level. The plan itself is untouched.
//
// A node whose level depends on its number of rows starts in stock code, while its rows are counted
// on their way from the source. It is judged again as they come, and batches or the write set take
// over between two rows.
#pragma once

#include "batch/batched_insert.h"
#include "eligibility/statement.h"
#include "hooks/forecast.h"
#include "writeset/by_row.h"

namespace seqcache::hooks {

// The stand-ins that find a node's object again, and call its next() and pull().
struct StandIns {
    ExecProcNodeMtd for_node;
    ExecProcNodeMtd for_source;
};

class WritingNode {
  public:
    WritingNode(ModifyTableState* node, eligibility::Situation situation, StandIns stand_ins);

    bool is(const PlanState* node) const { return node == &node_->ps; }
    bool reads(const PlanState* source) const { return source == source_; }
    bool is_top() const { return is(situation_.top); }

    // In place of an INSERT node's function.
    TupleTableSlot* next();

    // In place of the source's function, while stock code writes the rows.
    TupleTableSlot* pull();

    // For when ExecutorRun returns. Whatever runs next must find every entry in its index.
    void flush();

    // Once the node will be asked for no more rows.
    void end();

  private:
    void decide(double rows);
    void start_batches(eligibility::Judgement judgement);
    TupleTableSlot* next_of_batches();
    TupleTableSlot* read_source();
    void stop_counting();
    bool is_due() const { return !is_verdict_final_ && rows_pulled_ >= ask_again_at_; }

    ModifyTableState* node_;
    PlanState* source_;
    eligibility::Situation situation_;
    StandIns stand_ins_;
    ExecProcNodeMtd stock_;
    ExecProcNodeMtd read_source_;  // the source's own function
    Forecast forecast_;
    eligibility::Verdict verdict_{eligibility::Level::SingleRows, Decline::FewRows};
    bool is_verdict_final_ = false;  // whether the verdict is final
    double ask_again_at_;
    uint64 rows_pulled_ = 0;
    batch::BatchedInsert* batches_ = nullptr;
    writeset::ByRow* by_row_ = nullptr;
};

}  // namespace seqcache::hooks
