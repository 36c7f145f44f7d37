/* Runs the loops that gfortran has outlined, on parac's pool. Each object that has one holds this
   code, and the linker keeps one copy. */

#include <sched.h>
#include <stdlib.h>
#include <time.h>

#define SHARED __attribute__((weak))

/* A claim takes this fraction of a thread's share of what is left. */
enum { CLAIM_DIVISOR = 8 };
/* A loop that was shorter than this starts alone next time, and calls for threads when it gets as far. */
enum { SHORT_NANOSECONDS = 10000 };
/* Of a loop that has been short this often, only one run in this many looks at the clock. */
enum { TRUSTED_RUNS = 32 };
/* Past these, noting more terms would only take memory, so an iteration waits for its turn. */
enum { MOST_TERMS = 1 << 18, MOST_WAITING_TERMS = 1 << 21, MOST_ITERATIONS_WITH_TERMS = 4096 };

struct loop {
    /* The link's word on whether it may have threads. Without one, that of its own file holds. */
    const int *verdict;
    int is_closed, is_forced;
    /* Its short runs in a row, and the iterations of the last. Threads may lose each other's counts. */
    volatile unsigned long short_runs, short_trips;
};

/* The variable is `bytes` wide, and the operation `width`. A statement may have several terms. */
struct term { void *at; double value; char bytes, operation, width, is_first; };

/* Some iterations in a row, with the terms that they have noted. */
struct chunk { long from, to, count, room; struct term *terms; struct chunk *next; };

struct team {
    void (*body)(void *);
    void *data;
    long threads, turns, has_terms, trips;
    long claimed __attribute__((aligned(64)));
    /* All iterations below this have ended, and their terms are in. */
    long done __attribute__((aligned(64)));
    /* Those that have ended out of turn, by their iterations. */
    struct chunk *waiting;
    long waiting_terms;
    char lock;
};

struct member {
    struct team *team;
    /* The member in whose iteration this loop runs. */
    struct member *outer;
    long start, end, step, trips;
    /* While it is alone, all is in order, and the nanosecond at which it calls for threads is here. */
    int is_alone, has_turn;
    long deadline;
    /* If there is none yet, it sets one for a loop with more iterations than this. */
    long usual_trips;
    double value;
    struct chunk chunk;
};

SHARED __thread struct member *__parac_fortran_member;
SHARED char __parac_fortran_merging;

static long nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void rest(long round) {
    if (round > 4000) nanosleep(&(struct timespec){0, 50000}, 0);
    else if (round > 2000) sched_yield();
}

static void take(char *lock) {
    for (long round = 0; __atomic_load_n(lock, __ATOMIC_RELAXED) || __atomic_test_and_set(lock, __ATOMIC_ACQUIRE); round++)
        rest(round);
}

static void give(char *lock) { __atomic_clear(lock, __ATOMIC_RELEASE); }

#define OPERATE(a, operation, b) (operation == '+' ? a + b : operation == '-' ? a - b : operation == '*' ? a * b : a / b)

/* `value` is that of the statement so far, which may be wider than its variable. */
static double bring_in(double value, const struct term *it) {
    if (it->is_first) value = it->bytes == 4 ? *(float *)it->at : *(double *)it->at;
    if (it->width == 4) value = OPERATE((float)value, it->operation, (float)it->value);
    else value = OPERATE(value, it->operation, it->value);
    if (it->bytes == 4) *(float *)it->at = value;
    else *(double *)it->at = value;
    return value;
}

static double replay(struct chunk *chunk) {
    double value = 0;
    for (long at = 0; at < chunk->count; at++) value = bring_in(value, &chunk->terms[at]);
    chunk->count = 0;
    return value;
}

static void wait_for_turn(struct member *self) {
    if (self->is_alone || self->has_turn) return;
    for (long round = 0; __atomic_load_n(&self->team->done, __ATOMIC_ACQUIRE) != self->chunk.from; round++) rest(round);
    self->value = replay(&self->chunk);
    self->has_turn = 1;
}

/* Returns when all earlier iterations have ended, of each loop that the caller is in. */
SHARED void __parac_fortran_turn(void) {
    for (struct member *self = __parac_fortran_member; self; self = self->outer) {
        if (!self->is_alone) __atomic_fetch_add(&self->team->turns, 1, __ATOMIC_RELAXED);
        wait_for_turn(self);
    }
}

static int has_room(struct chunk *chunk) {
    if (chunk->count < chunk->room) return 1;
    long room = chunk->room ? 2 * chunk->room : 64;
    struct term *terms = room <= MOST_TERMS ? realloc(chunk->terms, room * sizeof *terms) : 0;
    if (terms) chunk->terms = terms, chunk->room = room;
    return terms != 0;
}

SHARED void __parac_fortran_term(void *at, int bytes, int operation, int width, int position, double value) {
    struct member *self = __parac_fortran_member;
    struct term term = {at, value, bytes, operation, width, position == 0};
    if (!self->is_alone && !self->has_turn && has_room(&self->chunk)) {
        self->chunk.terms[self->chunk.count++] = term;
        return;
    }
    wait_for_turn(self);
    self->value = bring_in(self->value, &term);
}

/* Whoever ends the earliest chunk also brings in those that waited for it. */
static void end_chunk(struct member *self) {
    struct team *team = self->team;
    struct chunk *own = 0, **link;
    if (self->chunk.count) __atomic_store_n(&team->has_terms, 1, __ATOMIC_RELAXED);
    if (__atomic_load_n(&team->waiting_terms, __ATOMIC_RELAXED) < MOST_WAITING_TERMS) own = malloc(sizeof *own);
    if (!own) wait_for_turn(self);
    take(&team->lock);
    if (team->done != self->chunk.from) {
        *own = self->chunk;
        self->chunk.terms = 0, self->chunk.count = self->chunk.room = 0;
        for (link = &team->waiting; *link && (*link)->from < own->from; link = &(*link)->next) {}
        own->next = *link, *link = own;
        team->waiting_terms += own->count + 1;
        return give(&team->lock);
    }
    for (struct chunk *next = &self->chunk; next;) {
        long end = next->to;
        give(&team->lock);
        replay(next);
        if (next != &self->chunk) free(next->terms), free(next);
        take(&team->lock);
        next = team->waiting && team->waiting->from == end ? team->waiting : 0;
        if (next) team->waiting = next->next, team->waiting_terms -= next->count + 1;
        else __atomic_store_n(&team->done, end, __ATOMIC_RELEASE);
    }
    give(&team->lock);
    free(own);
}

/* Chunks grow from one iteration, and stay at one while many iterations wait for their turn. */
static long chunk_length(const struct member *self, long from) {
    const struct team *team = self->team;
    long left = self->trips - from, length = left / (team->threads * CLAIM_DIVISOR);
    if (self->is_alone) return self->deadline && from + 1 < left ? from + 1 : left;
    if (length > from / team->threads) length = from / team->threads;
    long turns = __atomic_load_n(&team->turns, __ATOMIC_RELAXED);
    if (turns && length > from / turns / team->threads) length = from / turns / team->threads;
    if (__atomic_load_n(&team->has_terms, __ATOMIC_RELAXED) && length > MOST_ITERATIONS_WITH_TERMS)
        length = MOST_ITERATIONS_WITH_TERMS;
    return length < 1 ? 1 : length;
}

static void take_part(struct member self) {
    self.outer = __parac_fortran_member;
    __parac_fortran_member = &self;
    self.team->body(self.team->data);
    __parac_fortran_member = self.outer;
    free(self.chunk.terms);
}

static void join(void *team, long worker, long index) { take_part((struct member){.team = team}); }

/* For the iterations that are left. With floating-point traps on, they stay on this thread. */
static void call_for_threads(struct team *team) {
    struct __parac_region region;
    team->done = team->claimed;
    if (!__parac_enter_3(&region)) return take_part((struct member){.team = team, .is_alone = 1});
    __parac_tasks_3(team->threads, team->threads, join, team);
    __parac_leave_3(&region, 1);
}

SHARED _Bool __parac_fortran_next(long *start, long *end) {
    struct member *self = __parac_fortran_member;
    struct team *team = self->team;
    if (!self->is_alone && self->chunk.to) end_chunk(self);
    long from = __atomic_load_n(&team->claimed, __ATOMIC_RELAXED), to;
    if (self->deadline && from && from + 1 < self->trips && nanoseconds() > self->deadline) {
        call_for_threads(team);
        return 0;
    }
    do {
        if (from >= self->trips) return 0;
        to = from + chunk_length(self, from);
    } while (!__atomic_compare_exchange_n(&team->claimed, &from, to, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    self->chunk.from = from, self->chunk.to = to, self->has_turn = 0;
    *start = self->start + from * self->step;
    *end = to == self->trips ? self->end : self->start + to * self->step;
    return 1;
}

/* The end is the first value that the counter does not take. */
SHARED _Bool __parac_fortran_first(long start, long end, long step, long chunk, long *from, long *to) {
    struct member *self = __parac_fortran_member;
    self->start = start, self->end = end, self->step = step;
    self->trips = (end - start + step - (step > 0 ? 1 : -1)) / step;
    if (self->usual_trips && self->trips > self->usual_trips) self->deadline = nanoseconds() + SHORT_NANOSECONDS;
    __atomic_store_n(&self->team->trips, self->trips, __ATOMIC_RELAXED);
    return __parac_fortran_next(from, to);
}

SHARED void __parac_fortran_loop(struct loop *loop, void (*body)(void *), void *data) {
    struct team team = {body, data, __parac_facts_3[__parac_threads] ?: __parac_find_fact_3(__parac_threads)};
    int is_nested = 0;
    for (struct member *it = __parac_fortran_member; it; it = it->outer) is_nested |= !it->is_alone;
    if (is_nested || team.threads == 1 || !(loop->verdict ? *loop->verdict : loop->is_closed))
        return take_part((struct member){.team = &team, .is_alone = 1});
    unsigned long runs = loop->is_forced ? 0 : loop->short_runs;
    loop->short_runs = runs + 1;
    if (runs > TRUSTED_RUNS && runs % TRUSTED_RUNS)
        return take_part((struct member){.team = &team, .is_alone = 1, .usual_trips = 2 * loop->short_trips + 1});
    long start = nanoseconds();
    if (runs) take_part((struct member){.team = &team, .is_alone = 1, .deadline = start + SHORT_NANOSECONDS});
    else call_for_threads(&team);
    if (nanoseconds() - start > SHORT_NANOSECONDS) loop->short_runs = 0;
    loop->short_trips = team.trips > 0 ? team.trips : 0;
}

SHARED void __parac_fortran_merge(void) { take(&__parac_fortran_merging); }
SHARED void __parac_fortran_merged(void) { give(&__parac_fortran_merging); }

/* Stands for the barrier between the copies into private variables and the copy out of them. A
   thread that comes later than that copy finds no iteration left. */
SHARED void __parac_fortran_copied(void) {}
SHARED void __parac_fortran_end(void) {}
