// small: 4
/* Restricted Hartree-Fock for a dimerised hydrogen chain, STO-3G basis. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <math.h>

#define NMAX 48
#define INDEX(i,j) ((i)>(j) ? (i)*((i)+1)/2+(j) : (j)*((j)+1)/2+(i))
typedef double mat[NMAX][NMAX];

const double expo[3] = {3.42525091, 0.62391373, 0.16885540};
double coef[3] = {0.15432897, 0.53532814, 0.44463454};
int nao;
double Z[NMAX], *tei;
mat S, Hc, X, F, Fp, C, Cp, P, T;

double boys(double t) { return t < 1e-8 ? 1 - t/3 : 0.5*sqrt(M_PI/t)*erf(sqrt(t)); }

void one_electron(void)
{
  int i, j, a, b, c;
  for(i=0; i < nao; i++)
    for(j=0; j < nao; j++)
      for(a=0; a < 3; a++)
        for(b=0; b < 3; b++) {
          double p = expo[a]+expo[b], mu = expo[a]*expo[b]/p, r2 = pow(Z[i]-Z[j], 2);
          double zp = (expo[a]*Z[i]+expo[b]*Z[j])/p, k = coef[a]*coef[b]*exp(-mu*r2);
          S[i][j] += k*pow(M_PI/p, 1.5);
          Hc[i][j] += k*pow(M_PI/p, 1.5)*mu*(3-2*mu*r2);
          for(c=0; c < nao; c++) Hc[i][j] -= 2*M_PI/p*k*boys(p*(zp-Z[c])*(zp-Z[c]));
        }
}

double eri(int i, int j, int k, int l)
{
  double val = 0, rij = pow(Z[i]-Z[j], 2), rkl = pow(Z[k]-Z[l], 2);
  for(int a=0; a < 3; a++)
    for(int b=0; b < 3; b++) {
      double p = expo[a]+expo[b], zp = (expo[a]*Z[i]+expo[b]*Z[j])/p;
      double kab = coef[a]*coef[b]*exp(-expo[a]*expo[b]/p*rij);
      if(kab < 1e-15) continue;
      for(int c=0; c < 3; c++)
        for(int d=0; d < 3; d++) {
          double q = expo[c]+expo[d], zq = (expo[c]*Z[k]+expo[d]*Z[l])/q;
          double kcd = coef[c]*coef[d]*exp(-expo[c]*expo[d]/q*rkl);
          val += kab*kcd/(p*q*sqrt(p+q))*boys(p*q/(p+q)*(zp-zq)*(zp-zq));
        }
    }
  return 2*pow(M_PI, 2.5)*val;
}

void mmult(mat A, mat B, mat R)
{
  for(int i=0; i < nao; i++)
    for(int j=0; j < nao; j++) {
      R[i][j] = 0;
      for(int k=0; k < nao; k++) R[i][j] += A[i][k]*B[k][j];
    }
}

void rot(double *x, double *y, double c, double s)
{
  double t = *x;
  *x = c*t - s * *y;
  *y = s*t + c * *y;
}

/* cyclic Jacobi; destroys A, eigenvalues ascending, vectors in columns of V */
void diag(mat A, double *e, mat V)
{
  int i, j, k, nrot;
  for(i=0; i < nao; i++) for(j=0; j < nao; j++) V[i][j] = (i == j);
  do {
    nrot = 0;
    for(i=0; i < nao; i++)
      for(j=i+1; j < nao; j++) {
        if(fabs(A[i][j]) < 1e-12) continue;
        double d = A[j][j]-A[i][i], th = d == 0 ? M_PI/4 : 0.5*atan(2*A[i][j]/d);
        double c = cos(th), s = sin(th);
        for(k=0; k < nao; k++) { rot(&A[k][i], &A[k][j], c, s); rot(&V[k][i], &V[k][j], c, s); }
        for(k=0; k < nao; k++) rot(&A[i][k], &A[j][k], c, s);
        nrot++;
      }
  } while(nrot);
  for(i=0; i < nao; i++) e[i] = A[i][i];
  for(i=0; i < nao; i++)
    for(j=i+1; j < nao; j++)
      if(e[j] < e[i]) {
        double t = e[i]; e[i] = e[j]; e[j] = t;
        for(k=0; k < nao; k++) { t = V[k][i]; V[k][i] = V[k][j]; V[k][j] = t; }
      }
}

int main(int argc, char *argv[])
{
  int i, j, k, l, iter, npair;
  double eps[NMAX], enuc = 0, E = 0, Eold, chk = 0;

  nao = argc > 1 ? atoi(argv[1]) : 48;
  if(nao < 2 || nao > NMAX || nao % 2) { printf("need an even number of atoms, 2..%d\n", NMAX); return 1; }
  for(i=0; i < 3; i++) coef[i] *= pow(2*expo[i]/M_PI, 0.75);
  for(i=0; i < nao; i++) Z[i] = 3.8*(i/2) + 1.4*(i%2);
  for(i=0; i < nao; i++) for(j=0; j < i; j++) enuc += 1/(Z[i]-Z[j]);
  one_electron();

  npair = nao*(nao+1)/2;
  tei = calloc(npair*(npair+1)/2, sizeof(double));
  for(i=0; i < nao; i++)
    for(j=0; j <= i; j++)
      for(k=0; k <= i; k++)
        for(l=0; l <= (k == i ? j : k); l++) {
          int ij = INDEX(i,j), kl = INDEX(k,l);
          tei[INDEX(ij,kl)] = eri(i, j, k, l);
        }

  diag(S, eps, C);
  for(i=0; i < nao; i++)
    for(j=0; j < nao; j++)
      for(k=0; k < nao; k++) X[i][j] += C[i][k]*C[j][k]/sqrt(eps[k]);
  for(i=0; i < nao; i++) P[i][i] = 0.5;

  for(iter=1; iter <= 100; iter++) {
    memcpy(F, Hc, sizeof(mat));
    Eold = E;
    E = enuc;
    for(i=0; i < nao; i++)
      for(j=0; j < nao; j++) {
        for(k=0; k < nao; k++)
          for(l=0; l < nao; l++) {
            int ij = INDEX(i,j), kl = INDEX(k,l), ik = INDEX(i,k), jl = INDEX(j,l);
            F[i][j] += P[k][l]*(2*tei[INDEX(ij,kl)] - tei[INDEX(ik,jl)]);
          }
        E += P[i][j]*(Hc[i][j]+F[i][j]);
      }
    mmult(X, F, T); mmult(T, X, Fp);
    diag(Fp, eps, Cp);
    mmult(X, Cp, C);
    for(i=0; i < nao; i++)
      for(j=0; j < nao; j++)
        for(P[i][j]=0, k=0; k < nao/2; k++) P[i][j] += C[i][k]*C[j][k];
    if(fabs(E-Eold) < 1e-9) break;
  }
  for(i=0; i < nao; i++) for(j=0; j < nao; j++) chk += fabs(P[i][j]);
  printf("H%d: E(SCF) = %.8f after %d iterations, gap %.5f\n", nao, E, iter, eps[nao/2]-eps[nao/2-1]);
  printf("checksum %a %a\n", chk, E);
  free(tei);
  return 0;
}
