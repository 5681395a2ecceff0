// Remembers what was worked out from the catalogs until they change.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// Grows whenever the session hears of a change to any relation, function, type, constraint or role.
// One number for everything cannot miss a dependency, and the facts are cheap to work out again.
// Read it before the catalogs: reading them can itself bring news of a change.
extern uint64 catalog_epoch;

void watch_catalogs();

// The row of a catalog cache entry.
template <typename Form>
Form row_of(HeapTuple tuple) {
    return reinterpret_cast<Form>(GETSTRUCT(tuple));
}

// The cache entry for an object that must exist. The caller releases it.
HeapTuple catalog_entry(int cache, Oid object);

// Facts by OID. They are returned by value, since a nested lookup may empty the cache.
template <typename Facts, typename Key = Oid>
class CatalogCache {
    static_assert(std::is_trivially_copyable_v<Facts> &&
                  std::has_unique_object_representations_v<Key>);

  public:
    constexpr explicit CatalogCache(const char* name) : name_(name) {}

    std::optional<Facts> find(const Key& key) {
        if (table_ == nullptr || epoch_ != catalog_epoch) return std::nullopt;
        if (last_ == nullptr || memcmp(&last_->key, &key, sizeof(Key)) != 0) {
            last_ = static_cast<Entry*>(hash_search(table_, &key, HASH_FIND, nullptr));
        }
        if (last_ == nullptr) return std::nullopt;
        return last_->facts;
    }

    // Stores facts that were read at the given epoch.
    void store(const Key& key, const Facts& facts, uint64 epoch) {
        if (epoch != catalog_epoch) return;
        if (table_ == nullptr || epoch_ != epoch) start_over();
        static_cast<Entry*>(hash_search(table_, &key, HASH_ENTER, nullptr))->facts = facts;
    }

    template <typename WorkOut>
    Facts get(const Key& key, WorkOut work_out) {
        if (std::optional<Facts> known = find(key)) return *known;
        const uint64 epoch = catalog_epoch;
        const Facts facts = work_out();
        store(key, facts, epoch);
        return facts;
    }

  private:
    struct Entry {
        Key key;
        Facts facts;
    };

    void start_over() {
        hash_destroy(table_);
        table_ = nullptr;
        last_ = nullptr;
        HASHCTL control{};
        control.keysize = sizeof(Key);
        control.entrysize = sizeof(Entry);
        table_ = hash_create(name_, 16, &control, HASH_ELEM | HASH_BLOBS);
        epoch_ = catalog_epoch;
    }

    const char* name_;
    HTAB* table_ = nullptr;
    Entry* last_ = nullptr;
    uint64 epoch_ = 0;
};

// What the catalogs say about a function's code. One with SECURITY DEFINER or SET counts as neither
// built in nor compiled: an error in it leaves the session changed until the rollback.
struct FunctionFacts {
    bool built_in;
    bool compiled;  // written in C, so it runs no query unless that is its purpose
    bool in_sql;    // so the planner may inline it
    char volatility;
};

FunctionFacts function_facts(Oid function);

// The link symbol of a C function, else null.
char* c_symbol(Oid function);

// Whether a SQL function is the given function of this library.
bool is_own_function(Oid function, const char* symbol, PGFunction address);

}  // namespace seqcache::pg
