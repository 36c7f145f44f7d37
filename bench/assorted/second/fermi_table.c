// small: 4
/* Table of generalised Fermi-Dirac integrals F_k(eta,theta), k = 1/2, 3/2, 5/2,
   for a stellar equation of state.  Romberg integration, unit-offset arrays. */
#include <stdio.h>
#include <stdlib.h>
#include <math.h>

#define EPS 1.0e-10
#define JMAX 20
#define KORD 5

static double gk,geta,gtheta;	/* communicate with the integrand */
static long ncall=0;

void fatal(const char *msg)
{
	fprintf(stderr,"run-time error: %s\n",msg);
	exit(1);
}

double **dmatrix(int nr, int nc)
{
	int i;
	double **m=(double **)malloc((nr+1)*sizeof(double *));
	if (!m) fatal("allocation failure 1 in dmatrix");
	m[1]=(double *)calloc((size_t)nr*nc+1,sizeof(double));
	if (!m[1]) fatal("allocation failure 2 in dmatrix");
	for (i=2;i<=nr;i++) m[i]=m[i-1]+nc;
	return m;
}

void free_dmatrix(double **m)
{
	free(m[1]);
	free(m);
}

/* x = t*t removes the square root singularity at the origin */
double integrand(double t)
{
	double x=t*t;
	ncall++;
	return 2.0*pow(t,2.0*gk+1.0)*sqrt(1.0+0.5*gtheta*x)/(exp(x-geta)+1.0);
}

double romberg(double (*func)(double), double a, double b)
{
	double r[JMAX+1][KORD+1],h=b-a,sum,fac;
	int i,j,m,np=1;

	r[1][1]=(*func)(a);
	r[1][1]=0.5*h*(r[1][1]+(*func)(b));
	for (j=2;j<=JMAX;j++) {
		for (sum=0.0,i=1;i<=np;i++) sum += (*func)(a+(i-0.5)*h);
		r[j][1]=0.5*(r[j-1][1]+h*sum);
		for (fac=4.0,m=2;m<=j && m<=KORD;m++,fac*=4.0)
			r[j][m]=r[j][m-1]+(r[j][m-1]-r[j-1][m-1])/(fac-1.0);
		if (j > KORD && fabs(r[j][KORD]-r[j-1][KORD]) <= EPS*fabs(r[j][KORD]))
			return r[j][KORD];
		h *= 0.5;
		np *= 2;
	}
	fatal("too many steps in romberg");
	return 0.0;
}

double fermi(double k, double eta, double theta)
{
	double edge=(eta > 1.0 ? eta : 1.0),s;

	gk=k; geta=eta; gtheta=theta;
	s=romberg(integrand,0.0,sqrt(edge));
	return s+romberg(integrand,sqrt(edge),sqrt(edge+50.0));
}

int main(int argc, char *argv[])
{
	int i,j,n=80;
	double eta,theta,f1,f3,f5,s1=0.0,s2=0.0,**dens,**pres;

	if (argc > 1) n=atoi(argv[1]);
	if (n < 2) fatal("table needs two points per axis");
	dens=dmatrix(n,n);
	pres=dmatrix(n,n);
	for (i=1;i<=n;i++) {
		eta = -10.0+50.0*(i-1)/(n-1);
		for (j=1;j<=n;j++) {
			theta=pow(10.0,-3.0+3.0*(j-1)/(n-1));
			f1=fermi(0.5,eta,theta);
			f3=fermi(1.5,eta,theta);
			f5=fermi(2.5,eta,theta);
			dens[i][j]=pow(theta,1.5)*(f1+theta*f3);
			pres[i][j]=2.0/3.0*pow(theta,2.5)*(f3+0.5*theta*f5);
		}
	}
	for (i=1;i<=n;i++)
		for (j=1;j<=n;j++) {
			s1 += log(dens[i][j]);
			s2 += log(pres[i][j]);
		}
	printf("F_1/2(0,0) = %.10f\n",fermi(0.5,0.0,0.0));
	printf("P/nkT in the classical corner = %.6f\n",pres[1][1]/dens[1][1]/1.0e-3);
	printf("%ld function evaluations\nchecksum %a %a\n",ncall,s1,s2);
	free_dmatrix(pres);
	free_dmatrix(dens);
	return 0;
}
