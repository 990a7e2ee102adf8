/* What we assume about the engine's binary: its identity here, and its constants, structs and
 * symbols in the headers included. library.c refuses a binary that these do not describe. */
#pragma once

#include "state/abi_constants.h"
#include "state/abi_structs.h"
#include "state/abi_symbols.h"

/* The fingerprint is a hash of the code section. The addresses are of things that the engine does
 * not export: two large arrays, which lane.c leaves out when it switches games, and a function that
 * we replace. */
#if defined(__x86_64__)
#define NH_PROCESSOR "x86_64"
#define NH_FINGERPRINT 0xc6fd396d5de7c47dULL
#define NH_GLYPH_BUFFER_ADDRESS 0x32e2e0
#define NH_LEVEL_RNGS_ADDRESS 0x33fac0
#define NH_CAN_REACH_ADDRESS 0xc1b80
#elif defined(__aarch64__)
#define NH_PROCESSOR "aarch64"
#define NH_FINGERPRINT 0x8ae42feec90934b4ULL
#define NH_GLYPH_BUFFER_ADDRESS 0x33d070
#define NH_LEVEL_RNGS_ADDRESS 0x34e608
#define NH_CAN_REACH_ADDRESS 0xbe470
#else
#error "nlewrap runs on x86-64 and aarch64 only"
#endif
/* Unexported arrays whose address the code only ever takes with `lea`, as (address, size, whether
 * describing a cell writes to it). library.c moves them into the game, so that they need not be
 * swapped. They are the option table, two sets of name buffers, and the vision tables. */
#if defined(__x86_64__) && !defined(NW_PORTABLE)
// clang-format off
#define NH_MOVABLE_ARRAYS(X) \
    X(0x316480, 2112, false) X(0x331b40, 1280, true) X(0x349fc0, 3072, true) \
    X(0x34be00, 3376, false) X(0x34cc00, 1808, false) X(0x34d4a0, 3360, false)
// clang-format on
#else
#define NH_MOVABLE_ARRAYS(X)
#endif
#define NH_GLYPH_BUFFER_SIZE 13440
#define NH_LEVEL_RNGS_SIZE 41280
/* The loader sends calls of that function through this import, which only NLE's C++ would use. */
#define NH_CAN_REACH_ALIAS "__cxa_rethrow"
