/* Telling where x86-64 instructions begin and end. It knows what GCC emits for integers and SSE2,
 * and a test compares it with a disassembler on all of the engine. */
#pragma once

#include "base/core.h"

typedef struct {
    uint8_t length;
    uint8_t rex;       /* or 0 */
    uint8_t modrm_at;  /* or 0 if it has no such byte */
    uint16_t opcode;   /* with 0x0f in the upper byte, if it has two */
    bool is_16_bit;    /* it has the prefix for that, which also selects some SSE2 instructions */
    bool rip_relative; /* the four bytes after ModRM count from the instruction's end */
} nw_x86_instruction;

nw_x86_instruction nw_x86_decode(const uint8_t *code);
