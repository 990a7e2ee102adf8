#include "engine/patches.h"

#include "base/x86.h"

#if defined(__x86_64__)

enum { CALL = 0xe8, JUMP = 0xe9, NOP = 0x90 };
enum { RSP = 4, RBP = 5, RSI = 6, R11 = 11 };
enum { STORE = 0x89, LOAD = 0x8b, LEA = 0x8d, INDIRECT = 0xff };

static intptr_t target_of(const char *image, intptr_t distance_at, intptr_t end) {
    int32_t distance;
    memcpy(&distance, image + distance_at, sizeof distance);
    return end + distance;
}

static void set_target(char *image, intptr_t distance_at, intptr_t end, intptr_t target) {
    memcpy(image + distance_at, &(int32_t){(int32_t)(target - end)}, sizeof(int32_t));
}

/* ---- Detours ----
 *
 * The code reaches a static at a fixed distance from itself, which would be the same place for
 * every game. There is no room in such an instruction to say more. So it becomes a jump to a copy
 * that counts from the game's address instead, and jumps back. The flags are left alone. */

typedef struct {
    char *image;
    intptr_t at;
} writer;

static void put(writer *out, const void *bytes, size_t size) {
    memcpy(out->image + out->at, bytes, size);
    out->at += size;
}

static void put_distance(writer *out, intptr_t target) {
    set_target(out->image, out->at, out->at + 4, target);
    out->at += 4;
}

static void put_branch(writer *out, uint8_t opcode, intptr_t target) {
    put(out, &opcode, 1);
    put_distance(out, target);
}

/* Moves all of a register from or to the word at `address`. */
static void put_move(writer *out, uint8_t opcode, int reg, intptr_t address) {
    put(out, (uint8_t[]){0x48 | (reg >> 3) << 2, opcode, (reg & 7) << 3 | 5}, 3);
    put_distance(out, address);
}

/* Copies the instruction, with `offset` from `base` as its address. */
static void put_rebased(writer *out, const uint8_t *code, nw_x86_instruction instruction, int base,
                        int32_t offset) {
    uint8_t *copy = (uint8_t *)out->image + out->at, *modrm = copy + instruction.modrm_at;
    put(out, code, instruction.length);
    *modrm = 0x80 | (*modrm & 0x38) | (base & 7);
    memcpy(modrm + 1, &offset, sizeof offset);
    if (base >= 8) /* then it is the instruction's own register, so there is a REX prefix */
        modrm[instruction.opcode >> 8 ? -3 : -2] |= 1;
}

/* Such an instruction can use its own register for the game's address first. */
static bool overwrites_its_register(nw_x86_instruction instruction) {
    switch (instruction.opcode) {
    case LOAD:
    case LEA:
    case 0x63:   /* movsxd */
    case 0x0fb6: /* movzx */
    case 0x0fb7:
    case 0x0fbe: /* movsx */
    case 0x0fbf: return !instruction.is_16_bit;
    default: return false;
    }
}

static void jump_to_detour(char *image, intptr_t at, size_t length, uint8_t opcode, intptr_t to) {
    memset(image + at, NOP, length);
    put_branch(&(writer){image, at}, opcode, to);
}

/* An instruction that became a jump, as it was. The engine's code is known, and has fewer. */
static struct replaced {
    int32_t at, detour, offset;
    uint8_t length, distance_at, bytes[15];
} replaced[4608];
static size_t replaced_count;

void nw_bypass_detours(char *code, const nw_game *game) {
    for (const struct replaced *one = replaced; one < replaced + replaced_count; one++) {
        memcpy(code + one->at, one->bytes, one->length);
        set_target(code, one->at + one->distance_at, one->at + one->length,
                   (intptr_t)game - (intptr_t)code + one->offset);
    }
}

void nw_restore_detours(char *code) {
    for (const struct replaced *one = replaced; one < replaced + replaced_count; one++)
        jump_to_detour(code, one->at, one->length, JUMP, one->detour);
}

static void add_detour(const nw_patches *patches, writer *detours, intptr_t at,
                       nw_x86_instruction instruction, int32_t offset) {
    const uint8_t *code = (const uint8_t *)patches->image + at;
    int reg = (code[instruction.modrm_at] >> 3 & 7) | (instruction.rex & 4) << 1;
    bool is_call = instruction.opcode == INDIRECT && reg == 2;
    intptr_t start = detours->at;
    if (is_call || (instruction.opcode == INDIRECT && reg == 4)) {
        put_move(detours, LOAD, R11, patches->game_word);   /* no function takes it or keeps it */
        put(detours, (uint8_t[]){0x41, INDIRECT, 0xa3}, 3); /* jmp *offset(%r11) */
        put(detours, &offset, sizeof offset);
    } else if (overwrites_its_register(instruction) && (reg & 7) != RSP) {
        put_move(detours, LOAD, reg, patches->game_word);
        put_rebased(detours, code, instruction, reg, offset);
        put_branch(detours, JUMP, at + instruction.length);
    } else {
        int borrowed = (reg & 7) == RBP ? RSI : RBP;
        put_move(detours, STORE, borrowed, patches->spare_word);
        put_move(detours, LOAD, borrowed, patches->game_word);
        put_rebased(detours, code, instruction, borrowed, offset);
        put_move(detours, LOAD, borrowed, patches->spare_word);
        put_branch(detours, JUMP, at + instruction.length);
    }
    /* A call keeps its detour for good, since games' stacks hold the address after it. */
    if (!is_call && replaced_count < NW_COUNT(replaced)) {
        struct replaced *one = &replaced[replaced_count++];
        *one =
            (struct replaced){at, start, offset, instruction.length, instruction.modrm_at + 1, {0}};
        memcpy(one->bytes, code, instruction.length);
    }
    jump_to_detour(patches->image, at, instruction.length, is_call ? CALL : JUMP, start);
}

void nw_patch_code(const nw_patches *patches) {
    char *image = patches->image;
    writer detours = {image, -NW_DETOURS_SIZE};
    for (intptr_t at = patches->start, end; at < patches->end; at = end) {
        nw_x86_instruction instruction = nw_x86_decode((const uint8_t *)image + at);
        end = at + instruction.length;
        if (instruction.opcode == CALL || instruction.opcode == JUMP) {
            intptr_t callee = patches->new_callee(target_of(image, end - 4, end));
            if (callee)
                set_target(image, end - 4, end, callee);
        } else if (NW_STATICS_IN_GAME && instruction.rip_relative) {
            intptr_t distance_at = at + instruction.modrm_at + 1;
            intptr_t target = target_of(image, distance_at, end);
            intptr_t pointer = patches->moved_pointer(target);
            int32_t offset = patches->static_in_game(target);
            if (pointer)
                set_target(image, distance_at, end, pointer);
            else if (offset >= 0)
                add_detour(patches, &detours, at, instruction, offset);
        }
    }
}

#else

void nw_patch_code(const nw_patches *patches) {
    for (intptr_t at = patches->start; at + 4 <= patches->end; at += 4) {
        uint32_t *instruction = (uint32_t *)(patches->image + at);
        if ((*instruction & 0x7c000000) != 0x14000000) /* b or bl */
            continue;
        intptr_t callee = patches->new_callee(at + (intptr_t)((int32_t)(*instruction << 6) >> 4));
        if (callee)
            *instruction =
                (*instruction & 0xfc000000) | ((uint32_t)((callee - at) / 4) & 0x03ffffff);
    }
}

#endif
