/* Lets a build against a recent glibc run on glibc 2.28. The build includes this in every file.
 *
 * A linker binds each function to its newest version. These got new ones when they moved from
 * libpthread into libc, and the first ones are the same code. `make wheel` fails if any is missing.
 */
#pragma once

#if defined(__x86_64__)
#define NW_FIRST_VERSION(name) __asm__(".symver " #name "," #name "@GLIBC_2.2.5")
#else
#define NW_FIRST_VERSION(name) __asm__(".symver " #name "," #name "@GLIBC_2.17")
#endif

NW_FIRST_VERSION(pthread_create);
NW_FIRST_VERSION(pthread_detach);
NW_FIRST_VERSION(pthread_getcpuclockid);
NW_FIRST_VERSION(pthread_join);
NW_FIRST_VERSION(pthread_key_create);
NW_FIRST_VERSION(pthread_mutex_trylock);
NW_FIRST_VERSION(pthread_setspecific);
NW_FIRST_VERSION(pthread_sigmask);

/* From glibc 2.38 the headers would give us C23's parsing of numbers, in new functions. */
#include <features.h>
#undef __GLIBC_USE_C2X_STRTOL
#undef __GLIBC_USE_C23_STRTOL
#define __GLIBC_USE_C2X_STRTOL 0
#define __GLIBC_USE_C23_STRTOL 0
