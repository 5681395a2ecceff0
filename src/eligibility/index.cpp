#include "eligibility/index.h"

#include "btree/wrapper.h"
#include "settings/settings.h"

namespace seqcache::eligibility {
namespace {

// Why seqcache writes none of an index's entries, or null.
const char* obstacle_in(Relation index) {
    if (!is_on(settings.btree_writes)) return "turn on seqcache.enabled and btree_writes";
    if (index->rd_rel->relam != BTREE_AM_OID) {
        return "only btrees are written faster; drop it if no query needs it";
    }
    if (index->rd_rel->relkind == RELKIND_PARTITIONED_INDEX) return nullptr;
    if (!index->rd_index->indisready)
        return "its build has not finished; REINDEX it if that failed";
    if (!btree::can_wrap(index) || !btree::compares_in_c(index)) {
        return "it compares keys in SQL, or another extension handles it; use a built-in "
               "operator class";
    }
    if (RecoveryInProgress() || btree::takes_entries(index)) return nullptr;
    return "it has the format of PostgreSQL 11 or older; REINDEX it";
}

}  // namespace

IndexFacts classify_index(Relation index) {
    if (const char* obstacle = obstacle_in(index)) return {IndexPath::Stock, obstacle};
    if (index->rd_index->indisexclusion) {
        return {IndexPath::Single, "an exclusion constraint checks each row's entry by itself"};
    }
    if (!index->rd_index->indisunique) return {IndexPath::Pending, nullptr};
    if (heap_attisnull(index->rd_indextuple, Anum_pg_index_indexprs, nullptr) &&
        heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, nullptr)) {
        return {IndexPath::Runs, nullptr};
    }
    return {IndexPath::Single,
            "a unique index that is partial or has an expression gets its entries one at a time"};
}

}  // namespace seqcache::eligibility
