#include "batch/router.h"

#include "pg/partitions.h"
#include "pg/table_note.h"
#include "reuse/expressions.h"

namespace seqcache::batch {
namespace {

Target*& target_of(ResultRelInfo* table) { return pg::note_on<Target>(table); }

}  // namespace

Target& Router::add_target(ResultRelInfo* table) {
    EState* estate = statement_.estate;
    const bool is_root = table == statement_.node->resultRelInfo;
    const RowFormat* format =
        is_root ? &format_ : pg::make<RowFormat>(table->ri_RelationDesc, estate);
    const TupleConversionMap* map = is_root ? nullptr : pg::root_to_leaf_map(table, estate);
    Bitmapset* drawn = nullptr;
    for (int i = 0; i < format->width(); i++) {
        if (ids_.has_column(map != nullptr ? map->attrMap->attnums[i] - 1 : i)) {
            drawn = bms_add_member(drawn, i + 1);
        }
    }
    const bool is_speculative = statement_.on_conflict != ONCONFLICT_NONE;
    if (table->ri_IndexRelationDescs == nullptr) ExecOpenIndices(table, is_speculative);
    if (is_root) reuse::supply_expressions(table, estate, is_speculative);
    targets_.push_back(target_of(table) = pg::make<Target>(&statement_, table, format, drawn));
    return *target_of(table);
}

// Mirrors ExecPrepareTupleRouting and execute_attr_map_slot.
Target& Router::route_to_partition(Row& row) {
    ModifyTableState* node = statement_.node;
    EState* estate = statement_.estate;
    TupleTableSlot* slot = format_.as_virtual_slot(row);
    ResultRelInfo* table = ExecFindPartition(node, node->resultRelInfo,
                                             node->mt_partition_tuple_routing, slot, estate);
    ResetPerTupleExprContext(estate);
    Target& target = target_of(table) != nullptr ? *target_of(table) : add_target(table);
    if (const TupleConversionMap* map = pg::root_to_leaf_map(table, estate)) {
        target.format().allocate_values(row, statement_.batch.arena);
        for (int i = 0; i < target.format().width(); i++) {
            const int from = map->attrMap->attnums[i] - 1;
            row.nulls()[i] = from < 0 || slot->tts_isnull[from];
            row.values()[i] = from < 0 ? 0 : slot->tts_values[from];
        }
    }
    return target;
}

Router::Level* Router::make_level(Oid table) const {
    Relation rel = table_open(table, NoLock);
    // Routing's own directory keeps these alive.
    PartitionKey key = RelationGetPartitionKey(rel);
    PartitionDesc partitions =
        PartitionDirectoryLookup(statement_.estate->es_partition_directory, rel);
    table_close(rel, NoLock);

    auto* level = pg::make<Level>(Level{key, partitions, pg::make_array<int>(key->partnatts),
                                        pg::make_array<bool>(partitions->nparts),
                                        pg::make_array<Level*>(partitions->nparts)});
    const Oid root = RelationGetRelid(statement_.node->resultRelInfo->ri_RelationDesc);
    for (int i = 0; i < key->partnatts; i++) {
        const AttrNumber column = key->partattrs[i];
        level->columns[i] =
            column == 0 ? -1 : get_attnum(root, get_attname(table, column, false)) - 1;
    }
    std::fill_n(level->reached, partitions->nparts, false);
    std::fill_n(level->below, partitions->nparts, nullptr);
    return level;
}

bool Router::may_lock_more(Row& row) {
    if (top_ == nullptr) {
        top_ = make_level(RelationGetRelid(statement_.node->resultRelInfo->ri_RelationDesc));
    }
    for (Level* level = top_;;) {
        std::array<Datum, PARTITION_MAX_KEYS> values;
        for (int i = 0; i < level->key->partnatts; i++) {
            const int column = level->columns[i];
            if (column < 0 || row.nulls()[column]) return true;
            values[i] = row.values()[column];
        }
        // Routing frees what the comparisons leave.
        MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(statement_.estate));
        const int at = pg::partition_position(level->key, level->partitions, values.data());
        MemoryContextSwitchTo(caller);
        if (at < 0 || !std::exchange(level->reached[at], true)) return true;
        if (level->partitions->is_leaf[at]) return false;
        if (level->below[at] == nullptr) level->below[at] = make_level(level->partitions->oids[at]);
        level = level->below[at];
    }
}

}  // namespace seqcache::batch
