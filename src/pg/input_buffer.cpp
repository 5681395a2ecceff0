// Mirrors CopyLoadInputBuf, CopyLoadRawBuf and CopyConvertBuf, without their errors. It sets none
// of their flags, so they find the end of the input, or a badly encoded byte, for themselves.
#include "pg/input_buffer.h"

#include "pg/copy_input.h"
#include "pg/parsing.h"

namespace seqcache::pg {
namespace {

void move_to_front(char* data, int& position, int& size) {
    size -= position;
    if (size > 0) memmove(data, data + position, size);
    position = 0;
    data[size] = '\0';
}

}  // namespace

void InputBuffer::enlarge() {
    const bool is_raw = data_ == copy_->raw_buf;
    data_ = static_cast<char*>(repalloc(data_, kCapacity + margin_));
    if (is_raw) copy_->raw_buf = data_;
    is_enlarged_ = true;
}

void InputBuffer::drop_taken_bytes() {
    if (copy_->input_buf == copy_->raw_buf) {
        copy_->raw_buf_index = std::exchange(copy_->input_buf_index, 0);
        copy_->input_buf_len -= copy_->raw_buf_index;
    } else if (!copy_->opts.binary) {
        move_to_front(copy_->input_buf, copy_->input_buf_index, copy_->input_buf_len);
    }
    move_to_front(copy_->raw_buf, copy_->raw_buf_index, copy_->raw_buf_len);
}

bool InputBuffer::receive_raw_bytes() {
    StringInfo message = copy_->fe_msgbuf;
    if (copy_->raw_buf_len == kCapacity) return false;
    while (message->cursor == message->len) {
        // An error while waiting is about the line to come.
        copy_->line_buf_valid = false;
        copy_->cur_lineno++;
        const bool is_data = receive_data(message);
        copy_->cur_lineno--;
        if (!is_data) return false;
    }
    const int size = std::min(message->len - message->cursor, kCapacity - copy_->raw_buf_len);
    memcpy(copy_->raw_buf + copy_->raw_buf_len, message->data + message->cursor, size);
    message->cursor += size;
    copy_->raw_buf_len += size;
    copy_->raw_buf[copy_->raw_buf_len] = '\0';
    copy_->bytes_processed += size;
    pgstat_progress_update_param(PROGRESS_COPY_BYTES_PROCESSED,
                                 static_cast<int64>(copy_->bytes_processed));
    return true;
}

bool InputBuffer::decode_raw_bytes() {
    char* out = data_ + size_;
    int added = 0;
    if (copy_->need_transcoding) {
        copy_->raw_buf_index += pg_do_encoding_conversion_buf(
            copy_->conversion_proc, copy_->file_encoding, GetDatabaseEncoding(),
            reinterpret_cast<unsigned char*>(copy_->raw_buf + copy_->raw_buf_index),
            RAW_BUF_BYTES(copy_), reinterpret_cast<unsigned char*>(out), kCapacity - size_ + 1,
            true);
        added = static_cast<int>(strlen(out));
    } else {
        added = pg_encoding_verifymbstr(copy_->file_encoding, out, copy_->raw_buf_len - size_);
    }
    size_ += added;
    return added > 0;
}

bool InputBuffer::receive_more() {
    if (copy_->copy_src != COPY_FRONTEND || copy_->raw_reached_eof) return false;
    // Conversion to this encoding joins pairs of characters, unless a piece ends between them.
    if (copy_->need_transcoding && GetDatabaseEncoding() == PG_EUC_JIS_2004) return false;
    drop_taken_bytes();
    if (copy_->opts.binary) return receive_raw_bytes();
    const bool has_undecoded =
        copy_->need_transcoding ? RAW_BUF_BYTES(copy_) > 0 : copy_->raw_buf_len > size_;
    return (has_undecoded || receive_raw_bytes()) && decode_raw_bytes();
}

}  // namespace seqcache::pg
