/* The cost model guesses that the inner loop is short. */
int printf(const char *, ...);
double level[24];
void decay(void) {
    for (int i = 0; i < 24; i++) {
        double x = i + 1;
        while (x > 1e-3) x *= 0.99999;
        level[i] = x;
    }
}
int main(void) { decay(); printf("%a\n", level[3]); }
