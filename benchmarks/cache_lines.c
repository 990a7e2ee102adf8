/* Counts a game's accesses to each cache line of its slot, for cache_lines.py. The slot is closed,
 * and a fault opens a page for one instruction, which the trap flag ends. For x86-64 only. */
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "env/env.h"

enum { PAGE = 4096, TRAP_FLAG = 0x100, LINES = NW_REGION_SIZE / NW_CACHE_LINE };

uint32_t touches[LINES];
static char *slot, *open_pages[8];
static size_t open_count;
static struct sigaction displaced[2];

static void on_fault(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    size_t offset = (char *)info->si_addr - slot;
    if (offset >= NW_REGION_SIZE) {
        signal(number, SIG_DFL);
        return;
    }
    touches[offset / NW_CACHE_LINE]++;
    mprotect(open_pages[open_count++] = slot + (offset & -PAGE), PAGE, PROT_READ | PROT_WRITE);
    registers[REG_EFL] |= TRAP_FLAG;
}

static void on_trap(int number, siginfo_t *info, void *context) {
    while (open_count)
        mprotect(open_pages[--open_count], PAGE, PROT_NONE);
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

static void protect(int access) {
    mprotect(slot + NW_GUARD_SIZE, NW_REGION_SIZE - NW_GUARD_SIZE, access);
}

void begin(const nw_env *env) {
    slot = nw_slot_of(env->game);
    memset(touches, 0, sizeof touches);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, &displaced[0]);
    action.sa_sigaction = on_trap;
    sigaction(SIGTRAP, &action, &displaced[1]);
    protect(PROT_NONE);
}

void end(void) {
    protect(PROT_READ | PROT_WRITE);
    sigaction(SIGSEGV, &displaced[0], NULL);
    sigaction(SIGTRAP, &displaced[1], NULL);
}

static bool is_in(const void *thing, size_t size, const char *line) {
    return (const char *)thing < line + NW_CACHE_LINE && line < (const char *)thing + size;
}

static const char *part_of_heap(const nw_game *game, const char *line) {
    for (const nh_monster *monster = game->level.all_monsters; monster; monster = monster->next)
        if (is_in(monster, sizeof *monster, line))
            return "heap: monsters";
    for (const nh_object *item = game->invent; item; item = item->next)
        if (is_in(item, sizeof *item, line))
            return "heap: inventory";
    for (const nh_object *item = game->level.all_objects; item; item = item->next)
        if (is_in(item, sizeof *item, line))
            return "heap: objects on the floor";
    return "heap: other";
}

/* The structure that a line of the slot belongs to. */
const char *part_at(size_t index) {
    const nw_game *game = (const nw_game *)(slot + NW_STACK_TOP);
    const char *line = slot + index * NW_CACHE_LINE;
#define PART(name)                                   \
    if (is_in(&game->name, sizeof game->name, line)) \
        return #name;
#define X(type, name, dimensions) PART(name)
    PART(level.cells)
    PART(level.objects)
    PART(level.monsters)
    PART(host)
    PART(moved_statics)
    PART(other_small_variables)
            PART(other_large_variables) PART(glyph_buffer) PART(vision_memo) PART(frame)
                NH_LARGE_VARIABLES(X) NH_SMALL_VARIABLES(X) return line < (char *)game
        ? "stack"
    : line < game->heap_bytes ? "other"
                              : part_of_heap(game, line);
}
