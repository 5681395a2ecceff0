// Why a statement gets a lower level. A check returns its cause, and the verdict is made of that,
// so the two cannot disagree.
//
// A cause holds only numbers and constant text. It can be cached wherever a verdict is, and nothing
// is looked up for it unless someone asks; see advice/wording.h.
#pragma once

#include "counters/counters.h"

namespace seqcache::eligibility {

// A function that stands in the way, and how an expression reaches it.
struct Code {
    enum class Route : uint8 {
        None,
        Call,
        WrittenCall,  // in a statement's own text, and so in no default or policy
        Constraint,   // `object` is a domain's constraint
        Type,         // `object` is a type; with no function, one whose constraint uses it again
        Operator,     // `object` is an operator
        Index,        // `object` is an index that is scanned
        Comparison,   // the operator class of the place itself
        Record,       // no function: a record's fields may have any type
    };

    Route route = Route::None;
    Oid function = InvalidOid;
    Oid object = InvalidOid;

    explicit operator bool() const { return route != Route::None; }
    bool is_call() const { return route == Route::Call || route == Route::WrittenCall; }

    // Nothing if there is no function.
    static Code through(Route route, Oid object, Oid function) {
        return OidIsValid(function) ? Code{route, function, object} : Code{};
    }
};

// A part of a statement, of a table's definition or of the session.
struct Place {
    enum class Kind : uint8 {
        None,
        Statement,
        Indirect,  // something that the statement uses, and that the plan no longer shows
        Relation,
        PartitionKey,
        SomePolicy,  // one that cannot be told from the others
        // `id` is an OID.
        Index,
        ForeignKey,
        // `id` is a column's number.
        Column,
        Default,
        GeneratedColumn,
        // `id` is the hash of a name, since the relcache keeps no OID for most of these.
        Check,
        Policy,
        Trigger,
        TriggerCondition,
        // The settings that allow a fast path.
        InsertSettings,
        CopySettings,
        WriteSetSettings,
        KeySettings,
        EarlierLibrary,
    };

    Kind kind = Kind::None;
    Oid table = InvalidOid;
    uint32 id = 0;

    static uint32 hash_of(const char* name) { return string_hash(name, NAMEDATALEN); }
    static Place named(Kind kind, Oid table, const char* name) {
        return {kind, table, hash_of(name)};
    }
    static Place column(Kind kind, Oid table, int number) {
        return {kind, table, static_cast<uint32>(number)};
    }
    static Place relation(Oid table) { return {Kind::Relation, table}; }
};

constexpr Place kStatement{Place::Kind::Statement};

struct Cause {
    // NOLINTNEXTLINE(google-explicit-constructor): a decline with nothing to name is a cause
    constexpr Cause(Decline decline, const char* wording = nullptr, Place place = {})
        : wording(wording), decline(decline), place(place) {}

    // NOLINTNEXTLINE(google-explicit-constructor): most callers only want to know which it is
    constexpr operator Decline() const { return decline; }

    Cause at(Place where, Code what = {}) const {
        Cause cause(decline, wording, where);
        cause.code = what;
        return cause;
    }

    Cause at(Relation table) const { return at(Place::relation(RelationGetRelid(table))); }

    Cause at(Relation table, const Trigger& trigger) const {
        return at(Place::named(Place::Kind::Trigger, RelationGetRelid(table), trigger.tgname),
                  {Code::Route::Call, trigger.tgfoid});
    }

    const char* wording;  // with %s for the place and its code; if null, the counter's description
    Decline decline;
    Place place;
    Code code;
};

// The first of two causes, unless that is a SQL function, which the server may yet inline.
inline void keep_graver(std::optional<Cause>& kept, const std::optional<Cause>& next) {
    if (next && (!kept || (kept == Decline::SqlFunction && next != Decline::SqlFunction)))
        kept = next;
}

}  // namespace seqcache::eligibility
