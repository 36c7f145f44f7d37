struct point { double x, y; };

extern double gain;
void calibrate(int seed);
struct point mirror(struct point at);
double potential(struct point at);
long paths(int steps, struct point weights);
void gather(int n, double *to, const double *from, const int *index);
