/* Drawdown around a well field in a heterogeneous confined aquifer.
 * Peaceman-Rachford alternating directions, fixed head on the boundary. */
#include <stdio.h>
#include <stdlib.h>
#include <math.h>

int n;
double *head, *half, *trans, *pump;
double *lower, *diag, *upper, *rhs;

#define IX(r,c) ((r)*n+(c))

double face(int a, int b)
{
    return 2.0*trans[a]*trans[b]/(trans[a]+trans[b]);
}

/* solves for unknowns 1..m, answer is left in d */
void thomas(int m, double *a, double *b, double *c, double *d)
{
    int k;
    for (k=2; k<=m; k++) {
        double w = a[k]/b[k-1];
        b[k] -= w*c[k-1];
        d[k] -= w*d[k-1];
    }
    d[m] /= b[m];
    for (k=m-1; k>=1; k--) d[k] = (d[k]-c[k]*d[k+1])/b[k];
}

/* implicit along stride 'along', explicit along stride 'across' */
void halfstep(double *from, double *to, int along, int across, double rho)
{
    int line, k;
    for (line=1; line<n-1; line++) {
        for (k=1; k<n-1; k++) {
            int p = line*across + k*along;
            lower[k] = -face(p,p-along);
            upper[k] = -face(p,p+along);
            diag[k] = rho - lower[k] - upper[k];
            rhs[k] = rho*from[p] + pump[p]
                   + face(p,p-across)*(from[p-across]-from[p])
                   + face(p,p+across)*(from[p+across]-from[p]);
        }
        thomas(n-2, lower, diag, upper, rhs);
        for (k=1; k<n-1; k++) to[line*across + k*along] = rhs[k];
    }
}

double *vec(int len)
{
    double *v = (double *)calloc(len, sizeof(double));
    if (v==NULL) { fprintf(stderr,"out of memory\n"); exit(1); }
    return v;
}

int main(int argc, char **argv)
{
    int r, c, t;
    double smax=0, sum=0;

    n = argc>1 ? atoi(argv[1]) : 420;
    if (n<10) n=10;
    head=vec(n*n); half=vec(n*n); trans=vec(n*n); pump=vec(n*n);
    lower=vec(n); diag=vec(n); upper=vec(n); rhs=vec(n);

    for (r=0; r<n; r++)
        for (c=0; c<n; c++)
            trans[IX(r,c)] = 200.0*exp(sin(0.05*r+cos(0.03*c))*cos(0.07*c));
    for (t=1; t<=5; t++) pump[IX(t*n/6, (1+t*3%5)*n/6)] = 400.0+150.0*t;

    for (t=0; t<100; t++) {
        halfstep(head, half, 1, n, 40.0);
        halfstep(half, head, n, 1, 40.0);
    }
    for (r=0; r<n; r++)
        for (c=0; c<n; c++) {
            if (head[IX(r,c)]>smax) smax=head[IX(r,c)];
            sum += head[IX(r,c)]*(r+2*c);
        }
    printf("max drawdown %.4f m\nchecksum %a\n", smax, sum);
    return 0;
}
