// The thread pool. A step is dozens of operations of 10 to 500 µs, too short to wake a sleeping
// thread for, so helpers spin for a while after each one. The caller takes back any share that
// its helper has not started, so a busy machine costs no more than a single thread would.
//
// Cores differ in speed: by design, or since a neighbour uses their other half. So each thread's share
// follows the pace that it has lately kept. The cuts move slowly, and rows stay in the cache that has them.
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
	weft_share share;
	float pace;
	long finished; // or zero if the caller took the share back
} helper;

struct weft_pool {
	atomic_flag busy; // a second stream works alone rather than wait
	weft_kernel kernel;
	const void *op;
	int kind, count;
	float pace; // the caller's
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
			h->pool->kernel(h->pool->op, h->share);
			h->finished = now();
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
	pool->pace = 1;
	pool->helpers = aligned_alloc(_Alignof(helper), threads * sizeof(helper));
	for (; pool->helpers && pool->count < threads - 1; pool->count++) {
		helper *h = &pool->helpers[pool->count];
		*h = (helper){
			.lock = PTHREAD_MUTEX_INITIALIZER,
			.wake = PTHREAD_COND_INITIALIZER,
			.pool = pool,
			.pace = 1,
			.share.scratch = aligned_alloc(64, WEFT_SCRATCH * sizeof(float)),
		};
		if (!h->share.scratch || pthread_create(&h->thread, NULL, help, h)) {
			free(h->share.scratch);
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
		free(h->share.scratch);
	}
	free(pool->helpers);
	free(pool);
}

// Gives the helpers up to end their shares, and returns the caller's.
static weft_share deal(weft_pool *pool, helper *end, float *scratch) {
	float total = pool->pace, dealt = pool->pace;
	for (helper *h = pool->helpers; h < end; h++) total += h->pace;
	const weft_share first = {0, 1 + (int)((WEFT_WHOLE - 1) * dealt / total), scratch};
	int cut = first.to;
	for (helper *h = pool->helpers; h < end; h++) {
		dealt += h->pace;
		h->share.from = cut, h->finished = 0;
		h->share.to = cut = h + 1 == end ? WEFT_WHOLE : 1 + (int)((WEFT_WHOLE - 1) * dealt / total);
	}
	return first;
}

static float within(float x, float low, float high) { return x < low ? low : x > high ? high : x; }

// Moves a pace toward the one that would have finished in the mean time. The last few milliseconds count.
static void adjust(float *pace, long took, long mean) {
	const float weight = within(mean / 4e6f, 0, 0.25f), early = within((float)(mean - took) / mean, -0.3f, 0.3f);
	*pace = within(*pace * (1 + weight * early), 0.4f, 2.5f);
}

static void learn_paces(weft_pool *pool, helper *end, long start, long finished) {
	long sum = finished - start;
	for (helper *h = pool->helpers; h < end; h++) {
		if (!h->finished) return;
		sum += h->finished - start;
	}
	const long mean = sum / (end - pool->helpers + 1) + 1;
	adjust(&pool->pace, finished - start, mean);
	for (helper *h = pool->helpers; h < end; h++) adjust(&h->pace, h->finished - start, mean);
}

static void run_shared(weft_pool *pool, int parts, float *scratch) {
	helper *first = pool->helpers, *end = first + parts - 1;
	const weft_share own = deal(pool, end, scratch);
	const long start = now();
	for (helper *h = first; h < end; h++) post(h, POSTED);
	pool->kernel(pool->op, own);
	const long finished = now();
	for (helper *h = first; h < end; h++)
		if (claim(h, IDLE)) pool->kernel(pool->op, (weft_share){h->share.from, h->share.to, scratch});
	weft_doing = WEFT_WAITING;
	for (helper *h = first; h < end; h++)
		while (spin_while(h, RUNNING)) continue;
	learn_paces(pool, end, start, finished);
}

void weft_run(weft_pool *pool, const weft_kernel *kernels, int kind, const void *op, int parts, float *scratch) {
	unsigned long mode = float_mode();
	set_float_mode(mode | FLUSH_DENORMALS);
	weft_doing = WEFT_FIRST_OP + kind;
	if (parts == 1 || atomic_flag_test_and_set(&pool->busy)) {
		kernels[kind](op, (weft_share){0, WEFT_WHOLE, scratch});
	} else {
		pool->kernel = kernels[kind], pool->op = op, pool->kind = kind;
		run_shared(pool, parts, scratch);
		atomic_flag_clear(&pool->busy);
	}
	weft_doing = WEFT_ELSE;
	set_float_mode(mode);
}
