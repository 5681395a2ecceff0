#include "advice/remainder.h"

#include "advice/calls.h"
#include "advice/keys.h"
#include "advice/wording.h"
#include "eligibility/index.h"
#include "eligibility/triggers.h"
#include "fkey/trigger_kind.h"
#include "pg/catalog.h"
#include "pg/visit.h"

namespace seqcache::advice {
namespace {

using eligibility::Place;

// Thousands of partitions may each have an index of their own.
constexpr int kMostNotesOnPartitions = 8;

// As declared for the planner, in units of a simple operator; to_tsvector has 100. That is also
// the default for a function that is not C, where it says nothing.
bool is_costly(Oid function) {
    constexpr float kCostly = 100;
    HeapTuple tuple = pg::catalog_entry(PROCOID, function);
    const float cost = pg::row_of<Form_pg_proc>(tuple)->procost;
    ReleaseSysCache(tuple);
    return cost >= kCostly && pg::function_facts(function).compiled;
}

// The relcache would evaluate their constant parts.
const void* stored_expressions(Relation index) {
    bool is_null = false;
    const Datum tree =
        SysCacheGetAttr(INDEXRELID, index->rd_indextuple, Anum_pg_index_indexprs, &is_null);
    return is_null ? nullptr : stringToNode(TextDatumGetCString(tree));
}

}  // namespace

Remainder::Remainder(Relation table, eligibility::Events events, Asker asker)
    : root_(RelationGetRelid(table)), events_(events), is_view_(asker == Asker::View) {
    add_table(table);
    if (const int more = notes_on_partitions_ - kMostNotesOnPartitions; more > 0) {
        notes.push_back(
            psprintf("partitions: %d more like these are in their rows of seqcache.tables", more));
    }
}

void Remainder::add_table(Relation table) {
    check_stack_depth();
    add_indexes(table);
    if (is_root(table)) add_generated_columns(table);
    add_triggers(table);
    if (table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE) return;
    const List* partitions = find_inheritance_children(RelationGetRelid(table), NoLock);
    for (int i = 0; i < list_length(partitions); i++) {
        pg::with_relation(list_nth_oid(partitions, i), false,
                          [this](Relation partition) { add_table(partition); });
    }
}

void Remainder::add_indexes(Relation table) {
    const List* indexes = RelationGetIndexList(table);
    for (int i = 0; i < list_length(indexes); i++) {
        const Oid oid = list_nth_oid(indexes, i);
        pg::with_relation(oid, is_view_ && is_root(table), [&](Relation index) {
            const bool is_inherited = !is_root(table) && index->rd_rel->relispartition;
            const bool is_covered = is_inherited && has_noted_parent(oid);
            const Place place{Place::Kind::Index, RelationGetRelid(table), oid};
            const char* advice = is_covered ? nullptr : eligibility::classify_index(index).advice;
            if (advice != nullptr) {
                note(place, advice);
            } else if (!is_inherited) {
                if (is_root(table)) fast_indexes.push_back(oid);
                add_costly_call(place, stored_expressions(index));
            }
            if ((is_covered || advice != nullptr) &&
                index->rd_rel->relkind == RELKIND_PARTITIONED_INDEX) {
                noted_indexes_ = lappend_oid(noted_indexes_, oid);
            }
        });
    }
}

// REINDEX CONCURRENTLY can take an index's parent away although the index is locked.
bool Remainder::has_noted_parent(Oid index) const {
    const List* ancestors = get_partition_ancestors(index);
    return ancestors != NIL && list_member_oid(noted_indexes_, linitial_oid(ancestors));
}

void Remainder::add_generated_columns(Relation table) {
    for (int number = 1; number <= RelationGetNumberOfAttributes(table); number++) {
        const auto* column = TupleDescAttr(RelationGetDescr(table), number - 1);
        if (column->attisdropped || column->attgenerated != ATTRIBUTE_GENERATED_STORED) continue;
        add_costly_call(Place::column(Place::Kind::GeneratedColumn, root_, number),
                        build_column_default(table, number));
    }
}

void Remainder::add_costly_call(Place place, const void* expression) {
    if (const Oid function = find_call(expression, is_costly)) {
        note(place, psprintf("it calls costly %s for each row, at stock speed",
                             function_in_words(function)));
    }
}

void Remainder::add_triggers(Relation table) {
    for (const Trigger& trigger : pg::Triggers(CopyTriggerDesc(table->trigdesc))) {
        if (trigger.tgisclone && !is_root(table)) continue;
        const bool fires = eligibility::fires_for_rows(trigger, events_);
        // A view describes a key even while its checks are off.
        if (fkey::is_check_trigger(trigger) && (fires || is_view_)) {
            add_key(table, trigger);
        } else if (fires && !trigger.tgisinternal && TRIGGER_FOR_AFTER(trigger.tgtype)) {
            note(Place::named(Place::Kind::Trigger, RelationGetRelid(table), trigger.tgname),
                 psprintf("it calls %s after each row%s, at stock speed",
                          function_in_words(trigger.tgfoid),
                          trigger.tgqual != nullptr ? " that passes its WHEN clause" : ""));
        }
    }
}

void Remainder::add_key(Relation table, const Trigger& trigger) {
    const char* name = get_constraint_name(trigger.tgconstraint);
    if (name == nullptr) return;
    pg::with_relation(trigger.tgconstrrelid, is_view_ && is_root(table), [&](Relation parent) {
        if (const char* text = key_obstacle(trigger.tgconstraint, trigger.tginitdeferred, parent)) {
            note({Place::Kind::ForeignKey, RelationGetRelid(table), trigger.tgconstraint}, text);
        } else if (is_root(table)) {
            probed_keys.push_back(name);
        }
    });
}

void Remainder::note(Place place, const char* text) {
    if (place.table != root_ && ++notes_on_partitions_ > kMostNotesOnPartitions) return;
    notes.push_back(psprintf("%s: %s", in_words(place, root_), text));
}

}  // namespace seqcache::advice
