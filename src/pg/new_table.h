// The table that one of the server's receivers is filling: that of CREATE TABLE AS and SELECT INTO,
// or the new storage of a materialized view.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// Another library's receiver may call itself by the same name.
inline bool fills_new_table(const DestReceiver* receiver) {
    if (likely(receiver->mydest != DestIntoRel && receiver->mydest != DestTransientRel))
        return false;
    DestReceiver* genuine = CreateDestReceiver(receiver->mydest);
    const bool is_genuine = genuine->receiveSlot == receiver->receiveSlot;
    genuine->rDestroy(genuine);
    return is_genuine;
}

// Mirrors DR_intorel and DR_transientrel, which are private, and what intorel_receive and
// transientrel_receive do with them. It is good between the receiver's startup and its shutdown.
class NewTable {
  public:
    explicit NewTable(const DestReceiver* receiver) {
        if (receiver->mydest == DestIntoRel) {
            read(reinterpret_cast<const IntoTable*>(receiver));
        } else {
            read(reinterpret_cast<const IntoView*>(receiver));
        }
    }

    Relation table() const { return table_; }
    bool freezes() const { return (options_ & TABLE_INSERT_FROZEN) != 0; }

    void insert(TupleTableSlot* row) const {
        table_tuple_insert(table_, row, command_, options_, state_);
    }

    void insert(TupleTableSlot** rows, int count) const {
        table_multi_insert(table_, rows, count, command_, options_, state_);
    }

    // The bytes between the line pointers and the rows of the page that got the last row. Nobody
    // else can see the table, so its pin is enough to read them.
    Size room_on_last_page() const {
        const Buffer page = state_->current_buf;
        return BufferIsValid(page) ? PageGetExactFreeSpace(BufferGetPage(page)) : 0;
    }

  private:
    struct IntoTable {
        DestReceiver receiver;
        IntoClause* clause;
        Relation table;
        ObjectAddress address;
        CommandId command;
        int options;
        BulkInsertState state;
    };

    struct IntoView {
        DestReceiver receiver;
        Oid storage;
        Relation table;
        CommandId command;
        int options;
        BulkInsertState state;
    };

    template <typename Receiver>
    void read(const Receiver* receiver) {
        table_ = receiver->table;
        command_ = receiver->command;
        options_ = receiver->options;
        state_ = receiver->state;
    }

    Relation table_;
    CommandId command_;
    int options_;
    BulkInsertState state_;
};

}  // namespace seqcache::pg
