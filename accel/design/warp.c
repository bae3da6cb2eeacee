/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/design/warp.h"

#include <math.h>
#include <string.h>

#include "accel/design/cpu-warp.h"

#define NANOSECONDS_PER_PIXEL 0.7
#define MAX_SIZE (1 << 24)
/* A map has two floats for each pixel, and is less than 2 GiB. */
#define MAX_PIXELS (1 << 28)
/* By default a polar image has one pixel per range bin, up to this width and height. */
#define MAX_DEFAULT_SIZE 2048
#define MAX_FIT_DEGREES 80
#define FIT_DIRECTIONS 4096
#define FIT_BISECTIONS 24
#define LIMIT_STEPS 4096

typedef struct {
  double m[9];
} Matrix;

typedef struct {
  double low[2], high[2];
} Bounds;

static const Bounds empty_bounds = { { INFINITY, INFINITY }, { -INFINITY, -INFINITY } };

static double
to_radians (double degrees)
{
  return degrees * (G_PI / 180);
}

static Matrix
load_matrix (const double values[9])
{
  Matrix matrix;

  memcpy (matrix.m, values, sizeof matrix.m);
  return matrix;
}

static Matrix
multiply (Matrix a, Matrix b)
{
  Matrix c = { 0 };

  for (guint i = 0; i < 27; i++)
    c.m[i / 3] += a.m[i / 9 * 3 + i % 3] * b.m[i % 3 * 3 + i / 3 % 3];
  return c;
}

/* A singular matrix gives a result that is not finite. */
static Matrix
invert (Matrix a)
{
  Matrix b;

  for (guint i = 0; i < 9; i++) {
    guint r1 = (i + 1) % 3 * 3, r2 = (i + 2) % 3 * 3, c1 = (i / 3 + 1) % 3, c2 = (i / 3 + 2) % 3;

    b.m[i] = a.m[r1 + c1] * a.m[r2 + c2] - a.m[r1 + c2] * a.m[r2 + c1];
  }

  double determinant = a.m[0] * b.m[0] + a.m[1] * b.m[3] + a.m[2] * b.m[6];
  for (guint i = 0; i < 9; i++)
    b.m[i] /= determinant;
  return b;
}

/* A right-handed rotation about @axis, by @angle in radians. */
static Matrix
make_rotation (guint axis, double angle)
{
  Matrix r = { 0 };
  gsize a = (axis + 1) % 3, b = (axis + 2) % 3;

  r.m[(gsize) 4 * axis] = 1;
  r.m[4 * a] = r.m[4 * b] = cos (angle);
  r.m[3 * b + a] = sin (angle);
  r.m[3 * a + b] = -sin (angle);
  return r;
}

static Matrix
make_scaling (double x, double y, double shift_x, double shift_y)
{
  return (Matrix){ { x, 0, shift_x, 0, y, shift_y, 0, 0, 1 } };
}

/* Scales about the center of an image of @width by @height, and moves that to the center of
 * another. */
static Matrix
make_resizing (double x, double y, guint width, guint height, guint to_width, guint to_height)
{
  return make_scaling (
      x, y, (to_width - 1 - x * (width - 1)) / 2, (to_height - 1 - y * (height - 1)) / 2);
}

static gboolean
store_matrix (float to[9], Matrix from)
{
  gboolean finite = TRUE;

  for (guint i = 0; i < 9; i++) {
    to[i] = (float) from.m[i];
    finite &= isfinite (to[i]) != 0;
  }
  return finite;
}

static gboolean
is_nonzero (const double matrix[9])
{
  gboolean nonzero = FALSE;

  for (guint i = 0; i < 9; i++)
    nonzero |= matrix[i] != 0;
  return nonzero;
}

static void
extend_bounds (Bounds *bounds, double x, double y)
{
  *bounds = (Bounds){ { MIN (bounds->low[0], x), MIN (bounds->low[1], y) },
    { MAX (bounds->high[0], x), MAX (bounds->high[1], y) } };
}

static gboolean
resolve_size (AccelWarp *warp, double width, double height, GError **error)
{
  double scale = warp->width ? warp->width / width : warp->height ? warp->height / height : 1;

  width = warp->width ? warp->width : MAX (round (width * scale), 1);
  height = warp->height ? warp->height : MAX (round (height * scale), 1);
  if (!(MAX (width, height) <= MAX_SIZE && width * height < MAX_PIXELS))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Output size width=%.0f, height=%.0f exceeds the limit: each must be at most 2^24, and "
        "width * height below 2^28",
        width, height);
  *warp = (AccelWarp){ .width = (guint) width, .height = (guint) height };
  return TRUE;
}

gboolean
accel_warp_from_homography (
    AccelWarp *warp, const double input_to_output[9], guint width, guint height, GError **error)
{
  Matrix output_to_input = invert (load_matrix (input_to_output));

  if (!resolve_size (warp, width, height, error))
    return FALSE;

  /* A homography is defined up to scale. This scale puts the output's center in front of the
   * camera. */
  double depth = output_to_input.m[6] * (warp->width - 1) / 2 +
      output_to_input.m[7] * (warp->height - 1) / 2 + output_to_input.m[8];
  for (guint i = 0; i < 9 && depth != 0; i++)
    output_to_input.m[i] /= depth;
  return store_matrix (warp->before, output_to_input) ||
      accel_fail (error, ACCEL_ERROR_INVALID, "Invalid homography: the matrix has no inverse");
}

gboolean
accel_warp_from_scan (
    AccelWarp *warp, const AccelScan *scan, guint width, guint height, GError **error)
{
  double ranges = scan->swapped ? height : width, angles = scan->swapped ? width : height;
  double first = MIN (scan->start, scan->start + scan->span), span = fabs (scan->span);
  Bounds bounds = empty_bounds;

  if (!(span > 0 && span <= 360) || !(scan->inner >= 0) || ranges < 2 || angles < 2)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid polar scan: ranges=%.0f, angles=%.0f, span=%g, inner=%g; ranges and angles must "
        "be at least 2, |span| in (0, 360] degrees, and inner at least 0",
        ranges, angles, scan->span, scan->inner);

  /* The sector's extremes are at its ends, and where it crosses an axis. */
  for (guint i = 0; i < 12; i++) {
    guint quarter = i / 2;
    double angle = to_radians (CLAMP ((floor (first / 90) + quarter) * 90, first, first + span));
    double radius = scan->inner + (i % 2 ? ranges - 1 : 0);

    extend_bounds (&bounds, radius * sin (angle), -radius * cos (angle));
  }

  double extent_x = bounds.high[0] - bounds.low[0], extent_y = bounds.high[1] - bounds.low[1];
  double shrink = MIN (MAX_DEFAULT_SIZE / (MAX (extent_x, extent_y) + 1), 1);
  if (!resolve_size (warp, (extent_x + 1) * shrink, (extent_y + 1) * shrink, error))
    return FALSE;

  double scale = MAX (extent_x / MAX (warp->width - 1, 1), extent_y / MAX (warp->height - 1, 1));
  double per_radian = (span == 360 ? angles : angles - 1) / to_radians (scan->span);
  Matrix to_plane =
      make_scaling (scale, -scale, (bounds.low[0] + bounds.high[0] - scale * (warp->width - 1)) / 2,
          (scale * (warp->height - 1) - bounds.low[1] - bounds.high[1]) / 2);
  Matrix to_scan =
      make_scaling (1, per_radian, -scan->inner, per_radian * to_radians (scan->span) / 2);

  /* Angles are measured from the center of the sector, which puts their discontinuity opposite it.
   */
  warp->model = ACCEL_WARP_POLAR;
  store_matrix (
      warp->before, multiply (make_rotation (2, to_radians (first + span / 2)), to_plane));
  store_matrix (warp->after,
      scan->swapped ? multiply ((Matrix){ { 0, 1, 0, 1, 0, 0, 0, 0, 1 } }, to_scan) : to_scan);
  return TRUE;
}

/* The radius, or angle for a fisheye, at which the distortion stops increasing. Beyond it, the
 * polynomial would show the image a second time. */
static float
find_monotonic_limit (const AccelLens *lens)
{
  const double *k = lens->coefficients;
  double max_radius = 0, limit = 0;

  for (guint i = 1; i < LIMIT_STEPS; i++) {
    double angle = (lens->fisheye ? G_PI : G_PI_2) * i / LIMIT_STEPS;
    double r = lens->fisheye ? angle : tan (angle), s = r * r;
    double radius = lens->fisheye
        ? r * (1 + s * (k[0] + s * (k[1] + s * (k[2] + s * k[3]))))
        : r * (1 + s * (k[0] + s * (k[1] + s * k[4]))) / (1 + s * (k[5] + s * (k[6] + s * k[7])));

    /* A rational model may have a pole next to a zero, so only a drop of 2% counts. */
    if (radius < 0.98 * max_radius)
      break;
    if (radius > max_radius) {
      max_radius = radius;
      limit = r;
    }
  }
  return (float) limit;
}

/* The sensor's tilt against the lens, as a homography. */
static Matrix
make_sensor_tilt (const AccelLens *lens)
{
  Matrix r = multiply (
      make_rotation (1, -lens->coefficients[13]), make_rotation (0, -lens->coefficients[12]));

  return multiply (make_scaling (r.m[8], r.m[8], -r.m[2], -r.m[5]), r);
}

/* The camera matrix that fits the outline of the input, as seen through @warp, to the output. */
static Matrix
fit_outline (const AccelWarp *warp, const AccelDevice *cpu, AccelFit fit, guint width, guint height)
{
  g_autofree float *xs = g_new (float, (gsize) 6 * FIT_DIRECTIONS);
  float *ys = xs + FIT_DIRECTIONS, *inside = ys + FIT_DIRECTIONS, *pairs = inside + FIT_DIRECTIONS;
  double step = tan (to_radians (MAX_FIT_DEGREES));
  Bounds bounds = empty_bounds;

  memset (inside, 0, FIT_DIRECTIONS * sizeof (float));
  for (guint iteration = 0; iteration <= FIT_BISECTIONS; iteration++) {
    step = iteration < FIT_BISECTIONS ? step / 2 : 0;
    for (guint i = 0; i < FIT_DIRECTIONS; i++) {
      float angle = (float) (2 * G_PI * i / FIT_DIRECTIONS);

      xs[i] = (float) (inside[i] + step) * cosf (angle);
      ys[i] = (float) (inside[i] + step) * sinf (angle);
    }
    ACCEL_ISA_SELECT (accel_warp_kernels, cpu)->project (warp, xs, ys, pairs, FIT_DIRECTIONS);
    for (gsize i = 0; i < FIT_DIRECTIONS; i++)
      if (pairs[2 * i] >= 0 && pairs[2 * i] <= (float) width - 1 && pairs[2 * i + 1] >= 0 &&
          pairs[2 * i + 1] <= (float) height - 1)
        inside[i] += (float) step;
  }
  for (guint i = 0; i < FIT_DIRECTIONS; i++)
    extend_bounds (&bounds, xs[i], ys[i]);

  double x = (bounds.low[0] + bounds.high[0]) / 2, y = (bounds.low[1] + bounds.high[1]) / 2;
  double half_width = (warp->width - 1) / 2.0, half_height = (warp->height - 1) / 2.0;
  double min_extent = INFINITY, max_extent = 0;
  for (guint i = 0; i < FIT_DIRECTIONS; i++) {
    double extent = MAX (fabs (xs[i] - x) / half_width, fabs (ys[i] - y) / half_height);

    min_extent = MIN (min_extent, extent);
    max_extent = MAX (max_extent, extent);
  }

  /* The margin covers the outline between two sampled directions. */
  double focal = fit == ACCEL_FIT_ALL ? 0.998 / max_extent : 1.002 / min_extent;
  return make_scaling (focal, focal, half_width - focal * x, half_height - focal * y);
}

gboolean
accel_warp_from_lens (AccelWarp *warp, const AccelLens *lens, const AccelViewpoint *view,
    guint width, guint height, GError **error)
{
  guint lens_width = lens->width ? lens->width : width,
        lens_height = lens->height ? lens->height : height;
  Matrix to_input = make_resizing ((double) width / lens_width, (double) height / lens_height,
      lens_width, lens_height, width, height);
  Matrix unrectify = is_nonzero (lens->rectification) ? invert (load_matrix (lens->rectification))
                                                      : make_scaling (1, 1, 0, 0);

  if (!resolve_size (warp, width, height, error))
    return FALSE;
  warp->model = lens->fisheye ? ACCEL_WARP_FISHEYE : ACCEL_WARP_PINHOLE;
  warp->limit = find_monotonic_limit (lens);
  for (guint i = 0; i < ACCEL_LENS_COEFFICIENTS; i++)
    warp->coefficients[i] = (float) lens->coefficients[i];
  store_matrix (warp->before, unrectify);

  double zoom = (double) warp->width / width,
         focal = warp->width / 2.0 / tan (to_radians (view->fov) / 2);
  gboolean valid = store_matrix (warp->after,
      multiply (to_input, multiply (load_matrix (lens->camera), make_sensor_tilt (lens))));
  Matrix camera = multiply (make_resizing (zoom, zoom, width, height, warp->width, warp->height),
      multiply (
          to_input, load_matrix (is_nonzero (lens->projection) ? lens->projection : lens->camera)));
  if (view->fov > 0) {
    camera = make_resizing (focal, focal, 1, 1, warp->width, warp->height);
  } else if (view->fit != ACCEL_FIT_CAMERA) {
    g_autoptr (AccelDevice) cpu = accel_device_open_cpu (error);

    if (!cpu)
      return FALSE;
    camera = fit_outline (warp, cpu, view->fit, width, height);
  }

  Matrix rotation = multiply (make_rotation (1, to_radians (view->pan)),
      multiply (
          make_rotation (0, to_radians (view->tilt)), make_rotation (2, to_radians (view->roll))));
  return (store_matrix (warp->before, multiply (unrectify, multiply (rotation, invert (camera)))) &&
             valid) ||
      accel_fail (error, ACCEL_ERROR_INVALID,
          "Invalid calibration for width=%u, height=%u: its camera, rectification or projection "
          "matrix has no inverse, or does not match this size",
          width, height);
}

gboolean
accel_warp_make_map (const AccelWarp *warp, AccelClient *client, float *map, GError **error)
{
  g_autoptr (AccelClient) host = accel_cpu_get_client (client, error);

  if (host)
    accel_cpu_run_parallel (accel_cpu_select_worker_count (accel_cpu_get_max_workers (host),
                                NANOSECONDS_PER_PIXEL * warp->width * warp->height),
        warp->height, ACCEL_ISA_SELECT (accel_warp_kernels, host->device)->map_rows,
        &(CpuWarp){ warp, map });
  return host != NULL;
}
