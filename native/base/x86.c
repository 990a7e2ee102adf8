#include "base/x86.h"

/* What follows each opcode, sixteen opcodes to a row:
 *   .  nothing          m  ModRM              b  a byte         B  ModRM and a byte
 *   w  two bytes        z  two or four bytes  Z  ModRM and those
 *   v  two, four or eight bytes               t  ModRM, and for `test` an immediate */
// clang-format off
static const char ONE_BYTE[] =
    "mmmmbz..mmmmbz.." "mmmmbz..mmmmbz.." "mmmmbz..mmmmbz.." "mmmmbz..mmmmbz.."
    "................" "................" "...m....zZbB...." "bbbbbbbbbbbbbbbb"
    "BZ.Bmmmmmmmmmmmm" "................" "........bz......" "bbbbbbbbvvvvvvvv"
    "BBw...BZ........" "mmmm....mmmmmmmm" "bbbb....zz.b...." "......tt......mm";
static const char AFTER_0F[] =
    ".............m.." "mmmmmmmmmmmmmmmm" "........mmmmmmmm" "................"
    "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.....mmmm"
    "zzzzzzzzzzzzzzzz" "mmmmmmmmmmmmmmmm" "...mBm.....mBmmm" "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmm.";
// clang-format on

static bool is_prefix(uint8_t byte) {
    return byte == 0x66 || byte == 0xf0 || byte == 0xf2 || byte == 0xf3 || byte == 0x2e ||
           byte == 0x64;
}

/* The size of ModRM with the SIB byte and the displacement that it calls for. */
static int address_size(const uint8_t *modrm) {
    int mode = *modrm >> 6, base = *modrm & 7;
    if (mode == 3)
        return 1;
    bool has_sib = base == 4, has_no_base = !mode && (has_sib ? modrm[1] & 7 : base) == 5;
    return 1 + has_sib + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

nw_x86_instruction nw_x86_decode(const uint8_t *code) {
    nw_x86_instruction found = {0};
    const uint8_t *at = code;
    for (; is_prefix(*at); at++)
        found.is_16_bit |= *at == 0x66;
    if (*at >> 4 == 4)
        found.rex = *at++;
    bool is_long = *at == 0x0f, is_wide = found.rex & 8;
    at += is_long;
    found.opcode = (is_long ? 0x0f00 : 0) | *at;
    char form = (is_long ? AFTER_0F : ONE_BYTE)[*at++];
    if (form == 't')
        form = (*at >> 3 & 7) > 1 ? 'm' : found.opcode & 1 ? 'Z' : 'B';
    if (form == 'm' || form == 'B' || form == 'Z') {
        found.modrm_at = at - code;
        found.rip_relative = (*at & 0xc7) == 5;
        at += address_size(at);
    }
    int word = found.is_16_bit && !is_wide ? 2 : 4;
    at += form == 'b' || form == 'B'    ? 1
          : form == 'w'                 ? 2
          : form == 'v' && is_wide      ? 8
          : strchr("vzZ", form) != NULL ? word
                                        : 0;
    found.length = at - code;
    return found;
}
