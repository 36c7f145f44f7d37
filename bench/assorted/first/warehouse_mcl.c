// Monte Carlo localisation of a lidar robot on an occupancy grid.
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define kMapSize 200
#define kBeams 24
#define kMaxRange 60.0f

typedef struct { float x, y, theta; } Pose;
typedef struct { Pose pose; double weight; } Particle;

static bool g_occupied[kMapSize][kMapSize];
static unsigned g_seed = 4242;

static float Jitter(float scale) {
  g_seed = g_seed * 22695477u + 1u;
  return scale * ((g_seed >> 8) / 8388608.0f - 1.0f);
}

static float CastRay(Pose from, int beam) {
  const float angle = from.theta + beam * 6.2831853f / kBeams;
  const float dx = cosf(angle), dy = sinf(angle);
  float range = 0.0f;
  while (range < kMaxRange) {
    int cx = (int)(from.x + range * dx), cy = (int)(from.y + range * dy);
    if (cx < 0 || cy < 0 || cx >= kMapSize || cy >= kMapSize || g_occupied[cy][cx]) break;
    range += 0.7f;
  }
  return range;
}

static void Drive(Pose* p, float forward, float turn) {
  p->theta += turn;
  p->x += forward * cosf(p->theta);
  p->y += forward * sinf(p->theta);
}

static void Resample(const Particle* in, Particle* out, int n, double total) {
  double target = total / n * (0.5 + Jitter(0.5f)), cumulative = in[0].weight;
  for (int i = 0, j = 0; i < n; i++, target += total / n) {
    while (cumulative < target && j < n - 1) cumulative += in[++j].weight;
    out[i] = in[j];
  }
}

int main(int argc, char** argv) {
  const int n = argc > 1 ? atoi(argv[1]) : 3000;
  if (n < 1) return 1;
  Particle* cloud = malloc(n * sizeof(Particle));
  Particle* spare = malloc(n * sizeof(Particle));
  if (!cloud || !spare) return 1;

  for (int y = 0; y < kMapSize; y++)
    for (int x = 0; x < kMapSize; x++)
      g_occupied[y][x] = x % 28 < 5 && y % 37 < 22 && fabs(hypot(x - 100, y - 100) - 50) > 8;

  Pose robot = {100.0f, 50.0f, 0.0f};
  for (int i = 0; i < n; i++) {
    cloud[i].pose = robot;
    cloud[i].pose.x += Jitter(8.0f);
    cloud[i].pose.y += Jitter(8.0f);
    cloud[i].pose.theta += Jitter(0.2f);
  }

  double checksum = 0.0;
  for (int tick = 1; tick <= 80; tick++) {
    float scan[kBeams];
    Drive(&robot, 2.0f, 0.04f);
    for (int b = 0; b < kBeams; b++) scan[b] = CastRay(robot, b) + Jitter(1.0f);
    for (int i = 0; i < n; i++) {
      float slip = Jitter(0.5f);
      Drive(&cloud[i].pose, 2.0f + slip, 0.04f + Jitter(0.03f));
    }
    double total = 0.0, mean_x = 0.0, mean_y = 0.0;
    for (int i = 0; i < n; i++) {
      double log_likelihood = 0.0;
      for (int b = 0; b < kBeams; b++) {
        float miss = CastRay(cloud[i].pose, b) - scan[b];
        log_likelihood -= fminf(miss * miss / 18.0f, 2.0f);
      }
      cloud[i].weight = exp(log_likelihood);
      total += cloud[i].weight;
      mean_x += cloud[i].weight * cloud[i].pose.x;
      mean_y += cloud[i].weight * cloud[i].pose.y;
    }
    checksum += (mean_x + 2.0 * mean_y) / total;
    if (tick % 20 == 0)
      printf("tick %d error %.3f\n", tick, hypot(mean_x / total - robot.x, mean_y / total - robot.y));
    Resample(cloud, spare, n, total);
    Particle* swap = cloud;
    cloud = spare;
    spare = swap;
  }
  for (int i = 0; i < n; i++) checksum += cloud[i].pose.x + cloud[i].pose.y * cloud[i].pose.theta;
  printf("checksum %a\n", checksum);
  free(cloud);
  free(spare);
  return 0;
}
