/* Words as numbers. A trained model depends on these ids, so the hash must never change. */
#include "base/core.h"

static inline bool is_in_word(unsigned byte) { return (byte | 0x20) - 'a' < 26 || byte - '0' < 10; }

size_t nw_tokens(const char *text, size_t size, int16_t *tokens, size_t room) {
    const uint8_t *next = (const uint8_t *)text, *end = next + size;
    size_t count = 0;
    while (next < end && count < room) {
        if (!is_in_word(*next)) {
            next++;
            continue;
        }
        uint32_t hash = 2166136261u; /* FNV-1a, of the word in lower case */
        for (; next < end && is_in_word(*next); next++)
            hash = (hash ^ (*next | 0x20)) * 16777619u;
        tokens[count++] = 1 + hash % (NW_TOKEN_IDS - 1);
    }
    memset(tokens + count, 0, (room - count) * sizeof *tokens);
    return count;
}
