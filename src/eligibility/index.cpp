#include "eligibility/index.h"

#include "btree/wrapper.h"
#include "gin/keys.h"
#include "gin/wrapper.h"
#include "pg/catalog.h"
#include "settings/settings.h"

namespace seqcache::eligibility {
namespace {

// The first of an index's support functions with this number that is not plain C, if any.
Oid user_code_among(Relation index, uint16 number) {
    for (int i = 1; i <= IndexRelationGetNumberOfKeyAttributes(index); i++) {
        const Oid function = index_getprocid(index, static_cast<AttrNumber>(i), number);
        if (function >= FirstNormalObjectId && !pg::function_facts(function).compiled)
            return function;
    }
    return InvalidOid;
}

const char* blame(Oid function) {
    return psprintf(
        "it stays at stock speed, because its operator class calls %s, which is not written in C "
        "or has SECURITY DEFINER or SET",
        format_procedure(function));
}

constexpr const char* kTakenOver = "it stays at stock speed, because another extension handles it";

const char* obstacle_in_gin(Relation index) {
    if (IsolationIsSerializable()) return "it stays at stock speed in a SERIALIZABLE transaction";
    if (index->rd_indam != nullptr && !gin::can_wrap(index)) return kTakenOver;
    for (const uint16 number : {GIN_COMPARE_PROC, GIN_EXTRACTVALUE_PROC}) {
        if (const Oid function = user_code_among(index, number)) return blame(function);
    }
    if (const std::optional<Oid> function = gin::unknown_comparison(index)) {
        if (!OidIsValid(*function))
            return "it stays at stock speed, because its keys have no order";
        return psprintf(
            "it stays at stock speed, because seqcache cannot group keys that %s compares",
            format_procedure(*function));
    }
    if (gin::has_loose_collation(index))
        return "it stays at stock speed, because its collation is nondeterministic";
    return nullptr;
}

const char* obstacle_in_btree(Relation index) {
    if (index->rd_rel->relkind == RELKIND_PARTITIONED_INDEX) return nullptr;
    if (!btree::can_wrap(index)) return kTakenOver;
    if (!btree::compares_in_c(index)) {
        if (const Oid function = user_code_among(index, BTORDER_PROC)) return blame(function);
        return "it stays at stock speed, because a key is a row, or an array or range with no "
               "built-in order";
    }
    if (RecoveryInProgress() || btree::takes_entries(index)) return nullptr;
    return "it stays at stock speed, because it has the format of PostgreSQL 11 or older; REINDEX "
           "it";
}

// Why seqcache writes none of an index's entries, or null.
const char* obstacle_in(Relation index) {
    const bool is_gin = index->rd_rel->relam == GIN_AM_OID;
    if (!is_gin && index->rd_rel->relam != BTREE_AM_OID)
        return "it stays at stock speed, because seqcache writes only btree and GIN indexes";
    if (!is_on(is_gin ? settings.gin_writes : settings.btree_writes)) {
        return is_gin
                   ? "it stays at stock speed until seqcache.enabled and seqcache.gin_writes are on"
                   : "it stays at stock speed until seqcache.enabled and seqcache.btree_writes are "
                     "on";
    }
    if (!index->rd_index->indisready) {
        return "it gets no entries yet, because its build has not finished; REINDEX it if the "
               "build failed";
    }
    return is_gin ? obstacle_in_gin(index) : obstacle_in_btree(index);
}

}  // namespace

IndexFacts classify_index(Relation index) {
    if (const char* obstacle = obstacle_in(index)) return {IndexPath::Stock, obstacle};
    if (index->rd_rel->relam == GIN_AM_OID) return {IndexPath::Gin, nullptr};
    if (index->rd_index->indisexclusion) {
        return {IndexPath::Single,
                "it stays near stock speed, because its exclusion constraint checks each row by "
                "itself"};
    }
    if (!index->rd_index->indisunique) return {IndexPath::Pending, nullptr};
    if (heap_attisnull(index->rd_indextuple, Anum_pg_index_indexprs, nullptr) &&
        heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, nullptr)) {
        return {IndexPath::Runs, nullptr};
    }
    return {IndexPath::Single,
            "it stays near stock speed, because a unique index that is partial or has an "
            "expression gets its entries one at a time"};
}

}  // namespace seqcache::eligibility
