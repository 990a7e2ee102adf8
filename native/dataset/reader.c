/* Turns a ttyrec's records into frames. Output is drawn as it arrives, so no record is ever held
 * whole, however long it says that it is. */
#include <stdlib.h>

#include "dataset/screen.h"
#include "nlewrap_dataset.h"

enum { OUTPUT, KEY, SCORE };

typedef struct __attribute__((packed)) {
    int32_t seconds, microseconds, size;
    uint8_t channel; /* from version 2 on */
} header;

struct nw_ttyrec_reader {
    nw_ttyrec_format format;
    nw_screen screen;
    struct {
        const uint8_t *next;
        size_t left;
        bool last_record_counts;
        bool has_scores;
        int32_t score;
        nw_ttyrec_place damage; /* or 0 */
    } file;
    struct {
        header header;
        size_t header_read, body_read;
        uint8_t start[sizeof(int32_t)]; /* of the body, unless that is output */
    } record;
};

nw_ttyrec_reader *nw_ttyrec_reader_new(const nw_ttyrec_format *format) {
    nw_ttyrec_reader *reader = malloc(sizeof *reader);
    /* Version 1 is from terminals of unknown width. What goes past the edge piles up in a column
     * that no frame shows. */
    bool wraps = format->version > 1;
    if (!reader || !nw_screen_make(&reader->screen, (size_t)format->terminal_rows,
                                   (size_t)format->terminal_cols + !wraps, wraps)) {
        free(reader);
        return NULL;
    }
    reader->format = *format;
    nw_ttyrec_reader_restart(reader);
    return reader;
}

void nw_ttyrec_reader_free(nw_ttyrec_reader *reader) {
    nw_screen_free(&reader->screen);
    free(reader);
}

void nw_ttyrec_reader_restart(nw_ttyrec_reader *reader) {
    memset(&reader->file, 0, sizeof reader->file);
    memset(&reader->record, 0, sizeof reader->record);
    reader->file.has_scores = reader->format.version >= 3;
    nw_screen_renew(&reader->screen);
}

void nw_ttyrec_reader_feed(nw_ttyrec_reader *reader, const void *bytes, size_t size,
                           bool last_record_counts) {
    reader->file.next = bytes;
    reader->file.left = size;
    reader->file.last_record_counts = last_record_counts;
}

static size_t header_size(const nw_ttyrec_reader *reader) {
    return reader->format.version > 1 ? sizeof(header) : offsetof(header, channel);
}

static bool record_is_whole(const nw_ttyrec_reader *reader) {
    return reader->record.header_read == header_size(reader) &&
           reader->record.body_read == (size_t)reader->record.header.size;
}

nw_ttyrec_place nw_ttyrec_reader_place(const nw_ttyrec_reader *reader) {
    if (reader->file.damage)
        return reader->file.damage;
    return !reader->record.header_read || record_is_whole(reader) ? NW_BETWEEN_RECORDS
                                                                  : NW_INSIDE_RECORD;
}

/* Each of these two reads at least a byte, and returns how many. */

static size_t read_header(nw_ttyrec_reader *reader) {
    header *header = &reader->record.header;
    size_t count = NW_MIN(reader->file.left, header_size(reader) - reader->record.header_read);
    memcpy((char *)header + reader->record.header_read, reader->file.next, count);
    if ((reader->record.header_read += count) < header_size(reader))
        return count;
    if (header->size < (header->channel == SCORE ? (int32_t)sizeof reader->file.score : 1))
        reader->file.damage = NW_BAD_RECORD_SIZE;
    else if (header->channel > SCORE)
        reader->file.damage = NW_BAD_CHANNEL;
    return count;
}

static size_t read_body(nw_ttyrec_reader *reader) {
    size_t done = reader->record.body_read, room = sizeof reader->record.start;
    size_t count = NW_MIN(reader->file.left, (size_t)reader->record.header.size - done);
    if (reader->record.header.channel == OUTPUT)
        nw_screen_write(&reader->screen, reader->file.next, count);
    else if (done < room)
        memcpy(reader->record.start + done, reader->file.next, NW_MIN(count, room - done));
    reader->record.body_read += count;
    return count;
}

static void copy_corner(const nw_ttyrec_reader *reader, void *frames, size_t index,
                        const uint8_t *cells) {
    size_t rows = (size_t)reader->format.rows, cols = (size_t)reader->format.cols;
    uint8_t *frame = (uint8_t *)frames + index * rows * cols;
    if (cols == reader->screen.cols)
        memcpy(frame, cells, rows * cols);
    else
        for (size_t row = 0; row < rows; row++)
            memcpy(frame + row * cols, cells + row * reader->screen.cols, cols);
}

/* Returns whether the record made a frame. */
static bool use_record(nw_ttyrec_reader *reader, const nw_ttyrec_frames *frames, size_t index) {
    const header *header = &reader->record.header;
    if (header->channel == SCORE) {
        memcpy(&reader->file.score, reader->record.start, sizeof reader->file.score);
        reader->file.has_scores = true;
        frames->scores[index] = reader->file.score; /* as in NLE, even if no frame follows */
        return false;
    }
    if (header->channel == KEY)
        frames->keys[index] = reader->record.start[0];
    else if (reader->format.version > 1)
        return false;
    if (reader->file.has_scores)
        frames->scores[index] = reader->file.score;
    copy_corner(reader, frames->chars, index, reader->screen.chars);
    copy_corner(reader, frames->colors, index, reader->screen.colors);
    frames->cursors[2 * index] = (int16_t)reader->screen.pen.row;
    frames->cursors[2 * index + 1] = (int16_t)reader->screen.pen.column;
    frames->timestamps[index] = header->seconds * INT64_C(1000000) + header->microseconds;
    return true;
}

size_t nw_ttyrec_reader_read(nw_ttyrec_reader *reader, const nw_ttyrec_frames *frames,
                             size_t first) {
    size_t index = first;
    while (index < frames->count && !reader->file.damage) {
        if (record_is_whole(reader) && (reader->file.left || reader->file.last_record_counts)) {
            index += use_record(reader, frames, index);
            reader->record.header_read = reader->record.body_read = 0;
        } else if (reader->file.left) {
            bool in_header = reader->record.header_read < header_size(reader);
            size_t count = in_header ? read_header(reader) : read_body(reader);
            reader->file.next += count;
            reader->file.left -= count;
        } else {
            break;
        }
    }
    return index;
}
