/* Times the loops of one file that stay with gfortran. The profiler samples these sites. */
static struct { volatile long running; unsigned long entries, trips, samples; } unlifted[UNLIFTED_SITES + 1];
void list_unlifted(int, void *, int) __asm__("__parac_profile_table");

__attribute__((constructor)) static void start_unlifted(void) { list_unlifted(UNLIFTED_FILE, unlifted, UNLIFTED_SITES); }

void UNLIFTED_PROBE(int site, int event) {
    unlifted[site].running += event;
    unlifted[site].entries += event == 1;
    unlifted[site].trips += event == 0;
}
