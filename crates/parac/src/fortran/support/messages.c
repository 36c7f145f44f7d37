/* The module `parac`, on the runtime's processes. It follows team.c. */

#include <ISO_Fortran_binding.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

typedef void process_body(void *);

/* The statement that is about to call the module. If its processes may leave the host, the link has
   given them a body of their own. */
struct place { const char *file; int line; process_body *const *body; };
SHARED __thread const struct place *__parac_fortran_place;

extern const char __executable_start[] __attribute__((weak)), etext[] __attribute__((weak));
int _gfortran_fnum_i4(int *unit);
size_t __parac_receive_at_3(const char *, int, long, void *, size_t);
void __parac_send_at_3(const char *, int, int, long, const void *, size_t);
void __parac_barrier_at_3(const char *, int);

SHARED void __parac_fortran_nowhere(void) { __parac_fortran_place = 0; }

static struct place take_place(void) {
    const struct place *place = __parac_fortran_place;
    __parac_fortran_place = 0;
    return place ? *place : (struct place){0};
}

__attribute__((noreturn)) static void fail(struct place place, const char *format, ...) {
    char text[300];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    if (place.file) fprintf(stderr, "parac: %s:%d: error: %s\n", place.file, place.line, text);
    else fprintf(stderr, "parac: error: %s\n", text);
    exit(1);
}

/* A process gets as much stack as the limit allows, and its local arrays are there. */
static void widen_stacks(rlim_t bytes) {
    enum { USUAL = 8 << 20, IF_UNLIMITED = 1 << 30 };
    struct rlimit limit;
    rlim_t wanted = bytes + USUAL;
    if (getrlimit(RLIMIT_STACK, &limit) || wanted <= (limit.rlim_cur == RLIM_INFINITY ? IF_UNLIMITED : limit.rlim_cur))
        return;
    limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
    if (setrlimit(RLIMIT_STACK, &limit) || limit.rlim_cur < bytes + USUAL / 8)
        fail((struct place){0}, "the local arrays of a process take %lu MB, more than `ulimit -Hs` allows; "
             "make them allocatable", (unsigned long)(bytes >> 20));
}

/* While this process waits, its thread runs others, which are in no loop of its own. */
#define WAITING(statement) \
    do { \
        struct member *member = __parac_fortran_member; \
        __parac_fortran_member = 0; \
        statement; \
        __parac_fortran_member = member; \
    } while (0)

/* The subroutine's address differs between ranks, but not its distance from this function. */
SHARED void __parac_fortran_process(void *distance) {
    ((void (*)(void))((char *)__parac_fortran_process + *(long *)distance))();
}

static void start(long count, void (*work)(void)) {
    struct place place = take_place();
    struct __parac_parallel block;
    long distance = (char *)work - (char *)__parac_fortran_process;
    process_body *body = __parac_fortran_process;
    /* An internal subroutine that uses its host's variables is passed as code on the stack. */
    int is_in_program = (char *)work >= __executable_start && (char *)work < etext;
    __parac_parallel_begin_3(&block, count, place.file, place.line);
    if (place.body && is_in_program && _gfortran_fnum_i4(&(int){6}) == 1 && _gfortran_fnum_i4(&(int){0}) == 2) {
        body = *place.body;
        __parac_place_on_ranks_3(place.body, 1, &distance, 0);
    }
    for (long at = 0; at < count; at++)
        __parac_processor_3(at, body, &distance, sizeof distance, sizeof distance, place.file, place.line);
    __parac_parallel_end_3(&block);
}

SHARED void parac_fortran_start4(const int *count, void (*work)(void)) { WAITING(start(*count, work)); }
SHARED void parac_fortran_start8(const long *count, void (*work)(void)) { WAITING(start(*count, work)); }

/* A subroutine that takes a Fortran procedure cannot be `bind(c)`, so flags decide its symbol. */
#define ALSO_AS(name) \
    SHARED __typeof__(name) name##_ __attribute__((alias(#name))), name##__ __attribute__((weak, alias(#name)));
ALSO_AS(parac_fortran_start4)
ALSO_AS(parac_fortran_start8)

SHARED void parac_fortran_barrier(void) {
    struct place place = take_place();
    WAITING(__parac_barrier_at_3(place.file, place.line));
}

int __parac_self_3(void), __parac_count_3(void);
SHARED int parac_fortran_self(void) { return __parac_self_3(); }
SHARED int parac_fortran_count(void) { return __parac_count_3(); }

static size_t elements_of(struct place place, const CFI_cdesc_t *array) {
    size_t count = 1;
    int kind = array->type & CFI_type_mask;
    if (kind < CFI_type_Integer || kind > CFI_type_Character || array->type < 0)
        fail(place, "a message holds numbers, logicals or characters, and no derived type");
    for (int side = 0; side < array->rank; side++) {
        count *= array->dim[side].extent > 0 ? array->dim[side].extent : 0;
    }
    return count;
}

static int is_contiguous(const CFI_cdesc_t *array) {
    CFI_index_t bytes = array->elem_len;
    for (int side = 0; side < array->rank; bytes *= array->dim[side++].extent)
        if (array->dim[side].extent > 1 && array->dim[side].sm != bytes) return 0;
    return 1;
}

enum direction { PACK, UNPACK };

/* The first elements of a section, in Fortran's order. */
static void copy(const CFI_cdesc_t *array, char *packed, size_t count, enum direction direction) {
    CFI_index_t subscripts[CFI_MAX_RANK] = {0};
    for (char *element = array->base_addr; count--; packed += array->elem_len) {
        memcpy(direction == PACK ? packed : element, direction == PACK ? element : packed, array->elem_len);
        for (int side = 0; side < array->rank; subscripts[side++] = 0) {
            element += array->dim[side].sm;
            if (++subscripts[side] < array->dim[side].extent) break;
            element -= subscripts[side] * array->dim[side].sm;
        }
    }
}

static char *buffer_for(struct place place, const CFI_cdesc_t *array, size_t bytes) {
    char *buffer = is_contiguous(array) || !bytes ? array->base_addr : malloc(bytes);
    if (bytes && !buffer) fail(place, "the array is not allocated, or there is no memory for a copy of it");
    return buffer;
}

static void send(long to, long id, const CFI_cdesc_t *array) {
    struct place place = take_place();
    size_t count = elements_of(place, array), bytes = count * array->elem_len;
    char *buffer = buffer_for(place, array, bytes);
    if (to != (int)to) fail(place, "there is no processor %ld", to);
    if (buffer != array->base_addr) copy(array, buffer, count, PACK);
    WAITING(__parac_send_at_3(place.file, place.line, to, id, buffer, bytes));
    if (buffer != array->base_addr) free(buffer);
}

/* Gives the number of elements. */
static size_t receive(long id, const CFI_cdesc_t *array, int may_be_short) {
    struct place place = take_place();
    size_t room = elements_of(place, array) * array->elem_len, bytes, each = array->elem_len ?: 1;
    char *buffer = buffer_for(place, array, room);
    WAITING(bytes = __parac_receive_at_3(place.file, place.line, id, buffer, room));
    if (bytes % each || (bytes < room && !may_be_short))
        fail(place, "the message with id %ld has %zu bytes, but its array has %zu elements of %zu bytes%s", id, bytes,
             room / each, each, may_be_short ? "" : "; pass `count` to take a shorter one");
    if (buffer != array->base_addr) copy(array, buffer, bytes / each, UNPACK), free(buffer);
    return bytes / each;
}

#define SEND(name, first, second) \
    SHARED void parac_fortran_send##name(first to, second id, const CFI_cdesc_t *array) { send(to, id, array); }
SEND(44, int, int)
SEND(48, int, long)
SEND(84, long, int)
SEND(88, long, long)

#define RECEIVE(name, integer) \
    SHARED void parac_fortran_receive##name(integer id, const CFI_cdesc_t *array, integer *count) { \
        size_t elements = receive(id, array, count != 0); \
        if (count) *count = elements; \
    }
RECEIVE(4, int)
RECEIVE(8, long)
