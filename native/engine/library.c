#include "engine/library.h"

#include <elf.h>
#include <stdlib.h>

#include "engine/fault.h"
#include "engine/patches.h"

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

nw_library_facts nw_library;
nw_pristine_tables nw_pristine;

static const char WRONG_LIBRARY[] = "the engine is not the one of nle 1.3.0 for this processor";

/* What loading leaves behind. */
static char *image; /* as mapped, with the pointers that depend on neither lane nor game */
static variable variables[MAX_VARIABLES];
static size_t variable_count, first_moved_static;
static pointer_list lane_to_lane, game_to_lane, game_to_game, statics_to_game;

/* Needed only while loading. */
static const char *file;
static const Elf64_Sym *symbols;
static const char *symbol_names;
static size_t symbol_count;
static location *locations, *callees; /* of each symbol, as an address and when it is called */
static const Elf64_Shdr *plt, *plt_relocations;
static uint32_t table_sources[NW_POINTER_TABLE_LENGTH + 1]; /* where each entry was */
static size_t table_length = 1;                             /* the first is the game itself */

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
    return next <= start + room;
}

static bool locate_symbols(const nw_binding *const *binding_lists) {
    for (size_t i = 1; i < symbol_count; i++)
        locations[i] = callees[i] = symbols[i].st_shndx == SHN_UNDEF
                                        ? (location){IN_PROCESS, (intptr_t)unexpected_call}
                                        : (location){IN_LANE, (intptr_t)symbols[i].st_value};
    for (; *binding_lists; binding_lists++)
        for (const nw_binding *binding = *binding_lists; binding->name; binding++) {
            size_t prefix = strlen(NW_CALLS_OF);
            bool only_calls = !strncmp(binding->name, NW_CALLS_OF, prefix);
            size_t symbol = find_symbol(binding->name + only_calls * prefix);
            if (!symbol)
                return false;
            callees[symbol] = (location){IN_PROCESS, (intptr_t)binding->address};
            if (!only_calls)
                locations[symbol] = callees[symbol];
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

/* ---- The unexported variables ---- */

typedef enum { STATIC, GLYPH_BUFFER, NOT_SWAPPED } byte_use;

/* A byte_use for each byte of the library, or NULL if there is no memory. */
static uint8_t *classify_bytes(void) {
    uint8_t *uses = calloc(nw_library.size + NW_CACHE_LINE, 1);
    if (!uses)
        return NULL;
    for (size_t i = 1; i < symbol_count; i++)
        if (is_writable_variable(i))
            memset(uses + symbols[i].st_value, NOT_SWAPPED, symbols[i].st_size);
    memset(uses + NH_LEVEL_RNGS_ADDRESS, NOT_SWAPPED, NH_LEVEL_RNGS_SIZE); /* see lane.c */
    memset(uses + NH_GLYPH_BUFFER_ADDRESS, GLYPH_BUFFER, NH_GLYPH_BUFFER_SIZE);
    memset(uses + nw_library.size, NOT_SWAPPED, NW_CACHE_LINE);
    return uses;
}

/* The library does not say where one static ends and the next begins, so they move in stretches,
 * which keep their layout and alignment. A stretch ends only at a long run of other variables. */
static bool move_statics(uint8_t *uses, size_t first) {
    enum { ALIGNMENT = 32, LONG_RUN = 256 };
    size_t next = offsetof(nw_game, moved_statics), end_of_room = next + NW_MOVED_STATICS_SIZE;
    for (size_t start = first, end; start < nw_library.size; start = end) {
        end = start + ALIGNMENT;
        if (!memchr(uses + start, STATIC, ALIGNMENT))
            continue;
        while (end < nw_library.size &&
               memchr(uses + end, STATIC, NW_MIN(LONG_RUN, nw_library.size - end)))
            end += ALIGNMENT;
        variables[variable_count++] = (variable){start, end - start, next};
        memset(uses + start, NOT_SWAPPED, end - start);
        next += end - start;
    }
    return next <= end_of_room;
}

static bool place_statics(uint8_t *uses) {
    size_t count = 0, first = section(".data")->sh_addr & -(size_t)NW_CACHE_LINE;
    first_moved_static = variable_count;
    if (NW_STATICS_IN_GAME && !move_statics(uses, first))
        return false;
    for (byte_use use = STATIC; use <= GLYPH_BUFFER; use++) {
        nw_library.common_line_count = count;
        for (size_t line = first; line < nw_library.size && count < NW_MAX_STATIC_LINES;
             line += NW_CACHE_LINE)
            if (memchr(uses + line, use, NW_CACHE_LINE)) {
                nw_library.static_lines[count++] = line;
                memset(uses + line, NOT_SWAPPED, NW_CACHE_LINE);
            }
    }
    nw_library.static_line_count = count;
    return count < NW_MAX_STATIC_LINES;
}

/* ---- Relocations ---- */

/* An exported variable comes before any stretch of statics that has its old place in it. */
static const variable *variable_at(size_t address) {
    for (const variable *candidate = variables; candidate < variables + variable_count; candidate++)
        if (address - candidate->address < candidate->size)
            return candidate;
    return NULL;
}

static int32_t static_in_game(intptr_t address) {
    for (const variable *moved = variables + first_moved_static; moved < variables + variable_count;
         moved++)
        if ((size_t)address - moved->address < moved->size)
            return moved->offset_in_game + address - moved->address;
    return -1;
}

static void append(pointer_list *list, size_t place, intptr_t target) {
    list->entries[list->count++] = (nw_pointer){place, target};
}

/* Sorts a relocation by where its word lives and by where it points. */
static void sort_relocation(const Elf64_Rela *relocation, const location *targets) {
    location target = ELF64_R_TYPE(relocation->r_info) == RELATIVE_RELOCATION
                          ? (location){IN_LANE, 0}
                          : targets[ELF64_R_SYM(relocation->r_info)];
    target.offset += relocation->r_addend;
    if (target.space == IN_LANE && static_in_game(target.offset) >= 0)
        target = (location){IN_GAME, static_in_game(target.offset)};
    size_t place = relocation->r_offset;
    const variable *holder = variable_at(place);
    if (target.space == IN_PROCESS) {
        memcpy(image + place, &target.offset, sizeof target.offset);
    } else if (holder) {
        append(target.space == IN_LANE ? &game_to_lane : &game_to_game,
               holder->offset_in_game + place - holder->address, target.offset);
    } else if (target.space == IN_LANE) {
        append(&lane_to_lane, place, target.offset);
    } else if (NW_STATICS_IN_GAME && table_length != NW_POINTER_TABLE_LENGTH &&
               place - section(".got")->sh_addr < section(".got")->sh_size) {
        table_sources[table_length] = place;
        nw_library.table_targets[table_length++] = target.offset;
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
            sort_relocation((const void *)(file + tables[i]->sh_offset + at),
                            i ? callees : locations);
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

/* ---- The code ---- */

/* The engine calls even its own functions through the PLT. Those that we don't replace are called
 * directly. */
static intptr_t new_callee(intptr_t address) {
    const Elf64_Rela *relocations = (const void *)(file + plt_relocations->sh_offset);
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
    location target = callees[ELF64_R_SYM(relocations[offset / PLT_ENTRY_SIZE].r_info)];
    return target.space == IN_LANE ? target.offset : 0;
}

static intptr_t moved_pointer(intptr_t address) {
    for (size_t i = 1; address >= (intptr_t)nw_library.writable_start && i < table_length; i++)
        if (table_sources[i] == address)
            return nw_library.table_start + i * sizeof(void *);
    return 0;
}

static void patch_code(void) {
    const Elf64_Shdr *text = section(".text");
    plt = section(".plt");
    plt_relocations = section(".rela.plt");
    nw_library.table_start = NW_ROUND_UP(nw_library.size, NW_CACHE_LINE);
    nw_patch_code(&(nw_patches){
        .image = image,
        .start = text->sh_addr,
        .end = text->sh_addr + text->sh_size,
        .new_callee = new_callee,
        .static_in_game = static_in_game,
        .moved_pointer = moved_pointer,
        .game_word = nw_library.table_start,
        .spare_word = nw_library.table_start + sizeof nw_library.table_targets,
    });
}

/* ---- Loading and linking ---- */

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
    char *memory = calloc(NW_DETOURS_SIZE + MAX_LIBRARY_SIZE, 1);
    locations = calloc(2 * symbol_count, sizeof *locations);
    if (!memory || !locations)
        return nw_library_shortage();
    callees = locations + symbol_count;
    image = memory + NW_DETOURS_SIZE;
    copy_segments();
    if (!locate_symbols(binding_lists) || !copy_tables())
        return WRONG_LIBRARY;
    uint8_t *uses = classify_bytes();
    if (uses && !place_statics(uses))
        return WRONG_LIBRARY;
    if (!uses || !sort_relocations())
        return nw_library_shortage();
    patch_code();
    free(uses);
    free(locations);
    return NULL;
}

static void fill(char *places, const pointer_list *list, char *targets) {
    for (const nw_pointer *pointer = list->entries; pointer < list->entries + list->count;
         pointer++)
        *(char **)(places + pointer->place) = targets + pointer->target;
}

void nw_library_link(char *code) {
    memcpy(code - NW_DETOURS_SIZE, image - NW_DETOURS_SIZE, NW_DETOURS_SIZE + nw_library.size);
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
