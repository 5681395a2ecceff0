#include "pg/copy_input.h"

#include <sys/stat.h>

// From libpq/libpq.h, which needs the headers of Kerberos and OpenSSL.
SEQCACHE_EXPORT_BEGIN
void pq_startmsgread();
void pq_endmsgread();
int pq_peekbyte();
int pq_getbyte();
int pq_getmessage(StringInfo message, int most_bytes);
SEQCACHE_EXPORT_END

namespace seqcache::pg {
namespace {

// A stream that begins with a large piece mostly goes on.
constexpr double kRowsOfStream = 10'000;

double rows_in(CopyFromState copy, const char* from, const char* to) {
    constexpr double kBytesPerBinaryField = 16;
    if (!copy->opts.binary) return static_cast<double>(std::count(from, to, '\n'));
    return static_cast<double>(to - from) / kBytesPerBinaryField /
           std::max(1, list_length(copy->attnumlist));
}

// The header of a binary file has been read, along with what followed it.
double rows_in_buffer(CopyFromState copy) {
    return rows_in(copy, copy->raw_buf + copy->raw_buf_index, copy->raw_buf + copy->raw_buf_len);
}

// Mirrors CopyLoadRawBuf, to fill the parser's empty buffer. The parser finds any error flag later.
double rows_in_file(CopyFromState copy) {
    if (copy->raw_buf_len == 0) {
        copy->raw_buf_len =
            static_cast<int>(fread(copy->raw_buf, 1, RAW_BUF_SIZE, copy->copy_file));
        copy->raw_buf[copy->raw_buf_len] = '\0';
        copy->bytes_processed += copy->raw_buf_len;
    }
    const double rows = rows_in_buffer(copy);
    if (copy->raw_buf_len < RAW_BUF_SIZE) return rows;
    struct stat file {};
    if (fstat(fileno(copy->copy_file), &file) != 0 || !S_ISREG(file.st_mode)) {
        return std::max(rows, kRowsOfStream);
    }
    return std::max(rows, 1.0) * static_cast<double>(file.st_size) / RAW_BUF_SIZE;
}

// Adds messages to the one that the parser is reading.
double rows_from_client(CopyFromState copy, double enough) {
    // So much input pays for anything.
    constexpr int kMostBytes = 4 * 1024 * 1024;
    StringInfo unread = copy->fe_msgbuf;
    double rows = rows_in_buffer(copy) +
                  rows_in(copy, unread->data + unread->cursor, unread->data + unread->len);
    StringInfoData message;
    initStringInfo(&message);
    // A default may read the clock, so then no row waits for a later message.
    const int most_bytes = copy->volatile_defexprs ? 1 : kMostBytes;
    while (rows < enough && unread->len < most_bytes && !copy->raw_reached_eof &&
           receive_data(&message)) {
        CHECK_FOR_INTERRUPTS();
        rows += rows_in(copy, message.data, message.data + message.len);
        appendBinaryStringInfo(unread, message.data, message.len);
    }
    pfree(message.data);
    constexpr int kLargeMessage = 4096;
    if (copy->volatile_defexprs && unread->len >= kLargeMessage)
        return std::max(rows, kRowsOfStream);
    return unread->len < kMostBytes ? rows : std::max(rows, enough);
}

}  // namespace

// Mirrors CopyGetData.
bool receive_data(StringInfo message) {
    HOLD_CANCEL_INTERRUPTS();
    pq_startmsgread();
    const int kind = pq_peekbyte();
    const bool is_taken = kind == 'd' || kind == 'H' || kind == 'S';
    if (!is_taken) {
        pq_endmsgread();
    } else if (pq_getbyte() == EOF || pq_getmessage(message, MaxAllocSize - 1) != 0) {
        ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
                errmsg("unexpected EOF on client connection with an open transaction"));
    }
    RESUME_CANCEL_INTERRUPTS();
    if (kind != 'd') resetStringInfo(message);
    return is_taken;
}

double expected_copy_rows(CopyFromState copy, double enough) {
    return copy->copy_src == COPY_FRONTEND ? rows_from_client(copy, enough) : rows_in_file(copy);
}

}  // namespace seqcache::pg
