// The seqcache.* settings.
#pragma once

namespace seqcache {

struct Settings {
    bool enabled = true;
    bool batch_insert = true;
    bool batch_copy = true;
    bool write_set = true;
    bool sequence_cache = true;
    bool btree_writes = true;
    bool btree_lookups = true;
    bool gin_writes = true;
    bool foreign_keys = true;
    bool explain = false;
    int lookup_memory_kb = 16 * 1024;
};

extern Settings settings;

// Whether a fast path is switched on, as in is_on(settings.batch_copy).
inline bool is_on(bool path) { return path && settings.enabled; }

void define_settings();

}  // namespace seqcache
