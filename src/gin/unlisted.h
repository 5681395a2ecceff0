// The entries that wait to go straight into the tree of a GIN index.
#pragma once

#include "gin/groups.h"

namespace seqcache::gin {

class Unlisted {
  public:
    // Takes a row's keys, and returns by how many bytes that has grown its memory.
    Size add(const pg::Vector<Key>& row_keys, ItemPointerData row);

    void flush(Keys& keys);

  private:
    MemoryContext parent_ = CurrentMemoryContext;
    MemoryContext memory_ = nullptr;
    Groups* groups_ = nullptr;
};

}  // namespace seqcache::gin
