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

void parac_open(sluice *) __asm__("__parac_open_1");
/* Waits until the sluice is open. */
void parac_pass(sluice *) __asm__("__parac_pass_1");

/* This process's processor. It is 0 outside `parallel`, and for the code that opened one. */
int parac_self(void) __asm__("__parac_self_1");
/* The n of the innermost `parallel`. Outside one, the number of threads. */
int parac_count(void) __asm__("__parac_count_1");
/* Waits for one arrival from each processor of the innermost `parallel`. */
void parac_barrier(void) __asm__("__parac_barrier_1");

/* Copies the data to a processor's mailbox, and does not wait. Messages with equal ids from one
   sender arrive in order. */
void parac_send(int __to, long __id, const void *__data, size_t __size) __asm__("__parac_send_1");
/* Waits for a message with this id, and returns its size. The earliest receiver wins. */
size_t parac_receive(long __id, void *__data, size_t __capacity) __asm__("__parac_receive_1");

/* Sets this processor's handler, or with null removes it. It runs at the processor's next wait or
   loop iteration in PARAC code. An interrupt is kept until there is a handler. */
void parac_on_interrupt(void (*__handler)(int)) __asm__("__parac_on_interrupt_1");
void parac_interrupt(int __to, int __code) __asm__("__parac_interrupt_1");

/* A direct call also passes its file and line, for error reports. One through a pointer does not. */
void __parac_pass_at_1(const char *, int, sluice *);
void __parac_barrier_at_1(const char *, int);
void __parac_send_at_1(const char *, int, int, long, const void *, size_t);
size_t __parac_receive_at_1(const char *, int, long, void *, size_t);
void __parac_interrupt_at_1(const char *, int, int, int);

#define parac_pass(...) __parac_pass_at_1(__FILE__, __LINE__, __VA_ARGS__)
#define parac_barrier() __parac_barrier_at_1(__FILE__, __LINE__)
#define parac_send(...) __parac_send_at_1(__FILE__, __LINE__, __VA_ARGS__)
#define parac_receive(...) __parac_receive_at_1(__FILE__, __LINE__, __VA_ARGS__)
#define parac_interrupt(...) __parac_interrupt_at_1(__FILE__, __LINE__, __VA_ARGS__)

#ifdef __cplusplus
}
#endif

#endif
