/* What a team of threads needs from the compiler and the system. */
#include <stddef.h>
#include <time.h>

#ifdef _WIN32
#include <windows.h>
static inline void yield_core(void) { SwitchToThread(); }
#else
#include <sched.h>
static inline void yield_core(void) { sched_yield(); }
#endif

/* This thread's CPU time; on Windows, the time of day. */
static inline double seconds_now(void) {
    struct timespec now;
#ifdef _WIN32
    timespec_get(&now, TIME_UTC);
#else
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
#endif
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static inline ptrdiff_t shared_read(ptrdiff_t *at) { return __atomic_load_n(at, __ATOMIC_SEQ_CST); }

static inline ptrdiff_t shared_swap(ptrdiff_t *at, ptrdiff_t value) {
    return __atomic_exchange_n(at, value, __ATOMIC_SEQ_CST);
}

static inline ptrdiff_t shared_add(ptrdiff_t *at, ptrdiff_t value) {
    return __atomic_add_fetch(at, value, __ATOMIC_SEQ_CST);
}
