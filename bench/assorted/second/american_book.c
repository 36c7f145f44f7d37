// small: 2
/* Revalue a book of American options on a CRR binomial tree,
 * with bump-and-reprice Greeks and a spot-shock ladder. */
#include <stdio.h>
#include <stdlib.h>
#include <math.h>

#define STEPS 200
#define MAX(a,b) ((a) > (b) ? (a) : (b))

typedef enum { CALL, PUT } OptionType;

typedef struct {
    OptionType type;
    double strike, expiry, vol, quantity;
    double price, delta, gamma, vega;
} Position;

typedef struct { double spot, rate, dividend; } Market;

static double Payoff(OptionType type, double s, double k)
{
    switch (type) {
    case CALL: return MAX(s - k, 0.0);
    case PUT:  return MAX(k - s, 0.0);
    }
    return 0.0;
}

static double PriceAmerican(const Position *pos, Market mkt, double volShift)
{
    double dt = pos->expiry / STEPS;
    double u = exp((pos->vol + volShift) * sqrt(dt)), d = 1.0 / u;
    double p = (exp((mkt.rate - mkt.dividend) * dt) - d) / (u - d);
    double disc = exp(-mkt.rate * dt);
    double value[STEPS + 1], spot[STEPS + 1];

    if (p <= 0.0 || p >= 1.0) {
        fprintf(stderr, "tree admits arbitrage (p = %g)\n", p);
        exit(EXIT_FAILURE);
    }
    for (int j = 0; j <= STEPS; j++) {
        spot[j] = mkt.spot * pow(u, 2 * j - STEPS);
        value[j] = Payoff(pos->type, spot[j], pos->strike);
    }
    for (int i = STEPS - 1; i >= 0; i--) {
        for (int j = 0; j <= i; j++) {
            spot[j] *= u;
            double hold = disc * (p * value[j + 1] + (1.0 - p) * value[j]);
            double exercise = Payoff(pos->type, spot[j], pos->strike);
            value[j] = MAX(hold, exercise);
        }
    }
    return value[0];
}

static void ComputeGreeks(Position *pos, Market mkt)
{
    Market up = mkt, down = mkt;
    double h = 0.02 * mkt.spot;
    up.spot += h;
    down.spot -= h;
    double pu = PriceAmerican(pos, up, 0.0), pd = PriceAmerican(pos, down, 0.0);
    pos->price = PriceAmerican(pos, mkt, 0.0);
    pos->delta = (pu - pd) / (2.0 * h);
    pos->gamma = (pu - 2.0 * pos->price + pd) / (h * h);
    pos->vega = PriceAmerican(pos, mkt, 0.01) - pos->price;
}

int main(int argc, char *argv[])
{
    static const double shocks[] = { -0.20, -0.10, 0.10, 0.20 };
    int count = (argc > 1) ? atoi(argv[1]) : 2300;
    Market mkt = { 100.0, 0.04, 0.015 };
    Position *book = count > 0 ? calloc(count, sizeof(Position)) : NULL;
    if (book == NULL) {
        fprintf(stderr, "cannot create book\n");
        return EXIT_FAILURE;
    }

    for (int i = 0; i < count; i++) {
        Position *p = &book[i];
        p->type = (i % 3 == 0) ? CALL : PUT;
        p->strike = 70.0 + 2.5 * (i * 7 % 25);
        p->expiry = (1 + i % 24) / 12.0;
        double m = log(p->strike / mkt.spot);
        p->vol = 0.22 - 0.1 * m + 0.4 * m * m;
        p->quantity = 10.0 * (i * 13 % 21 - 9);
    }

    double pv = 0, delta = 0, vega = 0, checksum = 0;
    for (int i = 0; i < count; i++) {
        ComputeGreeks(&book[i], mkt);
        pv += book[i].quantity * book[i].price;
        delta += book[i].quantity * book[i].delta;
        vega += book[i].quantity * book[i].vega;
    }
    printf("PV %.2f  delta %.2f  vega %.2f\n", pv, delta, vega);

    for (size_t s = 0; s < sizeof shocks / sizeof shocks[0]; s++) {
        Market shocked = mkt;
        double pnl = 0;
        shocked.spot *= 1.0 + shocks[s];
        for (int i = 0; i < count; i++)
            pnl += book[i].quantity * (PriceAmerican(&book[i], shocked, 0.0) - book[i].price);
        printf("spot %+3.0f%%: P&L %12.2f\n", 100 * shocks[s], pnl);
    }
    for (int i = 0; i < count; i++)
        checksum += book[i].price + book[i].delta + book[i].gamma + book[i].vega;
    printf("checksum %a\n", checksum);
    free(book);
    return EXIT_SUCCESS;
}
