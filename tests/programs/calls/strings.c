// String literals are read-only arrays, whatever bytes they hold.
// flags: -std=c99
// stats: guards_passed >= 3, guards_failed == 0
#include <assert.h>
#include <stdio.h>

enum { N = 5000 };
static char bases[N], odd[N];
static const char *names[N];

static char base(int k)
{
    assert(k >= 0);
    return "ACGT"[k & 3];
}

int main(void)
{
    for (int i = 0; i < N; i++) // expect forced: parallel
        bases[i] = base(i * 7 / 3);
    for (int i = 0; i < N; i++) // expect forced: parallel
        odd[i] = "\0" "1\377\"\\?" "?/*/é\x01" "a\n"[i % 16] + "xyz"[1];
    for (int i = 0; i < N; i++) // expect forced: parallel
        names[i] = i % 3 ? "some" : __func__;
    for (int i = 0; i < 40; i++) { // expect: serial
        char whole[4] = {"abc"};
        odd[i] += whole[i % 4];
    }
    for (int i = 0; i < N; i += 97) // expect: serial, "printf"
        printf("%c %d %s\n", bases[i], odd[i], names[i]);
    return 0;
}
