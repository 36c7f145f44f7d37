/* Single-assignment cells, for C (from C89 on) and C++. None of these functions disturbs errno. */

#ifndef __PARAC_CELLS_H
#define __PARAC_CELLS_H

#pragma GCC system_header

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Names a cell. Copy it freely. */
typedef struct __parac_cell { unsigned long __parac_place, __parac_serial; } parac_cell;

parac_cell parac_cell_new(void) __asm__("__parac_cell_new_1");
/* Copies the data into the cell, and resumes its readers. A second bind is an error. */
void parac_bind(parac_cell, const void *__data, size_t __size) __asm__("__parac_bind_1");
/* Waits until the cell is bound, copies its data, and returns the size. */
size_t parac_read(parac_cell, void *__data, size_t __capacity) __asm__("__parac_read_1");
/* Every read of the cell must have returned. */
void parac_cell_free(parac_cell) __asm__("__parac_cell_free_1");

void __parac_bind_at_1(const char *, int, parac_cell, const void *, size_t);
size_t __parac_read_at_1(const char *, int, parac_cell, void *, size_t);
void __parac_cell_free_at_1(const char *, int, parac_cell);

#define parac_bind(...) __parac_bind_at_1(__FILE__, __LINE__, __VA_ARGS__)
#define parac_read(...) __parac_read_at_1(__FILE__, __LINE__, __VA_ARGS__)
#define parac_cell_free(...) __parac_cell_free_at_1(__FILE__, __LINE__, __VA_ARGS__)

#ifdef __cplusplus
}
#endif

#endif
