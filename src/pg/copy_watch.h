// Gets a word in between the rows of the server's own CopyFrom, which has no hook.
//
// Leans on CopyFrom. It compiles WHERE with its private executor state as the parent, and evaluates
// it for each row after reading the row and before doing anything else with it. So a COPY that has
// no WHERE is given one that is always true, and the first input function to be called puts the
// watch in front of the compiled clause. Both live in the CopyFromState, which is the caller's own.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// Where CopyFrom has got to.
struct CopyPosition {
    ModifyTableState* node;
    TupleTableSlot* row;  // just read, and kept by WHERE
    int64 rows_before;    // that were kept too
    int64 rows_excluded;
    bool keeps_pin;  // in a takeover: of the page where it put its last row
};

class CopyWatch {
  public:
    explicit CopyWatch(CopyFromState copy) : copy_(copy) {}

    // A DEFAULT marker in the first field would let a row pass before the watch is in place.
    static bool sees_all_rows(CopyFromState copy);

    // Calls CopyFrom, and returns the number of rows that it wrote itself.
    uint64 run();

  protected:
    // Called in the statement's memory context, for each row until stop() or take_over().
    virtual void see_row(const CopyPosition& position) = 0;

    void stop();

    // Whether CopyFrom has written all the earlier rows. For a table without partitions.
    bool is_between_buffers() const;

    // Has it write its buffer as soon as the present row is there.
    void end_buffer();

    // Has `load` write the present row and the rest of the input, and return how many lines WHERE
    // excluded in all. CopyFrom then finds no more input, and fires the AFTER triggers.
    template <typename Load>
    void take_over(Load load) {
        const SavedState saved = borrow_statement();
        end_input(saved, load());
    }

    CopyFromState copy_;

  private:
    // What is CopyFrom's, and is set aside while another writer uses its executor state.
    struct SavedState {
        CopyMultiInsertBuffer* buffer;
        ExprContext* row_context;
        ErrorContextCallback* error_context;
    };

    struct Clause {
        ExprState state;
        CopyWatch* watch;
    };

    static Datum read_first_field(FunctionCallInfo call);
    static Datum evaluate(ExprState* clause, ExprContext* context, bool* is_null);
    SavedState borrow_statement();
    void end_input(const SavedState& saved, int64 rows_excluded);

    Node* where_ = nullptr;  // the statement's own
    ExprState* compiled_ = nullptr;
    FmgrInfo input_function_{};
    Clause clause_{};
    CopyPosition position_{};
    CommandId command_ = InvalidCommandId;
    std::optional<bool> had_reached_eof_;  // once the input has been taken over
};

}  // namespace seqcache::pg
