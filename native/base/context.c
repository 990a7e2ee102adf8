#include "base/context.h"

#include "base/core.h"

void nw_context_start(void);

#define FUNCTION(name) \
    ".globl " #name "\n.hidden " #name "\n.type " #name ", %function\n" #name ":\n"

#if defined(__x86_64__)

enum { SAVED_WORDS = 7, ENTRY_WORD = 5 /* rbp */, ARGUMENT_WORD = 4 /* rbx */, RETURN_WORD = 6 };

// clang-format off
__asm__(".pushsection .text\n.p2align 4\n"
        FUNCTION(nw_switch)
        "push %rbp\n push %rbx\n push %r12\n push %r13\n push %r14\n push %r15\n"
        "mov %rsp, (%rdi)\n"
        "mov %rsi, %rsp\n"
        FUNCTION(nw_switch_resume)
        "pop %r15\n pop %r14\n pop %r13\n pop %r12\n pop %rbx\n pop %rbp\n"
        "ret\n"
        FUNCTION(nw_context_start)
        "mov %rbx, %rdi\n"
        "call *%rbp\n"
        "ud2\n"
        ".popsection");
// clang-format on

#else

enum {
    SAVED_WORDS = 20,
    ENTRY_WORD = 0 /* x19 */,
    ARGUMENT_WORD = 1 /* x20 */,
    RETURN_WORD = 11 /* x30 */
};

// clang-format off
__asm__(".pushsection .text\n.p2align 4\n"
        FUNCTION(nw_switch)
        "sub sp, sp, #160\n"
        "stp x19, x20, [sp, #0]\n stp x21, x22, [sp, #16]\n stp x23, x24, [sp, #32]\n"
        "stp x25, x26, [sp, #48]\n stp x27, x28, [sp, #64]\n stp x29, x30, [sp, #80]\n"
        "stp d8, d9, [sp, #96]\n stp d10, d11, [sp, #112]\n"
        "stp d12, d13, [sp, #128]\n stp d14, d15, [sp, #144]\n"
        "mov x2, sp\n str x2, [x0]\n"
        "mov sp, x1\n"
        FUNCTION(nw_switch_resume)
        "ldp x19, x20, [sp, #0]\n ldp x21, x22, [sp, #16]\n ldp x23, x24, [sp, #32]\n"
        "ldp x25, x26, [sp, #48]\n ldp x27, x28, [sp, #64]\n ldp x29, x30, [sp, #80]\n"
        "ldp d8, d9, [sp, #96]\n ldp d10, d11, [sp, #112]\n"
        "ldp d12, d13, [sp, #128]\n ldp d14, d15, [sp, #144]\n"
        "add sp, sp, #160\n"
        "ret\n"
        FUNCTION(nw_context_start)
        "mov x0, x20\n"
        "blr x19\n"
        "brk #0\n"
        ".popsection");
// clang-format on

#endif

void *nw_context_new(void *top, void (*entry)(void *), void *argument) {
    void **saved = (void **)((uintptr_t)top & -(uintptr_t)16) - SAVED_WORDS;
    memset(saved, 0, SAVED_WORDS * sizeof *saved);
    saved[ENTRY_WORD] = entry;
    saved[ARGUMENT_WORD] = argument;
    saved[RETURN_WORD] = nw_context_start;
    return saved;
}
