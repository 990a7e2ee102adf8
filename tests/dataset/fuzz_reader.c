/* Feeds the ttyrec reader random records, some of them damaged, on terminals of random sizes. Each
 * file is read whole and again in random pieces, which must give the same frames. Every buffer has
 * its exact size, so that AddressSanitizer sees any stray access. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/core.h"
#include "nlewrap_dataset.h"

enum { FILES = 20000, MOST_RECORDS = 24, MOST_TOKENS = 16, LONGEST_TOKEN = 64, HEADER = 13 };

static size_t below(size_t limit) {
    static uint64_t count;
    return nw_hash(nw_hash(1, ++count), 2) % limit;
}

static char one_of(const char *choices) { return choices[below(strlen(choices))]; }

static size_t write_token(char *to) {
    if (below(2)) {
        *to = below(3) ? one_of("ax \r\n\n\b\t\016\017\033\033([078Hc") : (char)below(256);
        return 1;
    }
    size_t size = (size_t)sprintf(to, "\033[");
    for (size_t left = below(3); left; left--) {
        uint64_t number = below(8) ? below(12) : (UINT64_C(1) << below(64)) - below(3);
        size += (size_t)sprintf(to + size, "%lu%s", number, left > 1 ? ";" : "");
    }
    to[size] = one_of("HfdGAFBECDmJK@XPLMSTIZbgsu;;?");
    return size + 1;
}

static size_t write_file(char *file, int version) {
    size_t size = 0, header_size = HEADER - (version == 1);
    for (size_t records = 1 + below(MOST_RECORDS); records; records--) {
        int32_t header[4] = {(int32_t)below(UINT32_MAX), (int32_t)below(UINT32_MAX), 0,
                             (int32_t)below((size_t)version)};
        for (size_t tokens = 4 + below(MOST_TOKENS - 4); tokens; tokens--)
            header[2] += (int32_t)write_token(file + size + header_size + header[2]);
        memcpy(file + size, header, header_size);
        size += header_size + (size_t)header[2];
    }
    for (size_t edits = below(2) * below(6); edits; edits--)
        file[below(size)] = (char)below(256);
    return below(4) ? size : below(size);
}

static uint64_t mixed(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = hash * 1099511628211 + ((const uint8_t *)bytes)[i];
    return hash;
}

static size_t frames_read, damaged_files;

/* Returns a hash of the frames, and of how the file ends. */
static uint64_t read_file(nw_ttyrec_reader *reader, const nw_ttyrec_format *format,
                          const char *file, size_t size, bool in_pieces) {
    size_t cells = (size_t)(format->rows * format->cols);
    int16_t cursor[2];
    int64_t timestamp;
    uint8_t key = 0;
    int32_t score = 0;
    nw_ttyrec_frames frame = {1, malloc(cells), malloc(cells), cursor, &timestamp, &key, &score};
    uint64_t hash = 0;
    nw_ttyrec_reader_restart(reader);
    for (size_t at = 0, count; at < size; at += count) {
        count = in_pieces ? 1 + below(NW_MIN(size - at, 20)) : size;
        char *piece = memcpy(malloc(count), file + at, count);
        nw_ttyrec_reader_feed(reader, piece, count, at + count == size);
        for (; nw_ttyrec_reader_read(reader, &frame, 0); frames_read++) {
            assert(cursor[0] >= 0 && cursor[0] < format->terminal_rows);
            assert(cursor[1] >= 0 && cursor[1] < format->terminal_cols + (format->version == 1));
            int64_t rest[] = {cursor[0], cursor[1], timestamp, key, score};
            hash = mixed(mixed(hash, frame.chars, cells), frame.colors, cells);
            hash = mixed(hash, rest, sizeof rest);
        }
        free(piece);
    }
    free(frame.chars);
    free(frame.colors);
    damaged_files += nw_ttyrec_reader_place(reader) != NW_BETWEEN_RECORDS;
    return hash + nw_ttyrec_reader_place(reader);
}

int main(void) {
    static char file[MOST_RECORDS * (HEADER + MOST_TOKENS * LONGEST_TOKEN)];
    for (int i = 0; i < FILES; i++) {
        int32_t rows = 2 + (int32_t)below(6), cols = 2 + (int32_t)below(18);
        nw_ttyrec_format format = {1 + i % 3, rows, cols, rows - (int32_t)below(2),
                                   cols - (int32_t)below(2)};
        nw_ttyrec_reader *reader = nw_ttyrec_reader_new(&format);
        size_t size = write_file(file, format.version);
        uint64_t whole = read_file(reader, &format, file, size, false);
        assert(read_file(reader, &format, file, size, true) == whole);
        nw_ttyrec_reader_free(reader);
    }
    printf("%zu %zu\n", frames_read, damaged_files);
}
