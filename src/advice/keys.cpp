#include "advice/keys.h"

#include "advice/wording.h"
#include "fkey/constraint.h"
#include "settings/settings.h"

namespace seqcache::advice {
namespace {

using eligibility::Place;
using Kind = fkey::Obstacle::Kind;

const char* obstacle_in_words(fkey::Obstacle obstacle, Oid constraint, Relation parent) {
    const fkey::Definition key = fkey::read_definition(constraint);
    const Oid child = key.row.conrelid;
    const AttrNumber number = key.child_columns[obstacle.column];
    const auto column = [&] {
        return in_words(Place::column(Place::Kind::Column, child, number), child);
    };
    const char* table = relation_in_words(RelationGetRelid(parent));
    const char* owner = quote_identifier(GetUserNameFromId(parent->rd_rel->relowner, false));
    const Oid equality = key.operators[obstacle.column];
    switch (obstacle.kind) {
        case Kind::Period:
            return "it has a PERIOD";
        case Kind::TooManyColumns:
            return psprintf("it has more than %d columns", fkey::kMostColumns);
        case Kind::OwnerRights:
            return psprintf(
                "%s, who owns %s, lacks SELECT or UPDATE on all of it, or USAGE on its "
                "schema",
                owner, table);
        case Kind::Collation:
            return psprintf(
                "%s or the column that it refers to has a nondeterministic collation, "
                "or their collations conflict",
                column());
        case Kind::Cast:
            return psprintf("%s has type %s, and needs a cast to %s", column(),
                            format_type_be(get_atttype(child, number)),
                            format_type_be(get_atttype(RelationGetRelid(parent),
                                                       key.parent_columns[obstacle.column])));
        case Kind::Container:
            return psprintf("%s refers to an array, a row or a range", column());
        case Kind::Operator:
            return psprintf(
                "%s is compared by operator %s, for which the index of %s has no "
                "immutable C function",
                column(), format_operator(equality), table);
        case Kind::OperatorRights:
            return psprintf("%s, who owns %s, may not use operator %s or its types' schemas", owner,
                            table, format_operator(equality));
        default:
            return psprintf("the index of %s has other columns than the key", table);
    }
}

const char* find_obstacle(Oid constraint, bool is_deferred, Relation parent) {
    if (!is_on(settings.foreign_keys)) {
        return psprintf("probes are switched off; turn on %s",
                        in_words(Place{Place::Kind::KeySettings}, InvalidOid));
    }
    const fkey::ParentKey key = fkey::parent_key(fkey::child_key(constraint), parent);
    if (!OidIsValid(key.index)) return obstacle_in_words(key.obstacle, constraint, parent);
    if (IsolationIsSerializable()) return "the transaction is SERIALIZABLE";
    if (!fkey::may_probe(key)) {
        return psprintf("%s is partitioned and the transaction is REPEATABLE READ",
                        relation_in_words(RelationGetRelid(parent)));
    }
    if (is_deferred && !OidIsValid(get_extension_oid("seqcache", true))) {
        return "it is deferred; CREATE EXTENSION seqcache in this database lets it be probed";
    }
    return nullptr;
}

}  // namespace

const char* key_obstacle(Oid constraint, bool is_deferred, Relation parent) {
    const char* obstacle = find_obstacle(constraint, is_deferred, parent);
    if (obstacle == nullptr) return nullptr;
    return psprintf("it is checked at stock speed, because %s", obstacle);
}

}  // namespace seqcache::advice
