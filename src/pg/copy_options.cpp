#include "pg/copy_options.h"

#include "pg/compat.h"

SEQCACHE_EXPORT_BEGIN
#include "parser/parse_collate.h"
#include "parser/parse_expr.h"
#include "utils/portal.h"
SEQCACHE_EXPORT_END

namespace seqcache::pg {
namespace {

// Whether it names anything but the table's plain columns. Releases differ in what they make of a
// generated or system column, or the whole row.
bool names_unusual_column(Node* node, void* table) {
    if (node == nullptr) return false;
    if (!IsA(node, ColumnRef)) return walk_raw_children(node, names_unusual_column, table);
    const Oid oid = *static_cast<Oid*>(table);
    const auto* name = static_cast<String*>(llast(reinterpret_cast<ColumnRef*>(node)->fields));
    const AttrNumber column = IsA(name, String) ? get_attnum(oid, name->sval) : 0;
    return column <= 0 || get_attgenerated(oid, column) != 0;
}

}  // namespace

std::optional<Node*> plan_copy_where(ParseState* parser, ParseNamespaceItem* table, Node* clause) {
    if (clause == nullptr) return nullptr;
    if (names_unusual_column(clause, &table->p_rte->relid)) return std::nullopt;
    addNSItemToQuery(parser, table, false, true, true);
    Node* condition =
        coerce_to_boolean(parser, transformExpr(parser, clause, EXPR_KIND_COPY_WHERE), "WHERE");
    assign_expr_collations(parser, condition);

    auto* folded = reinterpret_cast<Expr*>(eval_const_expressions(nullptr, condition));
    auto* planned = reinterpret_cast<Node*>(make_ands_implicit(canonicalize_qual(folded, false)));
    // Folding a NOT makes an operator whose function is not filled in.
    fix_opfuncids(planned);
    return planned;
}

bool may_freeze(Relation table) {
#if PG_VERSION_NUM >= 160000
    const SubTransactionId truncated_in = table->rd_newRelfilelocatorSubid;
#else
    const SubTransactionId truncated_in = table->rd_newRelfilenodeSubid;
#endif
    const SubTransactionId now = GetCurrentSubTransactionId();
    InvalidateCatalogSnapshot();
    return table->rd_rel->relkind == RELKIND_RELATION &&
           (table->rd_createSubid == now || truncated_in == now) &&
           ThereAreNoPriorRegisteredSnapshots() && ThereAreNoReadyPortals();
}

Expr* marked_default([[maybe_unused]] CopyFromState copy, [[maybe_unused]] int column) {
#if PG_VERSION_NUM >= 160000
    if (copy->defexprs[column] != nullptr) return copy->defexprs[column]->expr;
#endif
    return nullptr;
}

#if PG_VERSION_NUM < 170000

BadLines::BadLines(CopyFromState copy) : copy_(copy) {}

// NOLINTBEGIN(readability-convert-member-functions-to-static)
bool BadLines::are_skipped(CopyFromState /*copy*/) { return false; }
bool BadLines::found_one() const { return false; }
void BadLines::skip() const {}
void BadLines::sum_up() const {}
// NOLINTEND(readability-convert-member-functions-to-static)

#else

// The server's translations are found by these very formats.
#if PG_VERSION_NUM >= 180000
#define SEQCACHE_COUNT "%" PRIu64
using Count = uint64;
#else
#define SEQCACHE_COUNT "%llu"
using Count = unsigned long long;
#endif

namespace {

void announce(CopyFromState copy) {
    const Count line = copy->cur_lineno;
    copy->relname_only = true;
    if (copy->cur_attval == nullptr) {
        ereport(NOTICE,
                errmsg("skipping row due to data type incompatibility at line " SEQCACHE_COUNT
                       " for column \"%s\": null input",
                       line, copy->cur_attname));
    } else {
        char* value = CopyLimitPrintoutLength(copy->cur_attval);
        ereport(NOTICE,
                errmsg("skipping row due to data type incompatibility at line " SEQCACHE_COUNT
                       " for column \"%s\": \"%s\"",
                       line, copy->cur_attname, value));
        pfree(value);
    }
    copy->relname_only = false;
}

}  // namespace

BadLines::BadLines(CopyFromState copy)
    : copy_(copy), are_announced_(copy->opts.log_verbosity == COPY_LOG_VERBOSITY_VERBOSE) {
    if (are_announced_) copy->opts.log_verbosity = COPY_LOG_VERBOSITY_DEFAULT;
}

bool BadLines::are_skipped(CopyFromState copy) { return copy->escontext != nullptr; }

bool BadLines::found_one() const {
    if (!are_skipped(copy_)) return false;
    if (std::exchange(copy_->escontext->error_occurred, false)) return true;
    // A bad line leaves these set, and the server's parser clears them at the next good field.
    copy_->cur_attname = copy_->cur_attval = nullptr;
    return false;
}

void BadLines::skip() const {
    if (are_announced_) announce(copy_);
    const auto skipped = static_cast<int64>(copy_->num_errors);
    pgstat_progress_update_param(PROGRESS_COPY_TUPLES_SKIPPED, skipped);
#if PG_VERSION_NUM >= 180000
    const int64 limit = copy_->opts.reject_limit;
    if (limit > 0 && skipped > limit) {
        ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
                errmsg("skipped more than REJECT_LIMIT (%" PRId64
                       ") rows due to data type incompatibility",
                       limit));
    }
#endif
}

// If CopyFrom is running too, it finds none left to tell of.
void BadLines::sum_up() const {
    const Count skipped = std::exchange(copy_->num_errors, 0);
    if (skipped == 0 || copy_->opts.log_verbosity != COPY_LOG_VERBOSITY_DEFAULT) return;
    ereport(NOTICE,
            errmsg_plural(SEQCACHE_COUNT " row was skipped due to data type incompatibility",
                          SEQCACHE_COUNT " rows were skipped due to data type incompatibility",
                          skipped, skipped));
}

#endif

}  // namespace seqcache::pg
