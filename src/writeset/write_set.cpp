#include "writeset/write_set.h"

#include "btree/pending.h"

namespace seqcache::writeset {

Size WriteSet::most_pending_bytes() {
    return std::min(pg::work_mem_bytes(), btree::Pending::kMostBytes / 2);
}

void WriteSet::flush() {
    if (std::exchange(pending_bytes_, 0) == 0) return;
    for (IndexWriter* writer : writers_) writer->flush();
    nudge_wal_writer();
}

void WriteSet::found_possible_duplicate(Relation table, const ItemPointerData& row) {
    doubtful_table_ = table;
    doubtful_row_ = row;
    flush();
}

void WriteSet::check_keys(EState* estate) {
    Assert(pending_bytes_ == 0);
    if (backlog_ != nullptr) std::exchange(backlog_, nullptr)->finish(estate);
}

}  // namespace seqcache::writeset
