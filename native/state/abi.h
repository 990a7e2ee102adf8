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
/* Whether the code is rewritten to find its unexported variables in the game. Otherwise they stay
 * in the lane, and are swapped. */
#if defined(__x86_64__) && !defined(NW_PORTABLE)
#define NW_STATICS_IN_GAME 1
#else
#define NW_STATICS_IN_GAME 0
#endif
#define NH_GLYPH_BUFFER_SIZE 13440
#define NH_LEVEL_RNGS_SIZE 41280
/* The loader sends calls of that function through this import, which only NLE's C++ would use. */
#define NH_CAN_REACH_ALIAS "__cxa_rethrow"
