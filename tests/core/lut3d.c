/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tests the 3-D LUT against a scalar reference in doubles, for every layout and mode. */
#include <math.h>
#include <string.h>

#include "tests/support/support.h"

/* A position this close to a discontinuity may round to either side of it. */
#define MARGIN 2e-3

typedef struct {
  AccelCubeDesc desc;
  AccelCubeTable tables[2];
  AccelMatrix planes[3];
  gsize size; /* of all the planes */
  gboolean near_discontinuity;
} Case;

static AccelDevice *device;

static const AccelCubeDesc layouts[] = {
  { ACCEL_FORMAT_U8, FALSE, 3, .components = { { 0, 0, 4 }, { 0, 1, 4 }, { 0, 2, 4 } } },
  { ACCEL_FORMAT_U8, FALSE, 3, .components = { { 0, 3, 4 }, { 0, 2, 4 }, { 0, 1, 4 } } },
  { ACCEL_FORMAT_U8, FALSE, 3, .components = { { 0, 2, 3 }, { 0, 1, 3 }, { 0, 0, 3 } } },
  { ACCEL_FORMAT_U8, FALSE, 3, { { 0, 0, 1 }, { 2, 0, 1 }, { 1, 0, 1 } },
      .halved = { TRUE, TRUE } },
  { ACCEL_FORMAT_U8, FALSE, 3, { { 0, 0, 1 }, { 1, 0, 2 }, { 1, 1, 2 } },
      .halved = { TRUE, TRUE } },
  { ACCEL_FORMAT_U8, FALSE, 3, { { 0, 1, 2 }, { 0, 0, 4 }, { 0, 2, 4 } }, .halved = { TRUE } },
  { ACCEL_FORMAT_U10_HIGH, FALSE, 3, { { 0, 0, 2 }, { 1, 0, 4 }, { 1, 2, 4 } },
      .halved = { TRUE, TRUE } },
  { ACCEL_FORMAT_U16, TRUE, 1, .components = { { 0, 0, 2 } } },
  { ACCEL_FORMAT_F32, FALSE, 3, .components = { { 0, 0, 4 }, { 1, 0, 4 }, { 2, 0, 4 } } },
};

static double
get_max_value (const Case *c)
{
  const AccelFormatInfo *format = accel_format_info (c->desc.format);

  return format->full_scale / (double) format->step;
}

static gsize
get_offset (const Case *c, guint component, gsize frame, gsize x, gsize y)
{
  AccelComponent layout = c->desc.components[component];
  const AccelMatrix *plane = &c->planes[layout.plane];

  return plane->span.offset + frame * plane->step + layout.offset +
      (y >> (component && c->desc.halved[1])) * plane->stride +
      (x >> (component && c->desc.halved[0])) * layout.step;
}

static double
load_value (const Case *c, const guint8 *address)
{
  guint16 word = 0;

  memcpy (&word, address, c->desc.format == ACCEL_FORMAT_U8 ? 0 : sizeof word);
  word = c->desc.swapped ? GUINT16_SWAP_LE_BE (word) : word;
  if (c->desc.format == ACCEL_FORMAT_F32)
    return *(const float *) address;
  return c->desc.format == ACCEL_FORMAT_U8 ? *address
                                           : word >> (c->desc.format == ACCEL_FORMAT_U16 ? 0 : 6);
}

/* Returns whether the position is out of range. */
static gboolean
find_position (Case *c, const AccelCubeTable *table, guint axis, double value, double *position)
{
  double last = table->size - 1,
         unbounded = (value - table->low[axis]) / (table->high[axis] - table->low[axis]) * last;

  if (c->desc.fraction != ACCEL_FRACTION_LINEAR) {
    unbounded += c->desc.fraction == ACCEL_FRACTION_ROUND ? 0.5 : 0;
    c->near_discontinuity |= fabs (unbounded - round (unbounded)) < MARGIN;
    unbounded = floor (unbounded);
  } else if (c->desc.border != ACCEL_BORDER_CLAMP) {
    c->near_discontinuity |= fabs (unbounded) < MARGIN || fabs (unbounded - last) < MARGIN;
  }
  *position = c->desc.border == ACCEL_BORDER_WRAP
      ? unbounded - floor (unbounded / table->size) * table->size
      : CLAMP (unbounded, 0, last);
  return c->desc.border < ACCEL_BORDER_CLAMP && *position != unbounded;
}

/* Steps from the lower corner to the upper one, along the axis with the largest fraction first. */
static void
interpolate (const AccelCubeTable *cube, const double position[3], double rgb[3])
{
  gsize corner[3], n = cube->size;
  double fractions[3], previous = 1;

  for (guint a = 0; a < 3; a++) {
    corner[a] = (gsize) position[a];
    fractions[a] = position[a] - floor (position[a]);
    rgb[a] = 0;
  }
  for (guint step = 0; step < 4; step++) {
    guint axis = fractions[0] >= MAX (fractions[1], fractions[2]) ? 0
        : fractions[1] >= fractions[2]                            ? 1
                                                                  : 2;
    double fraction = MAX (fractions[axis], 0);

    for (guint a = 0; a < 3; a++)
      rgb[a] += (previous - fraction) *
          cube->entries[3 * (corner[0] % n + n * (corner[1] % n + n * (corner[2] % n))) + a];
    previous = fraction;
    fractions[axis] = -1;
    corner[axis]++;
  }
}

static void
apply_reference (Case *c, const double values[3], double results[3])
{
  const AccelCubeTable *curves = &c->tables[0], *cube = &c->tables[1];
  gboolean clips = c->desc.format != ACCEL_FORMAT_F32, outside = FALSE;
  double rgb[3], position[3];

  for (guint a = 0; a < 3; a++) {
    const float *row = c->desc.to_rgb[a];

    rgb[a] = row[0] * values[0] + row[1] * values[1] + row[2] * values[2] + row[3];

    if (curves->size) {
      outside |= find_position (c, curves, a, rgb[a], &position[a]);
      double below = curves->entries[3 * (gsize) position[a] + a];
      rgb[a] = below +
          (position[a] - floor (position[a])) *
              (curves->entries[((gsize) position[a] + 1) % curves->size * 3 + a] - below);
    }
    outside |= cube->size && find_position (c, cube, a, rgb[a], &position[a]);
  }
  if (cube->size)
    interpolate (cube, position, rgb);
  for (guint a = 0; a < 3; a++) {
    rgb[a] = outside ? c->desc.fill[a] : rgb[a];
    rgb[a] = clips ? CLAMP (rgb[a], 0, 1) : rgb[a];
  }
  for (guint a = 0; a < 3; a++) {
    const float *row = c->desc.from_rgb[a];

    results[a] = outside && c->desc.border == ACCEL_BORDER_KEEP
        ? values[a]
        : row[0] * rgb[0] + row[1] * rgb[1] + row[2] * rgb[2] + row[3];
  }
}

static void
assert_value (const Case *c, const guint8 *address, double expected)
{
  if (!c->near_discontinuity &&
      !(fabs (load_value (c, address) - expected) <=
          1e-4 * get_max_value (c) + (get_max_value (c) > 1 ? 0.5 : 0)))
    g_error ("Got %g, expected %g: format %d, step %u, tables of %u and %u, fraction %d, border %d",
        load_value (c, address), expected, c->desc.format, c->desc.components[0].step,
        c->tables[0].size, c->tables[1].size, c->desc.fraction, c->desc.border);
}

/* Checks the pixels that share one chroma sample. At an odd edge, the last one counts twice. */
static void
check_cell (Case *c, const guint8 *in, const guint8 *out, gsize frame, gsize left, gsize top)
{
  guint cell_width = 1 + c->desc.halved[0], pixels = cell_width * (1 + c->desc.halved[1]);
  double values[3] = { 0 }, results[3], means[3] = { 0 };

  c->near_discontinuity = FALSE;
  for (guint i = 0; i < pixels; i++) {
    gsize x = MIN (left + i % cell_width, c->planes[0].width - 1),
          y = MIN (top + i / cell_width, c->planes[0].height - 1);

    for (guint a = 0; a < c->desc.n_components; a++)
      values[a] = load_value (c, in + get_offset (c, a, frame, x, y));
    apply_reference (c, values, results);
    assert_value (c, out + get_offset (c, 0, frame, x, y), results[0]);
    means[1] += results[1] / pixels;
    means[2] += results[2] / pixels;
  }
  for (guint a = 1; a < c->desc.n_components; a++)
    assert_value (c, out + get_offset (c, a, frame, left, top), means[a]);
  if (c->desc.format == ACCEL_FORMAT_U8 && c->desc.components[0].step == 4) {
    gssize alpha =
        (gssize) get_offset (c, 0, frame, left, top) + (c->desc.components[0].offset ? -3 : 3);

    g_assert_cmpint (out[alpha], ==, in[alpha]);
  }
}

static void
check_frames (Case *c, AccelClient *client, AccelCube *plan, guint width, guint height, GRand *rand)
{
  gsize bytes = accel_format_info (c->desc.format)->bytes, count = 1 + RANDOM_INDEX (2),
        padding = bytes * RANDOM_INDEX (3);
  AccelMatrix outputs[3];

  c->size = 0;
  for (guint p = 0; p < 3; p++) {
    gsize stride = (gsize) 4 * (width + 1) + padding;

    c->planes[p] = (AccelMatrix){ { .offset = c->size, .size = count * height * stride }, width,
      height, stride, height * stride };
    c->size += c->planes[p].span.size;
  }

  g_autofree guint8 *in = support_make_noise (rand, c->desc.format, c->size / bytes);
  g_autoptr (AccelBuffer) input = support_buffer_new (client, in, c->size);
  g_autoptr (AccelBuffer) output = support_buffer_new (client, NULL, c->size);
  for (guint p = 0; p < 3; p++) {
    outputs[p] = c->planes[p];
    outputs[p].span.buffer = output;
    c->planes[p].span.buffer = input;
  }
  ASSERT_OK (accel_cube_run (plan, c->planes, outputs, count, &error));

  g_autofree guint8 *out = support_buffer_read (output);
  for (gsize frame = 0; frame < count; frame++)
    for (gsize y = 0; y < height; y += 1 + c->desc.halved[1])
      for (gsize x = 0; x < width; x += 1 + c->desc.halved[0])
        check_cell (c, in, out, frame, x, y);
}

/* Subsampled layouts get matrices that mix the components, and whose rows stay in range. */
static void
set_matrices (Case *c)
{
  float max_value = (float) get_max_value (c), mix = c->desc.halved[0] ? 0.25F : 0;

  for (guint a = 0; a < 3; a++) {
    c->desc.to_rgb[a][c->desc.n_components == 1 ? 0 : a] = 1 / max_value;
    c->desc.to_rgb[a][(a + 1) % 3] += mix / max_value;
    c->desc.to_rgb[a][3] = -mix / 2;
    c->desc.from_rgb[a][a] = (1 - 2 * mix) * max_value;
    c->desc.from_rgb[a][(a + 2) % 3] = -mix * max_value;
    c->desc.from_rgb[a][3] = 1.5F * mix * max_value;
    c->desc.fill[a] = 0.25F * (float) (a + 1);
  }
}

static void
test_every_layout_and_mode (void)
{
  const guint n_modes = 3 * 3 * 4, n_cases = n_modes * G_N_ELEMENTS (layouts);

  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (AccelClient) client = accel_client_new (device, 2);
  g_autofree float *entries = support_make_noise (rand, ACCEL_FORMAT_F32, 3 * 9 * 9 * 9 + 1);

  for (guint i = 0; i < 3 * 9 * 9 * 9 + 1; i++)
    entries[i] = 0.5F + 0.6F * entries[i];
  for (guint i = 0; i < support_count_cases (n_cases); i++) {
    guint mode = (i / G_N_ELEMENTS (layouts) + 5 * (i % G_N_ELEMENTS (layouts))) % n_modes;
    Case c = { .desc = layouts[i % G_N_ELEMENTS (layouts)] };
    g_autoptr (AccelCube) plan = NULL;

    c.desc.fraction = mode / 3 % 3;
    c.desc.border = (ACCEL_BORDER_CLAMP + mode / 9) % 4;
    set_matrices (&c);
    for (guint t = 0; t < 2; t++)
      c.tables[t] = (AccelCubeTable){ mode % 3 == t ? 0 : 2 + RANDOM_INDEX (8), entries + t,
        { 0, -0.2F, 0.1F }, { 1, 0.9F, 1.3F } };
    ASSERT_OK (plan = accel_cube_new (client, &c.desc, &c.tables[0], &c.tables[1], &error));
    check_frames (&c, client, plan, 1, 1, rand);
    for (guint size = 0; size < 3; size++) {
      guint width = 1 + RANDOM_INDEX (support_limit_length (size ? 100 : 700)),
            height = 1 + RANDOM_INDEX (support_limit_length (12));

      check_frames (&c, client, plan, width, height, rand);
    }
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  device = support_open_device ();
  g_test_add_func ("/lut3d/every-layout-and-mode", test_every_layout_and_mode);

  int status = g_test_run ();
  accel_device_unref (device);
  return status;
}
