#include "fkey/partition.h"

#include "pg/catalog.h"
#include "pg/partitions.h"

namespace seqcache::fkey {
namespace {

std::optional<Datum> convert(Datum value, Oid from, Oid to) {
    if (from == to) return value;
    const auto is_integer = [](Oid type) {
        return type == INT2OID || type == INT4OID || type == INT8OID;
    };
    if (!is_integer(from) || !is_integer(to)) {
        return IsBinaryCoercible(from, to) ? std::optional(value) : std::nullopt;
    }
    const int64 number = from == INT2OID   ? DatumGetInt16(value)
                         : from == INT4OID ? DatumGetInt32(value)
                                           : DatumGetInt64(value);
    if (to == INT8OID) return Int64GetDatum(number);
    // A number that was cut short would lead to a partition that stock does not lock.
    if (to == INT4OID && number == static_cast<int32>(number)) return Int32GetDatum(number);
    if (to == INT2OID && number == static_cast<int16>(number)) return Int16GetDatum(number);
    return std::nullopt;
}

// Where a partitioned table's key columns are in one of its unique indexes, which has them all.
using Positions = std::array<int8, PARTITION_MAX_KEYS>;

Positions positions_in(Oid index, PartitionKey key) {
    static pg::CatalogCache<Positions> known("seqcache partition keys");
    return known.get(index, [&] {
        HeapTuple tuple = pg::catalog_entry(INDEXRELID, index);
        const auto* row = pg::row_of<Form_pg_index>(tuple);
        const int16* columns = row->indkey.values;
        Positions positions{};
        for (int i = 0; i < key->partnatts; i++) {
            const int16* at = std::find(columns, columns + row->indnkeyatts, key->partattrs[i]);
            const bool usable = at < columns + row->indnkeyatts &&
                                pg::function_facts(key->partsupfunc[i].fn_oid).compiled;
            positions[i] = static_cast<int8>(usable ? at - columns : -1);
        }
        ReleaseSysCache(tuple);
        return positions;
    });
}

Oid partition_below(Relation table, Oid index, const ChildKey& child, const ParentKey& parent,
                    const KeyValues& values) {
    PartitionKey key = RelationGetPartitionKey(table);
    const Positions positions = positions_in(index, key);
    std::array<Datum, PARTITION_MAX_KEYS> converted;
    for (int i = 0; i < key->partnatts; i++) {
        if (positions[i] < 0) return InvalidOid;
        const int column = parent.columns[positions[i]].child_column;
        const std::optional<Datum> value =
            convert(values[column], child.columns[column].type, key->partopcintype[i]);
        if (!value) return InvalidOid;
        converted[i] = *value;
    }
    PartitionDesc partitions = RelationGetPartitionDesc(table, false);
    if (partitions->detached_exist) return InvalidOid;
    const int position = pg::partition_position(key, partitions, converted.data());
    return position >= 0 ? partitions->oids[position] : InvalidOid;
}

}  // namespace

std::optional<IndexedTable> find_partition(const ChildKey& child, const ParentKey& parent,
                                           const KeyValues& values) {
    static pg::CatalogCache<Oid, IndexedTable> indexes("seqcache partition indexes");
    // A concurrent detach does not wait for us before it begins, and news of it may come as late as
    // with the partition's lock.
    AcceptInvalidationMessages();
    const uint64 epoch = pg::catalog_epoch;
    IndexedTable at{child.parent, parent.index};
    Relation table = table_open(at.table, NoLock);
    while (table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE && OidIsValid(at.index)) {
        CHECK_FOR_INTERRUPTS();
        at.table = partition_below(table, at.index, child, parent, values);
        table_close(table, NoLock);
        table = OidIsValid(at.table) ? try_table_open(at.table, RowShareLock) : nullptr;
        if (table == nullptr) return std::nullopt;
        at.index = indexes.get(at, [&] { return index_get_partition(table, at.index); });
    }
    table_close(table, NoLock);
    return OidIsValid(at.index) && epoch == pg::catalog_epoch ? std::optional(at) : std::nullopt;
}

}  // namespace seqcache::fkey
