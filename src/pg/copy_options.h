// What the server does about COPY's options outside its parser, on each version that has them.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// Mirrors DoCopy's preparation of WHERE. Gives up, before it analyses anything, if the clause names
// more than plain columns.
std::optional<Node*> plan_copy_where(ParseState* parser, ParseNamespaceItem* table, Node* clause);

// Mirrors CopyFrom's checks for FREEZE, which a snapshot that is registered first would fail.
bool may_freeze(Relation table);

// The expression that the DEFAULT option's marker stands for in a column, counted from 0, or null.
Expr* marked_default(CopyFromState copy, int column);

// ON_ERROR ignore, with LOG_VERBOSITY and REJECT_LIMIT. Mirrors CopyFrom, and the notice in
// CopyFromTextLikeOneRow, which has to wait until the earlier rows are known to be good.
class BadLines {
  public:
    // The server's parser raises no notice from now on.
    explicit BadLines(CopyFromState copy);

    static bool are_skipped(CopyFromState copy);
    bool are_announced() const { return are_announced_; }

    // Whether the parser gave up on the line that it has just read.
    bool found_one() const;

    // Counts and announces that line, and raises the error if it is one too many.
    void skip() const;

    // The closing notice.
    void sum_up() const;

  private:
    [[maybe_unused]] CopyFromState copy_;
    bool are_announced_ = false;
};

}  // namespace seqcache::pg
