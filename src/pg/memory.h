// Typed allocation in the server's memory contexts.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// An error unwinds by longjmp and a context is freed whole, so no destructor would ever run.
template <typename T, typename... Arguments>
T* make_in(MemoryContext context, Arguments... arguments) {
    static_assert(std::is_trivially_destructible_v<T>);
    return new (MemoryContextAlloc(context, sizeof(T))) T(arguments...);
}

template <typename T, typename... Arguments>
T* make(Arguments... arguments) {
    return make_in<T>(CurrentMemoryContext, arguments...);
}

// The elements are not initialised.
template <typename T>
T* make_array(Size count, MemoryContext context = CurrentMemoryContext) {
    static_assert(std::is_trivially_copyable_v<T>);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
    return static_cast<T*>(MemoryContextAllocHuge(context, count * sizeof(T)));
}

// Like memcpy, but with no call for a short value.
inline void copy_bytes(char* to, const char* from, Size size) {
    const auto copy_both_ends = [=](Size piece) {
        memcpy(to, from, piece);
        memcpy(to + size - piece, from + size - piece, piece);
    };
    if (size > 32) {
        memcpy(to, from, size);
    } else if (size >= 16) {
        copy_both_ends(16);
    } else if (size >= 8) {
        copy_both_ends(8);
    } else if (size >= 4) {
        copy_both_ends(4);
    } else if (size > 0) {
        copy_both_ends(1);
        to[size / 2] = from[size / 2];
    }
}

// A growing array in the context that was current when it was made.
template <typename T>
class Vector {
  public:
    Vector() = default;
    explicit Vector(MemoryContext context) : context_(context) {}

    void push_back(const T& item) {
        make_room_for(size_ + 1);
        items_[size_++] = item;
    }

    void make_room_for(int size) {
        if (likely(size <= capacity_)) return;
        const int capacity = std::max({size, capacity_ * 2, kFirstCapacity});
        T* items = make_array<T>(capacity, context_);
        std::copy_n(items_, size_, items);
        if (items_ != nullptr) pfree(items_);
        items_ = items;
        capacity_ = capacity;
    }

    // New elements are not initialised.
    void resize(int size) {
        make_room_for(size);
        size_ = size;
    }

    // Empties the array and gives its memory back.
    void release() {
        if (items_ != nullptr) pfree(items_);
        *this = Vector(context_);
    }

    void clear() { size_ = 0; }
    int size() const { return size_; }
    bool empty() const { return size_ == 0; }
    T& operator[](int i) const { return items_[i]; }
    T* begin() const { return items_; }
    T* end() const { return items_ + size_; }

  private:
    static constexpr int kFirstCapacity = sizeof(T) > 32 ? 4 : 16;

    MemoryContext context_ = CurrentMemoryContext;
    T* items_ = nullptr;
    int size_ = 0;
    int capacity_ = 0;
};

// Hands out many small pieces without a header each, and takes them all back at once. The server's
// own bump context only exists from version 17.
class Arena {
  public:
    char* allocate(Size size) {
        size = MAXALIGN(size);
        if (unlikely(size > static_cast<Size>(end_ - next_))) grow(size);
        char* piece = next_;
        next_ += size;
        return piece;
    }

    // Takes back the last piece from `end` on.
    void trim(char* end) { next_ = reinterpret_cast<char*>(MAXALIGN(end)); }

    // True only for pieces of this arena, though not for all: earlier blocks are not searched.
    bool has_just_made(const void* piece) const {
        return reinterpret_cast<uintptr_t>(piece) - reinterpret_cast<uintptr_t>(start_) <
               static_cast<Size>(next_ - start_);
    }

    // Counts bytes towards used() that are held elsewhere.
    void charge(Size size) { retired_ += size; }
    Size used() const { return retired_ + (next_ - start_); }

    // Keeps the blocks of the usual size, so that a steady load stops allocating.
    void reset() { keep_blocks_of(kUsualBlock); }
    void release() { keep_blocks_of(0); }

  private:
    static constexpr Size kFirstBlock = 2048;
    static constexpr Size kUsualBlock = Size{64} * 1024;

    struct Block {
        char* start;
        Size size;
    };

    pg_noinline void grow(Size needed) {
        retired_ = used();
        if (in_use_ == blocks_.size() || blocks_[in_use_].size < needed) {
            const Size size = std::max(needed, std::clamp(retired_ * 3, kFirstBlock, kUsualBlock));
            blocks_.push_back({make_array<char>(size, context_), size});
            std::swap(blocks_[in_use_], blocks_[blocks_.size() - 1]);
        }
        next_ = start_ = blocks_[in_use_].start;
        end_ = start_ + blocks_[in_use_++].size;
    }

    void keep_blocks_of(Size size) {
        int kept = 0;
        for (const Block block : blocks_) {
            if (block.size == size) {
                blocks_[kept++] = block;
            } else {
                pfree(block.start);
            }
        }
        blocks_.resize(kept);
        in_use_ = 0;
        retired_ = 0;
        start_ = next_ = end_ = nullptr;
    }

    MemoryContext context_ = CurrentMemoryContext;
    Vector<Block> blocks_;
    int in_use_ = 0;
    Size retired_ = 0;
    char* start_ = nullptr;
    char* next_ = nullptr;
    char* end_ = nullptr;
};

// A view of a server List of pointers, for range-based loops.
template <typename T>
class Each {
  public:
    struct Iterator {
        const ListCell* cell;
        T* operator*() const { return static_cast<T*>(lfirst(cell)); }
        void operator++() { cell++; }
        bool operator!=(Iterator other) const { return cell != other.cell; }
    };

    explicit Each(const List* list) : list_(list) {}
    Iterator begin() const { return {list_head(list_)}; }
    Iterator end() const { return {list_head(list_) + list_length(list_)}; }

  private:
    const List* list_;
};

// A new process's malloc returns any 128 kB of free heap to the kernel, so a statement that needs a
// little more pays for it afresh every time. Freeing one large block raises that limit, as it does
// after a session's first sort.
inline void keep_freed_memory(Size bytes) {
    static bool done = false;
    if (!std::exchange(done, true)) pfree(palloc(bytes));
}

inline Size work_mem_bytes() { return static_cast<Size>(work_mem) * 1024; }

}  // namespace seqcache::pg
