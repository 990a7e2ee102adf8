/* Moving a game means changing every aligned word that points into its slot or lane, with no types
 * to go by. These rules make that safe in practice:
 * - Regions are 16 MiB apart, so a move keeps the low three bytes. Short strings often overwrite
 * the low bytes of a stale pointer, and must survive.
 * - Byte 3 is in 0x80-0xFE, which ASCII, small numbers and small negative numbers never have.
 * - The upper part is not round, because map cells look like round addresses. Byte 4 can only begin
 * a UTF-8 character and byte 5 cannot continue one, so text never has the two together. */
#include "base/address.h"

#include <sys/mman.h>

#include "base/limits.h"
#include "base/lock.h"

enum { BYTE_3_VALUES = 127, BYTE_4_VALUES = 40 };
#ifdef __SANITIZE_THREAD__ /* which keeps most addresses for itself */
enum { FIRST_BYTE_5 = 0x55, REGION_COUNT = BYTE_3_VALUES * BYTE_4_VALUES };
#else
enum { FIRST_BYTE_5 = 0x2b, REGION_COUNT = NW_MAX_GAMES + 2 * NW_MAX_THREADS };
#endif

static bool taken[REGION_COUNT];
static size_t first_free;

static char *base_of(size_t index) {
    uintptr_t byte_3 = 0x80 + index % BYTE_3_VALUES;
    uintptr_t byte_4 = 0xd7 + index / BYTE_3_VALUES % BYTE_4_VALUES;
    uintptr_t byte_5 = FIRST_BYTE_5 + index / BYTE_3_VALUES / BYTE_4_VALUES;
    return (char *)(byte_5 << 40 | byte_4 << 32 | byte_3 << 24);
}

static size_t index_of(const char *base) {
    uintptr_t address = (uintptr_t)base;
    return (((address >> 40) - FIRST_BYTE_5) * BYTE_4_VALUES + (address >> 32 & 0xff) - 0xd7) *
               BYTE_3_VALUES +
           (address >> 24 & 0xff) - 0x80;
}

char *nw_region_map(size_t start, size_t end) {
    char *base = NULL;
    bool refused = false;
    nw_lock_process();
    for (size_t index = first_free; index < REGION_COUNT && !base; index++) {
        if (taken[index])
            continue;
        /* The address is only a hint, so that nothing of another library's is ever replaced. */
        char *wanted = base_of(index) + start;
        char *got = mmap(wanted, end - start, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if ((refused = got == MAP_FAILED))
            break;
        if (got != wanted) {
            munmap(got, end - start);
            continue;
        }
        taken[index] = true;
        first_free = index + 1;
        base = base_of(index);
    }
    nw_unlock_process();
    if (!base && !refused)
        nw_note_mapping_failure(NW_NO_ADDRESSES);
    return base;
}

void nw_region_unmap(char *base, size_t start, size_t end) {
    munmap(base + start, end - start);
    nw_lock_process();
    taken[index_of(base)] = false;
    first_free = NW_MIN(first_free, index_of(base));
    nw_unlock_process();
}
