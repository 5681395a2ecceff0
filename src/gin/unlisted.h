// The entries that wait to go straight into the tree of a GIN index.
#pragma once

#include "gin/groups.h"

namespace seqcache::gin {

class Unlisted {
  public:
    // Takes a row's keys, and returns by how many bytes that has grown its memory.
    Size add(Relation index, const pg::Vector<Key>& row_keys, ItemPointerData row);

    void flush(Keys& keys);

    // Whether a flush has come after only a few turns. Each flush cuts one in two.
    bool fell_short() const { return fell_short_; }

  private:
    MemoryContext parent_ = CurrentMemoryContext;
    MemoryContext memory_ = nullptr;
    Groups* groups_ = nullptr;
    int turn_ = 0;         // since the last flush
    Size turn_bytes_ = 0;  // what this turn's entries would take in the list
    bool fell_short_ = false;
};

}  // namespace seqcache::gin
