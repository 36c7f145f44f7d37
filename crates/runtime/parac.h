/* PARAC's functions, for C (from C89 on) and C++. None of them disturbs errno. */

#ifndef __PARAC_H
#define __PARAC_H

/* Lets the macros below take an argument that holds a comma, in any dialect. */
#pragma GCC system_header

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A gate. It is closed while its bytes are zero, and never closes again by itself. */
typedef struct __parac_sluice { void *__parac_state; } sluice;

void parac_open(sluice *) __asm__("__parac_open_3");
/* Waits until the sluice is open. */
void parac_pass(sluice *) __asm__("__parac_pass_3");

/* This process's processor. It is 0 outside `parallel`, and for the code that opened one. */
int parac_self(void) __asm__("__parac_self_3");
/* The n of the innermost `parallel`. Outside one, the number of threads, or of ranks. */
int parac_count(void) __asm__("__parac_count_3");
/* Waits for one arrival from each processor of the innermost `parallel`. */
void parac_barrier(void) __asm__("__parac_barrier_3");

/* Copies the data to a processor's mailbox, and does not wait. Messages with equal ids from one
   sender arrive in order. */
void parac_send(int __to, long __id, const void *__data, size_t __size) __asm__("__parac_send_3");
/* Waits for a message with this id, and returns its size. The earliest receiver wins. */
size_t parac_receive(long __id, void *__data, size_t __capacity) __asm__("__parac_receive_3");

/* Sets this processor's handler, or with null removes it. It runs at the processor's next wait or
   loop iteration in PARAC code. An interrupt is kept until there is a handler. */
void parac_on_interrupt(void (*__handler)(int)) __asm__("__parac_on_interrupt_3");
void parac_interrupt(int __to, int __code) __asm__("__parac_interrupt_3");

/* A direct call also passes its file and line, for error reports. One through a pointer does not. */
void __parac_pass_at_3(const char *, int, sluice *);
void __parac_barrier_at_3(const char *, int);
void __parac_send_at_3(const char *, int, int, long, const void *, size_t);
size_t __parac_receive_at_3(const char *, int, long, void *, size_t);
void __parac_interrupt_at_3(const char *, int, int, int);

#define parac_pass(...) __parac_pass_at_3(__FILE__, __LINE__, __VA_ARGS__)
#define parac_barrier() __parac_barrier_at_3(__FILE__, __LINE__)
#define parac_send(...) __parac_send_at_3(__FILE__, __LINE__, __VA_ARGS__)
#define parac_receive(...) __parac_receive_at_3(__FILE__, __LINE__, __VA_ARGS__)
#define parac_interrupt(...) __parac_interrupt_at_3(__FILE__, __LINE__, __VA_ARGS__)

/* Names a single-assignment cell. Copy it freely. */
typedef struct __parac_cell { unsigned long __parac_place, __parac_serial; } parac_cell;

parac_cell parac_cell_new(void) __asm__("__parac_cell_new_3");
/* Copies the data into the cell, and resumes its readers. A second bind is an error. */
void parac_bind(parac_cell, const void *__data, size_t __size) __asm__("__parac_bind_3");
/* Waits until the cell is bound, copies its data, and returns the size. */
size_t parac_read(parac_cell, void *__data, size_t __capacity) __asm__("__parac_read_3");
/* Every read of the cell must have returned. */
void parac_cell_free(parac_cell) __asm__("__parac_cell_free_3");

void __parac_bind_at_3(const char *, int, parac_cell, const void *, size_t);
size_t __parac_read_at_3(const char *, int, parac_cell, void *, size_t);
void __parac_cell_free_at_3(const char *, int, parac_cell);

#define parac_bind(...) __parac_bind_at_3(__FILE__, __LINE__, __VA_ARGS__)
#define parac_read(...) __parac_read_at_3(__FILE__, __LINE__, __VA_ARGS__)
#define parac_cell_free(...) __parac_cell_free_at_3(__FILE__, __LINE__, __VA_ARGS__)

/* Names an object, wherever it is. No object has the id 0, and no id is used twice. */
typedef unsigned long parac_oid;
/* An object runs one method at a time. Its state and the arguments are plain bytes. */
typedef void parac_method(parac_oid __self, void *__state, const void *__arguments);

/* Copies the state, or with null makes it zeros. The processing elements take new objects in turn. */
parac_oid parac_new(int __kind, const void *__state, size_t __size) __asm__("__parac_new_3");
parac_oid parac_new_on(int __element, int __kind, const void *__state, size_t __size) __asm__("__parac_new_on_3");
/* These four do not wait. What one sender asks of one object happens in order. */
void parac_call(parac_oid, parac_method *, const void *__arguments, size_t __size) __asm__("__parac_call_3");
void parac_each(int __kind, parac_method *, const void *__arguments, size_t __size) __asm__("__parac_each_3");
void parac_move(parac_oid, int __element) __asm__("__parac_move_3");
void parac_delete(parac_oid) __asm__("__parac_delete_3");
/* Waits until every call, and every call that it made, has run. The next three do that first. */
void parac_quiet(void) __asm__("__parac_quiet_3");
/* Moves objects to even out the load since the last time, and keeps together those that call each other. */
void parac_balance(void) __asm__("__parac_balance_3");
/* Store all objects in a file, and replace all with those of a file. A failure ends the run. */
void parac_save(const char *__path) __asm__("__parac_save_3");
void parac_load(const char *__path) __asm__("__parac_load_3");

parac_oid __parac_new_at_3(const char *, int, int, const void *, size_t);
parac_oid __parac_new_on_at_3(const char *, int, int, int, const void *, size_t);
void __parac_call_at_3(const char *, int, parac_oid, parac_method *, const void *, size_t);
void __parac_each_at_3(const char *, int, int, parac_method *, const void *, size_t);
void __parac_move_at_3(const char *, int, parac_oid, int);
void __parac_delete_at_3(const char *, int, parac_oid);
void __parac_quiet_at_3(const char *, int);
void __parac_balance_at_3(const char *, int);
void __parac_save_at_3(const char *, int, const char *);
void __parac_load_at_3(const char *, int, const char *);

#define parac_new(...) __parac_new_at_3(__FILE__, __LINE__, __VA_ARGS__)
#define parac_new_on(...) __parac_new_on_at_3(__FILE__, __LINE__, __VA_ARGS__)
#define parac_call(...) __parac_call_at_3(__FILE__, __LINE__, __VA_ARGS__)
#define parac_each(...) __parac_each_at_3(__FILE__, __LINE__, __VA_ARGS__)
#define parac_move(...) __parac_move_at_3(__FILE__, __LINE__, __VA_ARGS__)
#define parac_delete(...) __parac_delete_at_3(__FILE__, __LINE__, __VA_ARGS__)
#define parac_quiet() __parac_quiet_at_3(__FILE__, __LINE__)
#define parac_balance() __parac_balance_at_3(__FILE__, __LINE__)
#define parac_save(...) __parac_save_at_3(__FILE__, __LINE__, __VA_ARGS__)
#define parac_load(...) __parac_load_at_3(__FILE__, __LINE__, __VA_ARGS__)

#ifdef __cplusplus
}
#endif

#ifndef __cplusplus
/* parac_apart(parac_writes(y, 0, n), parac_reads(x, 0, n)) tells whether no written range overlaps
   another range. A range is a pointer, its first element and the one after its last. The forms
   for a table of pointers take a range of rows first. */
#define parac_apart(...) __g_spans_apart((const struct __g_span[]){ __VA_ARGS__, __g_span_of(0, 0, 0, 0, 0, 0, -1) })
#define parac_reads(a, from, to) __g_span_of(a, sizeof *(a), from, to, 0, 1, 0)
#define parac_writes(a, from, to) __g_span_of(a, sizeof *(a), from, to, 0, 1, 1)
#define parac_reads_rows(a, first, end, from, to) __g_span_of(a, sizeof **(a), from, to, first, end, 2)
#define parac_writes_rows(a, first, end, from, to) __g_span_of(a, sizeof **(a), from, to, first, end, 3)
#define __g_span_of(a, size, from, to, first, end, kind) \
    { (unsigned long)(a), (double)(size) * (double)(from), (double)(size) * (double)(to), first, end, kind }

/* Bit 0 of the kind says that it is written, and bit 1 that the base is a table. */
struct __g_span { unsigned long __g_base; double __g_from, __g_to; long __g_first, __g_end; int __g_kind; };

static __inline__ int __g_spans_apart(const struct __g_span *__g_list) {
    struct { double __g_from, __g_to; int __g_kind; } __g_few[32], *__g_all = __g_few, __g_one;
    const struct __g_span *__g_it;
    long __g_count = 0, __g_gap, __g_i, __g_j;
    double __g_any_end = -1e300, __g_written_end = -1e300;
    for (__g_it = __g_list; __g_it->__g_kind >= 0; __g_it++)
        if (__g_it->__g_end > __g_it->__g_first) __g_count += __g_it->__g_end - __g_it->__g_first;
    if (__g_count > 32 && !(__g_all = __builtin_malloc((unsigned long)__g_count * sizeof __g_one))) return 0;
    for (__g_count = 0, __g_it = __g_list; __g_it->__g_kind >= 0; __g_it++)
        for (__g_i = __g_it->__g_first; __g_i < __g_it->__g_end && __g_it->__g_from < __g_it->__g_to; __g_i++) {
            unsigned long __g_row = __g_it->__g_base;
            if (__g_it->__g_kind & 2) __builtin_memcpy(&__g_row, (void **)__g_row + __g_i, sizeof __g_row);
            __g_all[__g_count].__g_from = (double)__g_row + __g_it->__g_from;
            __g_all[__g_count].__g_to = (double)__g_row + __g_it->__g_to;
            __g_all[__g_count++].__g_kind = __g_it->__g_kind & 1;
        }
    /* Shell's sort. */
    for (__g_gap = __g_count / 3 + 1; __g_gap > 0; __g_gap = __g_gap == 1 ? 0 : __g_gap / 3 + 1)
        for (__g_i = __g_gap; __g_i < __g_count; __g_all[__g_j] = __g_one, __g_i++)
            for (__g_one = __g_all[__g_j = __g_i]; __g_j >= __g_gap && __g_all[__g_j - __g_gap].__g_from > __g_one.__g_from; __g_j -= __g_gap)
                __g_all[__g_j] = __g_all[__g_j - __g_gap];
    for (__g_i = 0; __g_i < __g_count; __g_i++) {
        __g_one = __g_all[__g_i];
        if (__g_one.__g_from < (__g_one.__g_kind ? __g_any_end : __g_written_end)) break;
        if (__g_one.__g_to > __g_any_end) __g_any_end = __g_one.__g_to;
        if (__g_one.__g_kind) __g_written_end = __g_one.__g_to;
    }
    if (__g_all != __g_few) __builtin_free(__g_all);
    return __g_i == __g_count;
}
#endif

#endif
