// The thread pool. A step is dozens of operations of 10 to 500 µs, too short to wake a sleeping
// thread for, so helpers spin for a while after each one. The caller takes back any share that
// its helper has not started, so a busy machine costs no more than a single thread would.
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "cpu.h"
#include "profile.h"

enum { IDLE, POSTED, RUNNING, STOP };
static const long SPIN_NANOSECONDS = 1000000;

typedef struct {
	_Alignas(128) atomic_int state;
	atomic_bool asleep;
	pthread_mutex_t lock;
	pthread_cond_t wake;
	pthread_t thread;
	weft_pool *pool;
	int part;
	float *scratch;
} helper;

struct weft_pool {
	atomic_flag busy; // a second stream works alone rather than wait
	weft_kernel kernel;
	const void *op;
	int kind, parts, count;
	helper *helpers;
};

// Denormal numbers, which gradients of saturated gates are full of, are many times slower than zeros.
#if defined(__x86_64__)
static unsigned long float_mode(void) { return __builtin_ia32_stmxcsr(); }
static void set_float_mode(unsigned long mode) { __builtin_ia32_ldmxcsr(mode); }
static void relax(void) { __builtin_ia32_pause(); }
static const unsigned long FLUSH_DENORMALS = 0x8040;
#elif defined(__aarch64__)
static unsigned long float_mode(void) {
	unsigned long mode;
	__asm__ volatile("mrs %0, fpcr" : "=r"(mode));
	return mode;
}
static void set_float_mode(unsigned long mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode)); }
static void relax(void) { __asm__ volatile("yield"); }
static const unsigned long FLUSH_DENORMALS = 1 << 24;
#else
#error "weft's CPU kernels need x86-64 or 64-bit Arm"
#endif

static long now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000L + t.tv_nsec;
}

// Spins while the helper is in the given state, for a bounded time. Reports whether it still is.
static bool spin_while(helper *h, int state) {
	for (long start = now(); now() - start < SPIN_NANOSECONDS; sched_yield())
		for (int i = 0; i < 200; i++, relax())
			if (h->state != state) return false;
	return true;
}

static void post(helper *h, int state) {
	h->state = state;
	if (!h->asleep) return;
	pthread_mutex_lock(&h->lock);
	pthread_cond_signal(&h->wake);
	pthread_mutex_unlock(&h->lock);
}

static bool claim(helper *h, int as) { return atomic_compare_exchange_strong(&h->state, &(int){POSTED}, as); }

static void *help(void *argument) {
	helper *h = argument;
	set_float_mode(float_mode() | FLUSH_DENORMALS);
	while (h->state != STOP) {
		weft_doing = WEFT_WAITING;
		if (claim(h, RUNNING)) {
			weft_doing = WEFT_FIRST_OP + h->pool->kind;
			h->pool->kernel(h->pool->op, (weft_share){h->part, h->pool->parts, h->scratch});
			h->state = IDLE;
		} else if (spin_while(h, IDLE)) {
			pthread_mutex_lock(&h->lock);
			h->asleep = true;
			if (h->state == IDLE) pthread_cond_wait(&h->wake, &h->lock);
			h->asleep = false;
			pthread_mutex_unlock(&h->lock);
		}
	}
	return NULL;
}

weft_pool *weft_pool_start(int threads) {
	weft_pool *pool = calloc(1, sizeof *pool);
	if (!pool) return NULL;
	pool->helpers = aligned_alloc(_Alignof(helper), threads * sizeof(helper));
	for (; pool->helpers && pool->count < threads - 1; pool->count++) {
		helper *h = &pool->helpers[pool->count];
		*h = (helper){
			.lock = PTHREAD_MUTEX_INITIALIZER,
			.wake = PTHREAD_COND_INITIALIZER,
			.pool = pool,
			.part = pool->count + 1,
			.scratch = aligned_alloc(64, WEFT_SCRATCH * sizeof(float)),
		};
		if (!h->scratch || pthread_create(&h->thread, NULL, help, h)) {
			free(h->scratch);
			break;
		}
	}
	if (pool->count == threads - 1) return pool;
	weft_pool_stop(pool);
	return NULL;
}

void weft_pool_stop(weft_pool *pool) {
	for (helper *h = pool->helpers; h < pool->helpers + pool->count; h++) {
		post(h, STOP);
		pthread_join(h->thread, NULL);
		free(h->scratch);
	}
	free(pool->helpers);
	free(pool);
}

void weft_run(weft_pool *pool, const weft_kernel *kernels, int kind, const void *op, int parts, float *scratch) {
	unsigned long mode = float_mode();
	set_float_mode(mode | FLUSH_DENORMALS);
	weft_kernel kernel = kernels[kind];
	weft_doing = WEFT_FIRST_OP + kind;
	if (parts == 1 || atomic_flag_test_and_set(&pool->busy)) {
		kernel(op, (weft_share){0, 1, scratch});
	} else {
		pool->kernel = kernel, pool->op = op, pool->kind = kind, pool->parts = parts;
		helper *first = pool->helpers, *end = first + parts - 1;
		for (helper *h = first; h < end; h++) post(h, POSTED);
		kernel(op, (weft_share){0, parts, scratch});
		for (helper *h = first; h < end; h++)
			if (claim(h, IDLE)) kernel(op, (weft_share){h->part, parts, scratch});
		weft_doing = WEFT_WAITING;
		for (helper *h = first; h < end; h++)
			while (spin_while(h, RUNNING)) continue;
		atomic_flag_clear(&pool->busy);
	}
	weft_doing = WEFT_ELSE;
	set_float_mode(mode);
}
