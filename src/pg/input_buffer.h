// The input that the server has read for a COPY, and that its parser has not yet taken.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// Text is in input_buf, converted and verified. Binary input is in raw_buf.
class InputBuffer {
  public:
    // `margin` bytes can be read after end(), though they mean nothing.
    InputBuffer(CopyFromState copy, int margin)
        : copy_(copy),
          margin_(margin),
          data_(copy->opts.binary ? copy->raw_buf : copy->input_buf),
          position_(copy->opts.binary ? copy->raw_buf_index : copy->input_buf_index),
          size_(copy->opts.binary ? copy->raw_buf_len : copy->input_buf_len) {}

    // Call this first whenever the buffer may have got more input. It may move the buffer.
    void ensure_margin() {
        if (unlikely(!is_enlarged_ && size_ + margin_ > kCapacity)) enlarge();
    }

    const char* begin() const { return data_ + position_; }
    const char* end() const { return data_ + size_; }
    void move_to(const char* position) { position_ = static_cast<int>(position - data_); }

    // Adds the client's next message, for a line that is known to be incomplete. Many clients send
    // one for each row, so that the buffer never holds a line until the parser asks for it. Returns
    // false if the server must go on: at the end, on bad input, or if the buffer is full.
    bool receive_more();

  private:
    static constexpr int kCapacity = RAW_BUF_SIZE;
    static_assert(INPUT_BUF_SIZE == kCapacity);

    void enlarge();
    void drop_taken_bytes();
    bool receive_raw_bytes();
    bool decode_raw_bytes();

    CopyFromState copy_;
    int margin_;
    bool is_enlarged_ = false;
    char*& data_;
    int& position_;
    int& size_;
};

}  // namespace seqcache::pg
