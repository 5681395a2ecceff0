#include "uuid/random.h"

#include "counters/counters.h"
#include "pg/catalog.h"
#include "pg/memory.h"
#include "settings/settings.h"

namespace seqcache::uuid {
namespace {

// Mirrors gen_random_uuid, which also raises the error if the generator fails.
Datum next_uuid(FunctionCallInfo call) {
    static std::array<pg_uuid_t, 256> drawn;
    static size_t left = 0;
    if (left == 0) {
        if (!pg_strong_random(drawn.data(), sizeof(drawn))) return call->flinfo->fn_addr(call);
        left = drawn.size();
    }
    auto* value = pg::make<pg_uuid_t>(std::exchange(drawn[--left], {}));
    // RFC 9562 fixes four bits for the version and two for the variant.
    value->data[6] = 0x40 | (value->data[6] & 0x0F);
    value->data[8] = 0x80 | (value->data[8] & 0x3F);
    count(Counter::RandomUuids);
    return UUIDPGetDatum(value);
}

const char* library_of(Oid function) {
    HeapTuple row = pg::catalog_entry(PROCOID, function);
    bool is_null = false;
    const Datum file = SysCacheGetAttr(PROCOID, row, Anum_pg_proc_probin, &is_null);
    const char* path = is_null ? "" : TextDatumGetCString(file);
    ReleaseSysCache(row);
    return path;
}

// The function's code if it makes a random uuid, else null. The server's has several names. A
// module's is looked up in its file: with another library's hook set, the function manager gives
// the address of a wrapper, which any other function may share.
PGFunction work_out_generator(Oid function) {
    if (!pg::function_facts(function).compiled) return nullptr;
    const char* symbol = pg::c_symbol(function);
    if (symbol == nullptr) {
        FmgrInfo info;
        fmgr_info(function, &info);
        return info.fn_addr == gen_random_uuid ? gen_random_uuid : nullptr;
    }
    const char* path = library_of(function);
    const char* slash = strrchr(path, '/');
    const auto is = [&](const char* library, const char* name) {
        return strcmp(symbol, name) == 0 &&
               strcmp(slash != nullptr ? slash + 1 : path, library) == 0;
    };
    if (!is("uuid-ossp", "uuid_generate_v4") && !is("pgcrypto", "pg_random_uuid")) return nullptr;
    return reinterpret_cast<PGFunction>(load_external_function(path, symbol, false, nullptr));
}

// Leans on ExecInitFunc, which has checked the right to call the function, and gives a call that
// track_functions counts another kind of step.
void redirect(ExprState* state, const FuncExpr* call) {
    static pg::CatalogCache<PGFunction> known("seqcache uuid functions");
    const PGFunction generator =
        known.get(call->funcid, [call] { return work_out_generator(call->funcid); });
    if (generator == nullptr) return;
    for (ExprEvalStep* step = state->steps; step < state->steps + state->steps_len; step++) {
        if (step->d.func.fn_addr == generator && ExecEvalStepOp(state, step) == EEOP_FUNCEXPR) {
            step->d.func.fn_addr = next_uuid;
        }
    }
}

inline void consider(ExprState* state, const Expr* expression) {
    const auto* call = reinterpret_cast<const FuncExpr*>(expression);
    if (IsA(call, FuncExpr) && call->funcresulttype == UUIDOID && call->args == NIL &&
        settings.enabled) {
        redirect(state, call);
    }
}

}  // namespace

void draw_ahead_for(ExprState* expression) { consider(expression, expression->expr); }

void draw_ahead_for(const PlanState* node) {
    if (node->ps_ProjInfo == nullptr) return;
    for (const auto* entry : pg::Each<TargetEntry>(node->plan->targetlist)) {
        consider(&node->ps_ProjInfo->pi_state, entry->expr);
    }
}

}  // namespace seqcache::uuid
