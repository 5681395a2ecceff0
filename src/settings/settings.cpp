#include "settings/settings.h"

#include "pg/server.h"

namespace seqcache {

Settings settings;

void define_settings() {
    const auto define = [](const char* name, bool* value, const char* description) {
        DefineCustomBoolVariable(name, description, nullptr, value, *value, PGC_USERSET, 0, nullptr,
                                 nullptr, nullptr);
    };
    define("seqcache.enabled", &settings.enabled, "Allows seqcache's fast paths.");
    define("seqcache.batch_insert", &settings.batch_insert, "Writes INSERT's rows in batches.");
    define("seqcache.batch_copy", &settings.batch_copy, "Writes COPY's rows in batches.");
    define("seqcache.write_set", &settings.write_set,
           "Collects the index entries of statements whose rows stock code writes.");
    define("seqcache.sequence_cache", &settings.sequence_cache,
           "Draws values from sequence pages and updates the server's private sequence state.");
    define("seqcache.btree_writes", &settings.btree_writes,
           "Writes appends and sorted runs to btree leaves.");
    define("seqcache.btree_lookups", &settings.btree_lookups,
           "Remembers which btree leaf holds which keys.");
    define("seqcache.gin_writes", &settings.gin_writes, "Writes GIN entries by page and by key.");
    define("seqcache.foreign_keys", &settings.foreign_keys,
           "Checks foreign keys by probing the parent's index.");
    define("seqcache.explain", &settings.explain,
           "Says in a notice whether each writing statement is batched.");
    DefineCustomIntVariable("seqcache.lookup_memory", "Limits a session's btree leaf hints.",
                            nullptr, &settings.lookup_memory_kb, settings.lookup_memory_kb, 2048,
                            MAX_KILOBYTES, PGC_USERSET, GUC_UNIT_KB, nullptr, nullptr, nullptr);
    MarkGUCPrefixReserved("seqcache");
}

}  // namespace seqcache
