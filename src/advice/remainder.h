// The work for each row that stays at stock's speed whatever a statement's level, and so limits
// what a table gains. Finding it reads the catalogs as data, and runs no users' code.
#pragma once

#include "eligibility/table.h"
#include "pg/memory.h"

namespace seqcache::advice {

class Remainder {
  public:
    // A statement must not wait for a lock that stock would not take, so for one, whatever another
    // session has locked is left out. For a view that goes only for the table's partitions.
    enum class Asker : uint8 { Statement, View };

    // For a table that the caller has locked, with its partitions.
    Remainder(Relation table, eligibility::Events events, Asker asker);

    // Each is like "index t_tags_idx: it stays at stock speed, because ...".
    pg::Vector<const char*> notes;

    // Those of the table's own indexes and foreign keys that need no note.
    pg::Vector<Oid> fast_indexes;
    pg::Vector<const char*> probed_keys;

  private:
    void add_table(Relation table);
    void add_indexes(Relation table);
    void add_generated_columns(Relation table);
    void add_triggers(Relation table);
    void add_key(Relation table, const Trigger& trigger);
    void add_costly_call(eligibility::Place place, const void* expression);
    void note(eligibility::Place place, const char* text);
    bool has_noted_parent(Oid index) const;
    bool is_root(Relation table) const { return RelationGetRelid(table) == root_; }

    Oid root_;
    eligibility::Events events_;
    bool is_view_;
    List* noted_indexes_ = NIL;  // partitioned ones, whose note stands for their partitions too
    int notes_on_partitions_ = 0;
};

}  // namespace seqcache::advice
