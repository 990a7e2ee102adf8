#include "engine/library.h"

#include <elf.h>
#include <stdlib.h>

#include "engine/fault.h"

#if defined(__x86_64__)
enum { RELATIVE_RELOCATION = R_X86_64_RELATIVE, PLT_HEADER_SIZE = 16 };
#else
enum { RELATIVE_RELOCATION = R_AARCH64_RELATIVE, PLT_HEADER_SIZE = 32 };
#endif
enum {
    PLT_ENTRY_SIZE = 16,
    MAX_VARIABLES = 512,
    LARGEST_SMALL_VARIABLE = 256,
    MAX_LIBRARY_SIZE = 4 << 20
};

typedef enum { IN_LANE, IN_GAME, IN_PROCESS } address_space;
typedef struct {
    address_space space;
    intptr_t offset;
} location;

typedef struct {
    uint32_t address, size, offset_in_game;
} variable;

typedef struct {
    nw_pointer *entries;
    size_t count;
} pointer_list;

static const struct {
    uint32_t address, size;
    bool small;
} movable_arrays[] = {
#define X(address, size, small) {address, size, small},
    NH_MOVABLE_ARRAYS(X)
#undef X
        {0},
};

nw_library_facts nw_library;
nw_pristine_tables nw_pristine;

static const char WRONG_LIBRARY[] = "the engine is not the one of nle 1.3.0 for this processor";

/* What loading leaves behind. */
static char *image; /* as mapped, with the pointers that depend on neither lane nor game */
static variable variables[MAX_VARIABLES];
static size_t variable_count;
static pointer_list lane_to_lane, game_to_lane, game_to_game, statics_to_game;

/* Needed only while loading. */
static const char *file;
static const Elf64_Sym *symbols;
static const char *symbol_names;
static size_t symbol_count;
static location *locations;

static const Elf64_Shdr *section(const char *name) {
    const Elf64_Ehdr *header = (const void *)file;
    const Elf64_Shdr *sections = (const void *)(file + header->e_shoff);
    for (int i = 0; i < header->e_shnum; i++)
        if (!strcmp(file + sections[header->e_shstrndx].sh_offset + sections[i].sh_name, name))
            return &sections[i];
    return NULL;
}

static bool is_expected_library(size_t size) {
    const Elf64_Ehdr *header = (const void *)file;
    if (size < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) ||
        header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr) > size)
        return false;
    const Elf64_Shdr *text = section(".text");
    return text && nw_hash_words(0xcbf29ce484222325ULL, file + text->sh_offset, text->sh_size) ==
                       NH_FINGERPRINT;
}

/* Symbol 0 is the null symbol, so 0 means that there is none. */
static size_t find_symbol(const char *name) {
    for (size_t i = 1; i < symbol_count; i++)
        if (!strcmp(symbol_names + symbols[i].st_name, name))
            return i;
    return 0;
}

static void copy_segments(void) {
    const Elf64_Ehdr *header = (const void *)file;
    const Elf64_Phdr *segments = (const void *)(file + header->e_phoff);
    for (const Elf64_Phdr *segment = segments; segment < segments + header->e_phnum; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        memcpy(image + segment->p_vaddr, file + segment->p_offset, segment->p_filesz);
        if (segment->p_flags & PF_W) {
            nw_library.writable_start = segment->p_vaddr & -segment->p_align;
            nw_library.size = segment->p_vaddr + segment->p_memsz;
        }
    }
}

static void unexpected_call(void) {
    nw_fault("it called a library function that we do not provide");
}

static void move_to_game(size_t symbol, size_t offset) {
    locations[symbol] = (location){IN_GAME, (intptr_t)offset};
    variables[variable_count++] =
        (variable){symbols[symbol].st_value, symbols[symbol].st_size, offset};
}

static bool place_named_variables(void) {
    static const struct {
        const char *name;
        size_t offset, size;
    } named[] = {
#define X(type, name, dimensions) {#name, offsetof(nw_game, name), sizeof(type dimensions)},
        NH_SMALL_VARIABLES(X) NH_LARGE_VARIABLES(X)
#undef X
    };
    for (size_t i = 0; i < NW_COUNT(named); i++) {
        size_t symbol = find_symbol(named[i].name);
        if (symbols[symbol].st_size != named[i].size)
            return false;
        move_to_game(symbol, named[i].offset);
    }
    size_t settings = find_symbol("settings");
    locations[settings] =
        (location){IN_GAME, (intptr_t)offsetof(nw_game, seeds) - NH_SEED_SETTINGS_OFFSET};
    return symbols[settings].st_size == NH_SETTINGS_SIZE;
}

static bool is_writable_variable(size_t symbol) {
    return ELF64_ST_TYPE(symbols[symbol].st_info) == STT_OBJECT &&
           symbols[symbol].st_value >= section(".data")->sh_addr;
}

/* Packs the smallest first, since those are the busiest and so share cache lines. */
static bool place_other_variables(size_t start, size_t room, size_t smallest, size_t largest) {
    size_t next = start;
    for (size_t limit = 1; limit <= largest; limit *= 2)
        for (size_t i = 1; i < symbol_count; i++) {
            size_t size = symbols[i].st_size;
            if (locations[i].space != IN_LANE || size < smallest || size > limit ||
                !is_writable_variable(i))
                continue;
            next = NW_ROUND_UP(next, NW_MIN(limit, 32));
            move_to_game(i, next);
            next += size;
        }
    for (size_t i = 0; movable_arrays[i].size; i++)
        if (movable_arrays[i].small == (largest == LARGEST_SMALL_VARIABLE)) {
            next = NW_ROUND_UP(next, 32);
            variables[variable_count++] =
                (variable){movable_arrays[i].address, movable_arrays[i].size, next};
            next += movable_arrays[i].size;
        }
    return next <= start + room;
}

static bool locate_symbols(const nw_binding *const *binding_lists) {
    for (size_t i = 1; i < symbol_count; i++)
        locations[i] = symbols[i].st_shndx == SHN_UNDEF
                           ? (location){IN_PROCESS, (intptr_t)unexpected_call}
                           : (location){IN_LANE, (intptr_t)symbols[i].st_value};
    for (; *binding_lists; binding_lists++)
        for (const nw_binding *binding = *binding_lists; binding->name; binding++) {
            size_t symbol = find_symbol(binding->name);
            if (!symbol)
                return false;
            locations[symbol] = (location){IN_PROCESS, (intptr_t)binding->address};
        }
    static const char *const function_names[] = {
#define X(result, name, parameters) #name,
        NH_FUNCTIONS(X)
#undef X
    };
    for (size_t i = 0; i < NH_FUNCTION_COUNT; i++)
        if (!(nw_library.functions[i] = symbols[find_symbol(function_names[i])].st_value))
            return false;
    return place_named_variables() &&
           place_other_variables(offsetof(nw_game, other_small_variables), NW_OTHER_SMALL_SIZE, 1,
                                 LARGEST_SMALL_VARIABLE) &&
           place_other_variables(offsetof(nw_game, other_large_variables), NW_OTHER_LARGE_SIZE,
                                 LARGEST_SMALL_VARIABLE + 1, 1 << 16);
}

static bool is_inside(size_t line, size_t start, size_t size) {
    return line >= start && line + NW_CACHE_LINE <= start + size;
}

/* Every line of writable data is a static one, unless variables that move to the game fill it. */
static bool list_static_lines(void) {
    char *exported = calloc(nw_library.size + NW_CACHE_LINE, 1);
    if (!exported)
        return false;
    for (size_t i = 1; i < symbol_count; i++)
        if (is_writable_variable(i))
            memset(exported + symbols[i].st_value, 1, symbols[i].st_size);
    for (size_t i = 0; movable_arrays[i].size; i++)
        memset(exported + movable_arrays[i].address, 1, movable_arrays[i].size);
    size_t count = 0, first = section(".data")->sh_addr & -(size_t)NW_CACHE_LINE;
    for (int glyph_buffer = 0; glyph_buffer <= 1; glyph_buffer++) {
        nw_library.common_line_count = count;
        for (size_t line = first; line < nw_library.size && count < NW_MAX_STATIC_LINES;
             line += NW_CACHE_LINE)
            if (memchr(exported + line, 0, NW_CACHE_LINE) &&
                !is_inside(line, NH_LEVEL_RNGS_ADDRESS, NH_LEVEL_RNGS_SIZE) &&
                is_inside(line, NH_GLYPH_BUFFER_ADDRESS, NH_GLYPH_BUFFER_SIZE) == glyph_buffer)
                nw_library.static_lines[count++] = line;
    }
    free(exported);
    nw_library.static_line_count = count;
    return count < NW_MAX_STATIC_LINES;
}

static const variable *variable_at(size_t address) {
    for (const variable *candidate = variables; candidate < variables + variable_count; candidate++)
        if (address - candidate->address < candidate->size)
            return candidate;
    return NULL;
}

static void append(pointer_list *list, size_t place, intptr_t target) {
    list->entries[list->count++] = (nw_pointer){place, target};
}

/* Sorts a relocation by where its word lives and by where it points. */
static void sort_relocation(const Elf64_Rela *relocation) {
    location target = ELF64_R_TYPE(relocation->r_info) == RELATIVE_RELOCATION
                          ? (location){IN_LANE, 0}
                          : locations[ELF64_R_SYM(relocation->r_info)];
    target.offset += relocation->r_addend;
    size_t place = relocation->r_offset;
    const variable *holder = variable_at(place);
    if (target.space == IN_PROCESS) {
        memcpy(image + place, &target.offset, sizeof target.offset);
    } else if (holder) {
        append(target.space == IN_LANE ? &game_to_lane : &game_to_game,
               holder->offset_in_game + place - holder->address, target.offset);
        if (target.space == IN_LANE) /* the code reads the option table's first name where it was */
            append(&lane_to_lane, place, target.offset);
    } else if (target.space == IN_LANE) {
        append(&lane_to_lane, place, target.offset);
    } else {
        for (size_t i = 0; i < nw_library.static_line_count; i++)
            if (place - nw_library.static_lines[i] < NW_CACHE_LINE) {
                append(&statics_to_game, i * NW_CACHE_LINE + place % NW_CACHE_LINE, target.offset);
                return;
            }
        nw_library.game_pointers[nw_library.game_pointer_count++] =
            (nw_pointer){place, target.offset};
    }
}

static bool sort_relocations(void) {
    const Elf64_Shdr *tables[] = {section(".rela.dyn"), section(".rela.plt")};
    size_t most = (tables[0]->sh_size + tables[1]->sh_size) / sizeof(Elf64_Rela);
    pointer_list *lists[] = {&lane_to_lane, &game_to_lane, &game_to_game, &statics_to_game};
    for (size_t i = 0; i < NW_COUNT(lists); i++)
        if (!(lists[i]->entries = malloc(most * sizeof(nw_pointer))))
            return false;
    for (size_t i = 0; i < NW_COUNT(tables); i++)
        for (size_t at = 0; at < tables[i]->sh_size; at += sizeof(Elf64_Rela))
            sort_relocation((const void *)(file + tables[i]->sh_offset + at));
    return true;
}

/* The copy's strings are those in `image`. */
static bool copy_table(const char *name, void *copy, size_t size) {
    const Elf64_Sym *table = &symbols[find_symbol(name)];
    if (table->st_size != size)
        return false;
    memcpy(copy, image + table->st_value, size);
    const Elf64_Shdr *all = section(".rela.dyn");
    const Elf64_Rela *first = (const void *)(file + all->sh_offset);
    for (const Elf64_Rela *relocation = first; relocation < first + all->sh_size / sizeof *first;
         relocation++)
        if (relocation->r_offset - table->st_value < size)
            *(char **)((char *)copy + (relocation->r_offset - table->st_value)) =
                image + relocation->r_addend;
    return true;
}

static bool copy_tables(void) {
#define X(type, name, rows) &&copy_table(#name, nw_pristine.name, sizeof nw_pristine.name)
    return true NH_TABLES(X);
#undef X
}

/* Where a call of `address` should go instead, or 0 to leave it. */
static intptr_t new_target(intptr_t address, const Elf64_Shdr *plt, const Elf64_Shdr *table) {
    const Elf64_Rela *relocations = (const void *)(file + table->sh_offset);
    intptr_t first_entry = plt->sh_addr + PLT_HEADER_SIZE;
    if (address == NH_CAN_REACH_ADDRESS) {
        size_t alias = find_symbol(NH_CAN_REACH_ALIAS), entry = 0;
        while (ELF64_R_SYM(relocations[entry].r_info) != alias)
            entry++;
        return first_entry + entry * PLT_ENTRY_SIZE;
    }
    size_t offset = address - first_entry;
    if (offset >= plt->sh_size - PLT_HEADER_SIZE || offset % PLT_ENTRY_SIZE)
        return 0;
    location target = locations[ELF64_R_SYM(relocations[offset / PLT_ENTRY_SIZE].r_info)];
    return target.space == IN_LANE ? target.offset : 0;
}

/* The engine calls even its own functions through the PLT. This makes those calls direct. On x86-64
 * it matches bytes without decoding them, which a test checks against a disassembler. */
static void bypass_plt(void) {
    const Elf64_Shdr *text = section(".text"), *plt = section(".plt"),
                     *relocations = section(".rela.plt");
    intptr_t end = text->sh_addr + text->sh_size;
#if defined(__x86_64__)
    for (intptr_t at = text->sh_addr; at + 5 <= end; at++) {
        int32_t distance;
        if (((uint8_t)image[at] & 0xfe) != 0xe8) /* call or jmp */
            continue;
        memcpy(&distance, image + at + 1, 4);
        intptr_t function = new_target(at + 5 + distance, plt, relocations);
        if (function) {
            distance = function - (at + 5);
            memcpy(image + at + 1, &distance, 4);
            at += 4;
        }
    }
#else
    for (intptr_t at = text->sh_addr; at + 4 <= end; at += 4) {
        uint32_t *instruction = (uint32_t *)(image + at);
        if ((*instruction & 0x7c000000) != 0x14000000) /* b or bl */
            continue;
        intptr_t function =
            new_target(at + (intptr_t)((int32_t)(*instruction << 6) >> 4), plt, relocations);
        if (function)
            *instruction =
                (*instruction & 0xfc000000) | ((uint32_t)((function - at) / 4) & 0x03ffffff);
    }
#endif
}

/* A word just past the library that will point to `target` in the game. */
static intptr_t pointer_to(int32_t target) {
    size_t first = NW_ROUND_UP(nw_library.size, NW_CACHE_LINE), place = first;
    for (size_t i = 0; i < nw_library.game_pointer_count; i++)
        if (nw_library.game_pointers[i].place >= first) {
            if (nw_library.game_pointers[i].target == target)
                return nw_library.game_pointers[i].place;
            place += sizeof(void *);
        }
    nw_library.game_pointers[nw_library.game_pointer_count++] = (nw_pointer){place, target};
    return place;
}

/* Turns each `lea array(%rip), %reg` into `mov pointer(%rip), %reg`, which is as long. That is how
 * the code already reaches its exported variables. */
static void redirect_movable_arrays(void) {
    enum { LEA = 0x8d, MOV = 0x8b, LENGTH = 7 };
    const Elf64_Shdr *text = section(".text");
    for (size_t at = text->sh_addr;
         movable_arrays[0].size && at + LENGTH <= text->sh_addr + text->sh_size; at++) {
        uint8_t *code = (uint8_t *)image + at;
        int32_t distance;
        if (code[1] != LEA || (code[0] & 0xfb) != 0x48 || (code[2] & 0xc7) != 0x05)
            continue;
        memcpy(&distance, code + 3, 4);
        size_t address = at + LENGTH + distance;
        for (size_t i = 0; movable_arrays[i].size; i++)
            if (address - movable_arrays[i].address < movable_arrays[i].size) {
                distance = pointer_to(variable_at(address)->offset_in_game + address -
                                      movable_arrays[i].address) -
                           (at + LENGTH);
                code[1] = MOV;
                memcpy(code + 3, &distance, 4);
            }
    }
}

const char *nw_library_shortage(void) {
    return nw_mapping_failure() == NW_ADDRESS_LIMIT
               ? "this process is at its limit of addresses. Raise `ulimit -v` and `ulimit -d`"
               : "out of memory";
}

const char *nw_library_load(const void *bytes, size_t size,
                            const nw_binding *const *binding_lists) {
    file = bytes;
    if (!is_expected_library(size))
        return WRONG_LIBRARY;
    symbols = (const void *)(file + section(".dynsym")->sh_offset);
    symbol_count = section(".dynsym")->sh_size / sizeof *symbols;
    symbol_names = file + section(".dynstr")->sh_offset;
    image = calloc(MAX_LIBRARY_SIZE, 1);
    locations = calloc(symbol_count, sizeof *locations);
    if (!image || !locations)
        return nw_library_shortage();
    copy_segments();
    if (!locate_symbols(binding_lists) || !copy_tables())
        return WRONG_LIBRARY;
    if (!list_static_lines() || !sort_relocations())
        return nw_library_shortage();
    bypass_plt();
    redirect_movable_arrays();
    free(locations);
    return NULL;
}

static void fill(char *places, const pointer_list *list, char *targets) {
    for (const nw_pointer *pointer = list->entries; pointer < list->entries + list->count;
         pointer++)
        *(char **)(places + pointer->place) = targets + pointer->target;
}

void nw_library_link(char *code) {
    memcpy(code, image, nw_library.size);
    fill(code, &lane_to_lane, code);
}

void nw_library_start_variables(nw_game *game) {
    for (const variable *moved = variables; moved < variables + variable_count; moved++)
        memcpy((char *)game + moved->offset_in_game, image + moved->address, moved->size);
    fill((char *)game, &game_to_lane, game->code);
    fill((char *)game, &game_to_game, (char *)game);
    fill(game->statics, &statics_to_game, (char *)game);
    for (size_t i = 0; i < statics_to_game.count; i++) {
        size_t line = statics_to_game.entries[i].place / NW_CACHE_LINE;
        game->written_statics[line / 64] |= 1ULL << line % 64;
    }
}
