#include "writeset/by_row.h"

#include "eligibility/planned.h"
#include "eligibility/targets.h"
#include "pg/modify_table.h"
#include "pg/table_note.h"

namespace seqcache::writeset {

void ByRow::before_row(TupleTableSlot* row) {
    if (set_.is_full()) set_.flush();
    set_.nudge_wal_writer();
    if (node_->operation == CMD_INSERT && node_->mt_partition_tuple_routing != nullptr) {
        adopt_partition_of(row);
    } else {
        adopt_next_table();
    }
}

Indexes* ByRow::adopt(ResultRelInfo* table) {
    Manner manner;
    manner.is_speculative = pg::plan_of(node_)->onConflictAction != ONCONFLICT_NONE;
    return pg::make<Indexes>(table, node_->ps.state, &set_, manner);
}

// Stock code opens a table's indexes for its first row. One table is asked for each row, in turn.
void ByRow::adopt_next_table() {
    if (!unopened_) unopened_ = eligibility::tables_of(node_);
    pg::Vector<ResultRelInfo*>& tables = *unopened_;
    if (tables.empty()) return;
    if (++turn_ >= tables.size()) turn_ = 0;
    ResultRelInfo* table = tables[turn_];
    if (table->ri_IndexRelationDescs == nullptr) return;
    if (table->ri_RelationDesc->rd_rel->relkind == RELKIND_RELATION) adopt(table);
    tables[turn_] = tables[tables.size() - 1];
    tables.resize(tables.size() - 1);
}

// A partition is not locked until its first row comes, and may have gained a trigger by then. So
// the row is routed here first, which is also the first thing that stock code does with it.
void ByRow::adopt_partition_of(TupleTableSlot* row) {
    if (set_.is_closed()) return;
    ResultRelInfo* table = ExecFindPartition(
        node_, node_->rootResultRelInfo, node_->mt_partition_tuple_routing, row, node_->ps.state);
    Indexes*& indexes = pg::note_on<Indexes>(table);
    if (indexes != nullptr) return;
    if (eligibility::check_as_planned(table, eligibility::events_of(node_))) {
        set_.close();
    } else {
        indexes = adopt(table);
    }
}

}  // namespace seqcache::writeset
