/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Maps points of a warp's output to its input. */
#include "accel/cpu/simd-math.h"

#include <string.h>

#include "accel/design/cpu-warp.h"

typedef struct {
  Vec x, y, z;
} Ray;

INLINE Ray
apply_homography (const float m[9], Vec x, Vec y)
{
  return (
      Ray){ m[0] * x + m[1] * y + m[2], m[3] * x + m[4] * y + m[5], m[6] * x + m[7] * y + m[8] };
}

INLINE Vec
mask_with_nan (VecInt valid, Vec value)
{
  return vec_select (valid, value, vec_splat (NAN));
}

INLINE Ray
project_pinhole (const AccelWarp *warp, Ray ray)
{
  const float *k = warp->coefficients;
  Vec scale = mask_with_nan (ray.z > 0, 1 / ray.z), x = ray.x * scale, y = ray.y * scale;
  Vec r2 = x * x + y * y;
  Vec radial = mask_with_nan (r2 <= warp->limit * warp->limit,
      vec_polynomial (r2, (float[]){ 1, k[0], k[1], k[4] }, 4) /
          vec_polynomial (r2, (float[]){ 1, k[5], k[6], k[7] }, 4));

  ray.x = x * radial + 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x) + r2 * (k[8] + k[9] * r2);
  ray.y = y * radial + 2 * k[3] * x * y + k[2] * (r2 + 2 * y * y) + r2 * (k[10] + k[11] * r2);
  return ray;
}

INLINE Ray
project_fisheye (const AccelWarp *warp, Ray ray)
{
  const float *k = warp->coefficients;
  Vec radius = vec_max (vec_sqrt (ray.x * ray.x + ray.y * ray.y), vec_splat (1e-12F));
  Vec angle = vec_atan2 (radius, ray.z);
  Vec scale = mask_with_nan (angle <= warp->limit,
      angle * vec_polynomial (angle * angle, (float[]){ 1, k[0], k[1], k[2], k[3] }, 5) / radius);

  return (Ray){ ray.x * scale, ray.y * scale, ray.z };
}

/* Rounding keeps a position on the input's edge from falling just outside it. */
INLINE Vec
quantize (Vec position)
{
  for (int i = 0; i < LANES; i++)
    position[i] = rintf (position[i] * 0x1p10F) * 0x1p-10F;
  return position;
}

INLINE void
project (const AccelWarp *warp, Vec x, Vec y, float *pairs)
{
  Ray ray = apply_homography (warp->before, x, y);

  if (warp->model == ACCEL_WARP_PINHOLE)
    ray = project_pinhole (warp, ray);
  else if (warp->model == ACCEL_WARP_FISHEYE)
    ray = project_fisheye (warp, ray);
  else if (warp->model == ACCEL_WARP_POLAR)
    ray = (Ray){ vec_sqrt (ray.x * ray.x + ray.y * ray.y), vec_atan2 (ray.x, ray.y), ray.z };
  if (warp->model != ACCEL_WARP_PLANE)
    ray = apply_homography (warp->after, ray.x, ray.y);

  Vec scale = mask_with_nan (ray.z > 0, 1 / ray.z);
  x = quantize (ray.x * scale);
  y = quantize (ray.y * scale);
  vec_store (pairs, SHUFFLE (x, y, LANE_ZIP_LOW));
  vec_store (pairs + LANES, SHUFFLE (x, y, LANE_ZIP_HIGH));
}

static void
project_points (const AccelWarp *warp, const float *xs, const float *ys, float *pairs, gsize count)
{
  for (gsize i = 0; i < count; i += LANES)
    project (warp, vec_load (xs + i), vec_load (ys + i), pairs + 2 * i);
}

static void
map_rows (gpointer data, gsize begin, gsize end, guint worker)
{
  const CpuWarp *job = data;
  const AccelWarp warp = *job->warp;
  float last[2 * LANES];

  for (gsize y = begin; y < end; y++) {
    for (gsize x = 0; x < warp.width; x += LANES) {
      float *pairs = job->map + 2 * (y * warp.width + x);
      gboolean is_full = x + LANES <= warp.width;

      project (&warp, (Vec){ EACH_LANE (LANE_NUMBER) } + (float) x, vec_splat ((float) y),
          is_full ? pairs : last);
      if (!is_full)
        memcpy (pairs, last, 2 * (warp.width - x) * sizeof (float));
    }
  }
}

const AccelWarpKernels ACCEL_ISA_SYMBOL (accel_warp_kernels) = { project_points, map_rows };
