/* parac's runtime. This is C89 with GNU attributes, and needs no preprocessing. Each function's
   and object's name ends in the version of this interface. None of them disturbs errno. */

/* A region runs between an enter that returns 1 and a leave, which returns `passed`. Enter returns
   0 if floating-point traps are unmasked. Reserved bytes last until leave; null means none. */
struct __parac_region { void *reserved; };
int __parac_enter_3(struct __parac_region *);
int __parac_leave_3(struct __parac_region *, int __parac_passed);
char *__parac_reserve_3(struct __parac_region *, long __parac_bytes);

/* The workers stay awake between the jobs of a time loop. Depart takes what stay returned. */
int __parac_stay_3(void);
void __parac_depart_3(const int *);

void __parac_tasks_3(long __parac_count, long __parac_threads,
                     void (*)(void *, long __parac_worker, long __parac_index), void *);
void __parac_wavefront_3(long __parac_rows, long __parac_columns, long __parac_threads,
                         void (*)(void *, long __parac_worker, long __parac_row, long __parac_column),
                         void *);
/* The same, but a cell whose column has its bit set does not wait for the one above. */
void __parac_turns_3(unsigned long __parac_free, long __parac_rows, long __parac_columns,
                     long __parac_threads, void (*)(void *, long, long, long), void *);

/* Runs each task after those in its set of bits, the earlier in the list the sooner. It leaves
   errno as the tasks would in the order of their numbers. A task also waits until those that it
   trusts are past their checks. `last_check` is 0 for a task that cannot fail. */
struct __parac_turn { unsigned long task, waits, is_on_caller, trusts, last_check; };
void __parac_statements_3(const struct __parac_turn *, long __parac_count, long __parac_threads,
                          void (*)(void *, long __parac_worker, long __parac_task), void *);
/* For a task's callees: it is past its checks if this is its `last_check`; it is about to fail, and
   must wait until all earlier tasks have ended. Outside a task, neither does anything. */
void __parac_checked_3(unsigned long __parac_last_check);
void __parac_failing_3(void);

/* Notes work that threads could share. Nonzero once there has been enough to start them for,
   unless they are busy. */
int __parac_pays_3(long __parac_cycles);

/* A box is the low and the high end of its rows, of its columns and of its depth. */
void __parac_split_3(const long *__parac_box, long __parac_least_rows, long __parac_least_columns,
                     int (*__parac_regular)(void *, const long *),
                     void (*__parac_on_regular)(void *, const long *),
                     void (*__parac_on_rest)(void *, const long *), void *);

/* Whether no written span overlaps another span. It reorders them. */
struct __parac_span { char *start; char *end; long written; };
int __parac_disjoint_3(struct __parac_span *, long __parac_count);

/* Whether the bytes from the first address up to the second can be read. It reads none. */
int __parac_readable_3(const char *, const char *);

/* A hint that most of these bytes are about to be written. */
void __parac_will_fill_3(char *, char *);

/* Between keep and settle, calls that set errno report it with their place in the serial order.
   Settle leaves errno as the last of them set it, or else as keep found it. Undo, in its
   place, leaves errno as keep found it. */
struct __parac_errno_record { long opaque[36]; };
void __parac_errno_keep_3(struct __parac_errno_record *);
void __parac_errno_report_3(struct __parac_errno_record *, const long *__parac_stamp,
                            long __parac_length) __attribute__((__cold__));
void __parac_errno_settle_3(struct __parac_errno_record *);
void __parac_errno_undo_3(struct __parac_errno_record *);

/* A fact is 0 in the table until it has been found. */
enum { __parac_threads, __parac_vector_bytes, __parac_level1, __parac_level2, __parac_level3 };
extern long __parac_facts_3[5];
long __parac_find_fact_3(long __parac_which) __attribute__((__cold__));
