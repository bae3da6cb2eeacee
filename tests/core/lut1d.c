/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tests curves, gains, color maps and their percentiles against a scalar reference in doubles. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"

#define ENTRIES 12

static AccelDevice *device;

static const AccelCurveDesc descs[] = {
  { ACCEL_FORMAT_U8, .pictures = TRUE },
  { ACCEL_FORMAT_U16, .pictures = TRUE, .kind = ACCEL_CURVE_COLORS },
  { ACCEL_FORMAT_F32, .kind = ACCEL_CURVE_COLORS },
  { ACCEL_FORMAT_U8, .pictures = TRUE, .pass = 0x9 },
  { ACCEL_FORMAT_U8, .pictures = TRUE, .kind = ACCEL_CURVE_COLORS, .step = 3 },
  { ACCEL_FORMAT_CF32, .kind = ACCEL_CURVE_VALUES },
  { ACCEL_FORMAT_S16, .kind = ACCEL_CURVE_VALUES },
  { ACCEL_FORMAT_U10_HIGH, .pictures = TRUE },
  { ACCEL_FORMAT_U8, .pictures = TRUE, .kind = ACCEL_CURVE_COLORS },
  { ACCEL_FORMAT_U8_CENTERED, .kind = ACCEL_CURVE_VALUES },
  { ACCEL_FORMAT_S24, .kind = ACCEL_CURVE_VALUES },
  { ACCEL_FORMAT_S32, .kind = ACCEL_CURVE_COLORS },
  { ACCEL_FORMAT_F32, .kind = ACCEL_CURVE_VALUES },
  { ACCEL_FORMAT_F64, .kind = ACCEL_CURVE_VALUES },
  { ACCEL_FORMAT_CU8, .kind = ACCEL_CURVE_VALUES },
};

static int
compare_doubles (const void *a, const void *b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

static gboolean
is_passthrough (const AccelCurveDesc *desc, gsize x)
{
  return (desc->pass >> x % 4 & 1) != 0;
}

/* The normalized @component of the value at column @x of @row. */
static double
decode_value (const AccelCurveDesc *desc, const guint8 *row, gsize x, guint component)
{
  return support_decode (desc->format, row,
      x * MAX (desc->step, 1) * accel_format_info (desc->format)->parts + component);
}

static void
find_range (const AccelCurveDesc *desc, const AccelMatrix *in, const guint8 *data, double range[2])
{
  const AccelFormatInfo *format = accel_format_info (desc->format);
  g_autofree double *sorted = g_new (double, (gsize) in->width * in->height);
  gsize count = 0;

  for (guint end = 0; end < 2; end++) {
    double code = end ? desc->high : desc->low;

    range[end] = format->parts == 2
        ? code
        : (code * (double) format->step - format->bias) / format->full_scale;
  }
  for (gsize i = 0; desc->auto_range && i < (gsize) in->width * in->height; i++)
    if (!is_passthrough (desc, i % in->width))
      sorted[count++] = decode_value (desc, data + i / in->width * in->stride, i % in->width, 0);
  qsort (sorted, count, sizeof *sorted, compare_doubles);
  for (guint end = 0; end < 2 && count > 0; end++)
    range[end] = sorted[lround ((end ? 0.99 : 0.01) * (double) (count - 1))];
}

static void
check_value (const AccelCurveDesc *desc, const double range[2], const guint8 *from,
    const guint8 *to, gsize x)
{
  const AccelFormatInfo *format = accel_format_info (desc->format);
  gboolean is_complex = format->parts == 2, has_colors = desc->kind == ACCEL_CURVE_COLORS;
  double re = decode_value (desc, from, x, 0),
         im = is_complex ? decode_value (desc, from, x, 1) : 0, entry[4];
  double position =
      ((is_complex ? hypot (re, im) : re) - range[0]) / (range[1] - range[0]) * (ENTRIES - 1);
  gsize n_components = has_colors ? 4 : format->parts,
        below = (gsize) CLAMP (position, 0, ENTRIES - 2);

  for (gsize p = 0; p < n_components; p++) {
    double ends[2];

    for (guint end = 0; end < 2; end++) {
      gsize index = (below + end) * n_components + p;

      ends[end] = has_colors ? (double) ((const guint8 *) desc->entries)[index]
                             : ((const float *) desc->entries)[index];
    }
    entry[p] = ends[0] + CLAMP (position - (double) below, 0, 1) * (ends[1] - ends[0]);
  }
  for (gsize p = 0; p < n_components && has_colors; p++)
    g_assert_cmpfloat_with_epsilon (to[4 * x + p], entry[p], 1.01);
  for (guint p = 0; p < n_components && !has_colors; p++) {
    double expected = is_passthrough (desc, x) ? re
        : !is_complex                          ? entry[0]
        : p                                    ? re * entry[1] + im * entry[0]
                                               : re * entry[0] - im * entry[1];

    g_assert_cmpfloat_with_epsilon (decode_value (desc, to, x, p), expected,
        1e-5 + (format->most ? 0.5 * (double) format->step / format->full_scale : 0));
  }
}

static void
check_random_matrices (AccelClient *client, AccelCurve *plan, const AccelCurveDesc *desc,
    guint width, guint height, GRand *rand)
{
  gsize bytes = accel_format_info (desc->format)->bytes,
        count = desc->pictures ? 1 : 1 + RANDOM_INDEX (3);
  gsize in_row = (width * MAX (desc->step, 1) + RANDOM_INDEX (3)) * bytes;
  gsize out_row = (width + RANDOM_INDEX (3)) * (desc->kind == ACCEL_CURVE_COLORS ? 4 : bytes);
  g_autofree guint8 *data =
      support_make_noise (rand, desc->format, count * height * in_row / bytes);

  for (gsize i = 0; desc->format == ACCEL_FORMAT_U10_HIGH && i < height * in_row / bytes; i++)
    ((guint16 *) data)[i] &= 0xffc0;

  g_autoptr (AccelBuffer) input = support_buffer_new (client, data, count * height * in_row);
  g_autoptr (AccelBuffer) output = support_buffer_new (client, NULL, count * height * out_row);
  AccelMatrix in = { accel_buffer_span (input), width, height, in_row, height * in_row };
  AccelMatrix out = { accel_buffer_span (output), width, height, out_row, height * out_row };
  ASSERT_OK (accel_curve_run (plan, &in, &out, count, &error));

  g_autofree guint8 *actual = support_buffer_read (output);
  double range[2] = { 0 };
  for (gsize row = 0; row < count * height; row++) {
    if (row % height == 0)
      find_range (desc, &in, data + row * in_row, range);
    for (gsize x = 0; x < width; x++)
      check_value (desc, range, data + row * in_row, actual + row * out_row, x);
  }
}

static void
test_every_format (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (AccelClient) client = accel_client_new (device, 2);

  for (guint i = 0;
       i < MIN (support_count_cases (2 * G_N_ELEMENTS (descs)), 2 * G_N_ELEMENTS (descs)); i++) {
    AccelCurveDesc desc = descs[i / 2];
    const AccelFormatInfo *format = accel_format_info (desc.format);
    double max_value =
        format->most && format->parts == 1 ? (double) format->most / (double) format->step : 1;
    g_autofree float *entries = support_make_noise (rand,
        desc.kind == ACCEL_CURVE_COLORS ? ACCEL_FORMAT_U32 : ACCEL_FORMAT_F32, (gsize) 2 * ENTRIES);
    g_autoptr (AccelCurve) plan = NULL;

    for (guint e = 0; desc.kind == ACCEL_CURVE_VALUES && e < 2 * ENTRIES; e++)
      entries[e] = 0.25F + 0.2F * entries[e];
    desc.entries = entries;
    desc.size = ENTRIES;
    desc.low = 0.1 * max_value;
    desc.high = 0.8 * max_value;
    desc.auto_range = i % 2 && format->parts == 1;
    desc.border = ACCEL_BORDER_CLAMP;
    ASSERT_OK (plan = accel_curve_new (client, &desc, &error));
    check_random_matrices (client, plan, &desc, support_limit_length (40000), 1, rand);
    for (guint size = 0; size < 4; size++) {
      guint width = 20 + RANDOM_INDEX (support_limit_length (300)),
            height = 1 + RANDOM_INDEX (support_limit_length (100));

      check_random_matrices (client, plan, &desc, width, height, rand);
    }
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  device = support_open_device ();
  g_test_add_func ("/lut1d/every-format", test_every_format);

  int status = g_test_run ();
  accel_device_unref (device);
  return status;
}
