#include <errno.h>

/* A statement of a schedule in which some may end the program. Step 0 is the code before them. */
struct schedule_step { sluice checked, ended; int number, last_check, error; };
static __thread struct schedule_step *own_step;

/* As the steps up to this one left it. */
static __inline__ int errno_after(struct schedule_step *step) {
    while (step->number && !step->error) step--;
    return step->error;
}

static __inline__ void step_begins(struct schedule_step *step, int number, int last_check) {
    own_step = step;
    step->number = number;
    step->last_check = last_check;
    errno = 0;
}

/* Past its last check, a step lets later ones start. */
static __inline__ void step_passes_check(int check) {
    if (own_step && own_step->last_check == check) parac_open(&own_step->checked);
}

/* Before output or a failure, so that they come as in the serial program. */
static __inline__ void step_awaits_earlier(void) {
    struct schedule_step *step = own_step, *earlier;
    if (!step) return;
    for (earlier = step - step->number + 1; earlier < step; earlier++) parac_pass(&earlier->ended);
    own_step = step;
    if (!errno) errno = errno_after(step - 1);
}

static __inline__ void step_ends(struct schedule_step *step) {
    own_step = 0;
    step->error = errno;
    parac_open(&step->checked);
    parac_open(&step->ended);
}
