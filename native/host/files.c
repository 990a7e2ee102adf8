/* A FILE is a pointer to one of the game's streams, and a descriptor is that stream's number. */
#include "host/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/fault.h"
#include "engine/heap.h"

enum { FIRST_DESCRIPTOR = 3, MAX_FILE_SIZE = 16 << 20, FIRST_CAPACITY = 32 << 10 };

typedef struct {
    const char *bytes;
    size_t size;
} contents;

/* Standard input, output and error. Writes are dropped, and only the host's key can be read. */
static const nw_stream nowhere = {NW_CLOSED, 0, 0};
static const nw_stream *const standard_stream = &nowhere;

static int fail(int error) {
    nw_current()->error_number = error;
    return -1;
}

/* ---- Names ---- */

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Longer names are told apart by their ends, which is where the engine puts a level's number. */
static const char *short_name(const char *path) {
    const char *name = base_name(path);
    size_t length = strlen(name);
    return length < NW_FILE_NAME_SIZE ? name : name + length - (NW_FILE_NAME_SIZE - 1);
}

static int find_own_file(const nw_game *game, const char *name) {
    for (int i = 0; i < NW_MAX_FILES; i++)
        if (game->file_names[i][0] == name[0] && !strcmp(game->file_names[i], name))
            return i;
    return -1;
}

static int find_data_file(const nw_game *game, const char *name) {
    const nw_settings *settings = &game->host.config->settings;
    for (size_t i = 0; i < settings->data_file_count; i++)
        if (!strcmp(settings->data_files[i].name, name))
            return (int)i;
    return -1;
}

const nw_file *nw_file_named(const nw_game *game, const char *name) {
    int index = find_own_file(game, name);
    return index < 0 ? NULL : (const nw_file *)game->shared[index];
}

/* The engine expects these of its installation. They begin empty in every game. */
static bool is_installed(const char *name) {
    return !strcmp(name, "record") || !strcmp(name, "logfile") || !strcmp(name, "xlogfile") ||
           !strcmp(name, "perm");
}

static bool is_own_level(const nw_game *game, const char *name) {
    return game->host.level && !strcmp(name, NW_LEVEL_FILE);
}

static nw_stream find_source(nw_game *game, const char *path, bool create) {
    const char *name = base_name(path);
    int index = find_data_file(game, name);
    if (index >= 0 && !create)
        return (nw_stream){NW_DATA_FILE, index, 0};
    nw_source constant = !strcmp(name, "nhdat")          ? NW_ARCHIVE
                         : !strcmp(name, NW_RC_FILE)     ? NW_RC
                         : !strcmp(name, NW_WIZKIT_FILE) ? NW_WIZKIT
                         : is_own_level(game, name)      ? NW_LEVEL
                                                         : NW_CLOSED;
    if (constant || !*name)
        return (nw_stream){constant, 0, 0};
    index = find_own_file(game, short_name(path));
    if (index < 0 && (create || is_installed(name)) && (index = find_own_file(game, "")) >= 0)
        strcpy(game->file_names[index], short_name(path));
    return index < 0 ? nowhere : (nw_stream){NW_OWN_FILE, index, 0};
}

/* ---- Contents ---- */

static contents contents_of(const nw_game *game, const nw_stream *stream) {
    const nw_settings *settings = &game->host.config->settings;
    const nw_file *file;
    switch (stream->source) {
    case NW_OWN_FILE:
        file = (const nw_file *)game->shared[stream->index];
        return file ? (contents){file->bytes, file->size} : (contents){"", 0};
    case NW_DATA_FILE:
        return (contents){settings->data_files[stream->index].bytes,
                          settings->data_files[stream->index].size};
    case NW_ARCHIVE: return (contents){nw_library.archive, nw_library.archive_size};
    case NW_RC: return (contents){settings->rc, strlen(settings->rc)};
    case NW_WIZKIT: return (contents){game->host.wizkit, strlen(game->host.wizkit)};
    case NW_LEVEL: return (contents){game->host.level->bytes, game->host.level->size};
    default: return (contents){"", 0};
    }
}

static contents unread(const nw_stream *stream) {
    contents all = contents_of(nw_current(), stream);
    size_t position = NW_MIN(stream->position, all.size);
    return (contents){all.bytes + position, all.size - position};
}

static void free_file(nw_shared *file) { free(file); }

static void set_file(nw_game *game, int index, nw_file *file) {
    NW_IN_LIBC(game, nw_release(game->shared[index]);
               game->shared[index] = file ? &file->shared : NULL);
}

/* The game's own copy of a file, with room for `size` bytes. */
static nw_file *writable_file(nw_game *game, int index, size_t size) {
    nw_file *old = (nw_file *)game->shared[index], *file;
    if (old && size <= old->capacity && old->shared.references == 1)
        return old;
    if (size > MAX_FILE_SIZE)
        nw_fault("it wrote more than %d MiB to one file", MAX_FILE_SIZE >> 20);
    size_t kept = old ? old->size : 0,
           capacity = NW_MAX(NW_MAX(size, kept) * 3 / 2, FIRST_CAPACITY);
    NW_IN_LIBC(game, file = malloc(sizeof *file + capacity));
    if (!file)
        nw_fault("there is no memory for its files");
    *file = (nw_file){{1, free_file}, kept, capacity};
    if (old)
        memcpy(file->bytes, old->bytes, kept);
    set_file(game, index, file);
    return file;
}

static size_t read_stream(nw_stream *stream, void *bytes, size_t size) {
    contents left = unread(stream);
    size = NW_MIN(size, left.size);
    if (size) {
        memcpy(bytes, left.bytes, size);
        stream->position += size;
    }
    return size;
}

static size_t write_stream(nw_stream *stream, const void *bytes, size_t size) {
    if (stream->source != NW_OWN_FILE)
        return size;
    nw_file *file = writable_file(nw_current(), stream->index, stream->position + size);
    if (stream->position > file->size)
        memset(file->bytes + file->size, 0, stream->position - file->size);
    memcpy(file->bytes + stream->position, bytes, size);
    stream->position += size;
    file->size = NW_MAX(file->size, stream->position);
    return size;
}

static long seek_stream(nw_stream *stream, long offset, int whence) {
    if (stream->source == NW_CLOSED)
        return fail(EBADF);
    offset += whence == SEEK_CUR   ? (long)stream->position
              : whence == SEEK_END ? (long)contents_of(nw_current(), stream).size
                                   : 0;
    if (offset < 0)
        return fail(EINVAL);
    stream->position = offset;
    return offset;
}

/* ---- Descriptors ---- */

static nw_stream *stream_of(int descriptor) {
    unsigned index = descriptor - FIRST_DESCRIPTOR;
    return index < NW_MAX_STREAMS ? &nw_current()->streams[index] : (nw_stream *)&nowhere;
}

static int file_open(const char *path, int flags) {
    nw_game *game = nw_current();
    int index = 0;
    while (game->streams[index].source != NW_CLOSED)
        if (++index == NW_MAX_STREAMS)
            return fail(EMFILE);
    nw_stream *stream = &game->streams[index];
    *stream = find_source(game, path, flags & O_CREAT);
    if (stream->source == NW_CLOSED)
        return fail(ENOENT);
    if (flags & O_TRUNC && stream->source == NW_OWN_FILE)
        set_file(game, stream->index, NULL);
    if (flags & O_APPEND)
        seek_stream(stream, 0, SEEK_END);
    return FIRST_DESCRIPTOR + index;
}

static int stream_close(nw_stream *stream) {
    if (stream != &nowhere)
        *stream = nowhere;
    return 0;
}

static int file_creat(const char *path) { return file_open(path, O_CREAT | O_TRUNC); }
static int file_close(int descriptor) { return stream_close(stream_of(descriptor)); }
static ssize_t file_read(int descriptor, void *bytes, size_t size) {
    return read_stream(stream_of(descriptor), bytes, size);
}
static ssize_t file_write(int descriptor, const void *bytes, size_t size) {
    return write_stream(stream_of(descriptor), bytes, size);
}
static long file_seek(int descriptor, long offset, int whence) {
    return seek_stream(stream_of(descriptor), offset, whence);
}
static int file_access(const char *path) {
    return find_source(nw_current(), path, false).source ? 0 : fail(ENOENT);
}

static int file_unlink(const char *path) {
    nw_game *game = nw_current();
    int index = find_own_file(game, short_name(path));
    if (index < 0)
        return fail(ENOENT);
    set_file(game, index, NULL);
    memset(game->file_names[index], 0, NW_FILE_NAME_SIZE);
    return 0;
}

static int file_rename(const char *from, const char *to) {
    nw_game *game = nw_current();
    int index = find_own_file(game, short_name(from));
    if (index < 0)
        return fail(ENOENT);
    file_unlink(to);
    strcpy(game->file_names[index], short_name(to));
    return 0;
}

/* ---- stdio ---- */

static nw_stream *stream_open(const char *path, const char *mode) {
    int descriptor = file_open(path, *mode == 'w'   ? O_CREAT | O_TRUNC
                                     : *mode == 'a' ? O_CREAT | O_APPEND
                                                    : 0);
    return descriptor < 0 ? NULL : stream_of(descriptor);
}

static int stream_descriptor(const nw_stream *stream) {
    return stream == &nowhere ? 0 : FIRST_DESCRIPTOR + (int)(stream - nw_current()->streams);
}

static size_t stream_read(void *bytes, size_t size, size_t count, nw_stream *stream) {
    size_t got = read_stream(stream, bytes, size * count);
    return got == size * count ? count : got / size;
}

static size_t stream_write(const void *bytes, size_t size, size_t count, nw_stream *stream) {
    write_stream(stream, bytes, size * count);
    return count;
}

static int take_key(nw_game *game) {
    int key = game->host.key;
    game->host.key = EOF;
    return key;
}

static int stream_get_byte(nw_stream *stream) {
    if (stream == standard_stream)
        return take_key(nw_current());
    unsigned char byte;
    return read_stream(stream, &byte, 1) ? byte : EOF;
}

static int stream_put_byte(int byte, nw_stream *stream) {
    write_stream(stream, &(char){(char)byte}, 1);
    return byte;
}

static int stream_put_string(const char *text, nw_stream *stream) {
    return (int)write_stream(stream, text, strlen(text));
}
static int stream_seek(nw_stream *stream, long offset, int whence) {
    return seek_stream(stream, offset, whence) < 0 ? -1 : 0;
}
static long stream_tell(const nw_stream *stream) { return (long)stream->position; }
static void stream_rewind(nw_stream *stream) { seek_stream(stream, 0, SEEK_SET); }

static char *stream_get_line(char *line, int size, nw_stream *stream) {
    contents left = unread(stream);
    if (!left.size || size < 1)
        return NULL;
    size_t most = NW_MIN(left.size, (size_t)size - 1);
    const char *newline = memchr(left.bytes, '\n', most);
    if ((stream->source == NW_RC || stream->source == NW_WIZKIT) &&
        (!stream->position || left.bytes[-1] == '\n'))
        nw_current()->config_line++;
    line[read_stream(stream, line, newline ? (size_t)(newline + 1 - left.bytes) : most)] = '\0';
    return line;
}

static int stream_print(nw_stream *stream, const char *format, ...) {
    char text[4 * NH_LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return stream_put_string(text, stream);
}

static int stream_scan(nw_stream *stream, const char *format, ...) {
    nw_game *game = nw_current();
    contents left = unread(stream);
    int matched = EOF;
    if (!left.size)
        return matched;
    va_list arguments;
    va_start(arguments, format);
    nw_enter_libc(game, NW_LIBC_STACK);
    FILE *real = fmemopen((void *)left.bytes, NW_MIN(left.size, NH_LINE_SIZE), "r");
    if (real) {
        matched = vfscanf(real, format, arguments);
        stream->position += ftell(real);
        fclose(real);
    }
    nw_leave_libc(game);
    va_end(arguments);
    return matched;
}

/* The engine prefers its archive to a loose file. A configuration's files come first instead. */
static nh_data_file *open_data_file(const char *name, const char *mode) {
    nw_game *game = nw_current();
    bool is_ours = find_data_file(game, name) >= 0 || is_own_level(game, name);
    nw_stream *stream = is_ours ? stream_open(name, "r") : NULL;
    if (!stream)
        return NH(game, dlb_fopen)(name, mode);
    nh_data_file *file = nw_malloc(sizeof *file);
    file->stream = stream;
    return file;
}

static nw_stream *open_wizkit(void) {
    nw_current()->config_line = 0;
    return *nw_current()->host.wizkit ? stream_open(NW_WIZKIT_FILE, "r") : NULL;
}

static int succeed(void) { return 0; }

const nw_binding nw_file_bindings[] = {
    {"open", file_open},
    {"creat", file_creat},
    {"close", file_close},
    {"read", file_read},
    {"write", file_write},
    {"lseek", file_seek},
    {"access", file_access},
    {"unlink", file_unlink},
    {"rename", file_rename},
    {"fopen", stream_open},
    {"fdopen", stream_of},
    {"fileno", stream_descriptor},
    {"fclose", stream_close},
    {"fread", stream_read},
    {"fwrite", stream_write},
    {"fgetc", stream_get_byte},
    {"_IO_getc", stream_get_byte},
    {"fputc", stream_put_byte},
    {"_IO_putc", stream_put_byte},
    {"fputs", stream_put_string},
    {"fgets", stream_get_line},
    {"fprintf", stream_print},
    {"fscanf", stream_scan},
    {"fseek", stream_seek},
    {"ftell", stream_tell},
    {"rewind", stream_rewind},
    {"dlb_fopen", open_data_file},
    {"nle_fopen_wizkit_file", open_wizkit},
    {"stdin", &standard_stream},
    {"stdout", &standard_stream},
    {"stderr", &standard_stream},
    {"chmod", succeed},
    {"fcntl", succeed},
    {"fflush", succeed},
    {"ferror", succeed},
    {"clearerr", succeed},
    {"perror", succeed},
    {0},
};
