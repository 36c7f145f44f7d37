/* A recursion's share is 0 outside it, and above 1 while a call may still make tasks. */
#define WITH_SHARE(share, value, statement) \
    do { int outer_share = share; share = value; statement; share = outer_share; } while (0)

int omp_get_max_threads(void);
double omp_get_wtime(void);

/* After a call that was too short to pay for a team, twice as many as last time get none. */
static __thread struct { int left, span; double start; } team_patience;

static __inline__ int team_may_pay(void) {
    if (team_patience.left > 0) return team_patience.left--, 0;
    team_patience.start = omp_get_wtime();
    return 1;
}

static __inline__ void team_has_ended(void) {
    if (omp_get_wtime() - team_patience.start > 1e-3) team_patience.span = 0;
    else if (team_patience.span < 2048) team_patience.span += team_patience.span + 1;
    team_patience.left = team_patience.span;
}
