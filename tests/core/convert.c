/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Conversions between formats and layouts, against arithmetic in double. */
#include <math.h>

#include "tests/support/support.h"

#define COLUMNS ((gsize) support_limit_length (1100))
#define ROWS 3UL

static AccelDevice *device;

static gsize
get_component_size (AccelFormat format)
{
  return accel_format_info (format)->bytes / accel_format_info (format)->parts;
}

static void
reverse_bytes (guint8 *data, gsize bytes, gsize count)
{
  for (gsize i = 0; i < count * bytes; i++) {
    gsize other = i - i % bytes + bytes - 1 - i % bytes;
    guint8 temporary = data[i];

    if (i < other) {
      data[i] = data[other];
      data[other] = temporary;
    }
  }
}

/* Converts a matrix, and with @transposed writes it by columns. */
static void
check_conversion (AccelClient *client, AccelConvertDesc desc, gboolean transposed, GRand *rand)
{
  static const double edge_cases[] = { 0, 1, -1, 7, -7, 1e30, NAN, -INFINITY };
  const AccelFormatInfo *from = accel_format_info (desc.from), *to = accel_format_info (desc.to);
  gsize count = ROWS * COLUMNS, in_bytes = get_component_size (desc.from),
        out_bytes = get_component_size (desc.to);
  g_autofree gpointer samples = support_make_noise (rand, desc.from, count);

  for (gsize i = 0; i < G_N_ELEMENTS (edge_cases); i++) {
    if (from->storage == ACCEL_FORMAT_F32)
      ((float *) samples)[i] = (float) edge_cases[i];
    if (from->storage == ACCEL_FORMAT_F64)
      ((double *) samples)[i] = edge_cases[i];
  }
  for (gsize i = 0; desc.from == ACCEL_FORMAT_U10_HIGH && i < count; i++)
    ((guint16 *) samples)[i] &= 0xffc0;

  g_autofree guint8 *raw = g_memdup2 (samples, count * in_bytes);
  reverse_bytes (raw, in_bytes, desc.swap_from ? count : 0);
  g_autoptr (AccelBuffer) output = support_buffer_new (client, NULL, count * out_bytes);
  g_autoptr (AccelConvert) plan = NULL;
  AccelView in = { accel_host_span (raw, count * in_bytes), { 0, in_bytes, COLUMNS * in_bytes } };
  AccelView out = { accel_buffer_span (output),
    { 0, (transposed ? ROWS : 1) * out_bytes, (transposed ? 1 : COLUMNS) * out_bytes } };
  ASSERT_OK (plan = accel_convert_new (client, &desc, &error));
  ASSERT_OK (accel_convert_run (plan, (gsize[]){ 1, COLUMNS, ROWS, 1, 1 }, &in, &out, &error));

  g_autofree guint8 *actual = support_buffer_read (output);
  gboolean uses_double = from->bytes >= 4 * from->parts && to->bytes >= 4 * to->parts &&
      from->storage != ACCEL_FORMAT_F32 && to->storage != ACCEL_FORMAT_F32 &&
      from->storage != ACCEL_FORMAT_S16 && to->storage != ACCEL_FORMAT_S16;
  reverse_bytes (actual, out_bytes, desc.swap_to ? count : 0);
  for (gsize i = 0; i < count; i++) {
    double x = support_decode (desc.from, samples, i), tolerance = uses_double ? 1e-15 : 2e-7;
    double y = support_decode (desc.to, actual, transposed ? i % COLUMNS * ROWS + i / COLUMNS : i);

    if (to->most) {
      x = CLAMP (isnan (x) ? 0 : x, ((double) to->least - to->bias) / to->full_scale,
          ((double) to->most - to->bias) / to->full_scale);
      tolerance += 0.5 * (double) to->step / to->full_scale;
    }
    if (!(x == y || (isnan (x) && isnan (y)) || fabs (x - y) <= tolerance * MAX (fabs (x), 1)))
      g_error ("%s to %s, value %d: %.17g became %.17g", from->name, to->name, (int) i, x, y);
  }
}

/* Every pair is its own OpenCL program, so there each format is paired with only a few others. */
static void
test_pairs_of_formats (void)
{
  gboolean all = accel_device_get_info (device)->backend == ACCEL_BACKEND_CPU || g_test_thorough ();
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (AccelClient) client = accel_client_new (device, 0);

  for (guint i = 0; i < ACCEL_N_FORMATS * ACCEL_N_FORMATS; i++) {
    AccelConvertDesc desc = { .from = i / ACCEL_N_FORMATS, .to = i % ACCEL_N_FORMATS };

    desc.swap_from = desc.from != ACCEL_FORMAT_S24 && g_rand_boolean (rand);
    desc.swap_to = desc.to != ACCEL_FORMAT_S24 && g_rand_boolean (rand);
    if (all || desc.from == ACCEL_FORMAT_F64 || desc.to == (desc.from + 1) % ACCEL_N_FORMATS)
      check_conversion (client, desc, g_rand_boolean (rand), rand);
  }
}

/* The arrays end with their last element, so that a sanitizer detects any overrun. */
static void
test_strides (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (guint i = 0; i < support_count_cases (20000); i++) {
    guint bytes = 1 + RANDOM_INDEX (8);
    gsize count = 1 + RANDOM_INDEX (200), to = RANDOM_INDEX (2) ? 1 : 1 + RANDOM_INDEX (10),
          from = RANDOM_INDEX (2) ? 1 : 1 + RANDOM_INDEX (10);
    gsize in_size = ((count - 1) * from + 1) * bytes, out_size = ((count - 1) * to + 1) * bytes;
    g_autofree guint8 *in =
        g_realloc (support_make_noise (rand, ACCEL_FORMAT_U8, in_size), in_size);
    g_autofree guint8 *expected = support_make_noise (rand, ACCEL_FORMAT_U8, out_size);
    g_autofree guint8 *actual = g_memdup2 (expected, out_size);

    for (gsize byte = 0; byte < count * bytes; byte++)
      expected[byte / bytes * to * bytes + byte % bytes] =
          in[byte / bytes * from * bytes + byte % bytes];
    accel_convert_restride (actual, to, in, from, bytes, count);
    g_assert_cmpmem (actual, out_size, expected, out_size);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  device = support_open_device ();
  g_test_add_func ("/convert/pairs-of-formats", test_pairs_of_formats);
  g_test_add_func ("/convert/strides", test_strides);

  int status = g_test_run ();
  accel_device_unref (device);
  return status;
}
