/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every orientation, element size and sampling against a pixel-by-pixel reference, into poisoned
 * memory. */
#include <string.h>

#include "tests/support/support.h"

#define POISON 0xff

static AccelDevice *device;

static gsize
get_row_size (const AccelTransposeDesc *desc, guint width)
{
  return (gsize) desc->entry_bytes * (desc->sampling ? (width + 1) / 2 : width);
}

/* The input element under pixel @x, @y of the output matrix, and which of its two pixels that is.
 */
static const guint8 *
find_source_element (const AccelTransposeDesc *desc, const AccelMatrix *in, const guint8 *data,
    gsize x, gsize y, gsize *pixel_index)
{
  AccelTurn orientation = desc->turn;

  x = orientation.flip_x ? (orientation.transpose ? in->height : in->width) - 1 - x : x;
  y = orientation.flip_y ? (orientation.transpose ? in->width : in->height) - 1 - y : y;

  gsize column = orientation.transpose ? y : x;
  *pixel_index = column % 2;
  return data + (orientation.transpose ? x : y) * in->stride +
      (desc->sampling ? column / 2 : column) * desc->entry_bytes;
}

static void
compute_reference_element (const AccelTransposeDesc *desc, const AccelMatrix *in,
    const guint8 *data, gsize x, gsize y, guint8 *to)
{
  gsize width = desc->turn.transpose ? in->height : in->width, pixel_indices[2];

  memcpy (to, desc->fill, desc->entry_bytes);
  if (x >= width || y >= (desc->turn.transpose ? in->width : in->height))
    return;

  const guint8 *a = find_source_element (desc, in, data, x, y, &pixel_indices[0]);
  const guint8 *b =
      find_source_element (desc, in, data, MIN (x + 1, width - 1), y, &pixel_indices[1]);
  gsize luma = desc->sampling == ACCEL_SAMPLING_UYVY;
  for (gsize i = 0; i < desc->entry_bytes; i++) {
    if (!desc->sampling)
      to[i] = a[i];
    else if (desc->sampling == ACCEL_SAMPLING_422_CHROMA || i % 2 != luma)
      to[i] = (a[i] + b[i] + 1) >> 1;
    else if (x + i / 2 < width)
      to[i] = (i / 2 ? b : a)[luma + 2 * pixel_indices[i / 2]];
  }
}

/* Packed, padded to a word, or padded by any number of bytes. Returns the bytes that it takes. */
static gsize
randomize_layout (AccelMatrix *matrix, const AccelTransposeDesc *desc, gsize count,
    guint padding_mode, GRand *rand)
{
  gsize row = get_row_size (desc, matrix->width);

  matrix->stride = padding_mode == 0 ? row
      : padding_mode == 1            ? (row + 7) / 8 * 8
                                     : row + RANDOM_INDEX (20);
  matrix->step = matrix->stride * (matrix->height + (padding_mode ? RANDOM_INDEX (3) : 0));
  matrix->span.offset = padding_mode == 2 ? RANDOM_INDEX (9) : 0;
  matrix->span.size = matrix->step * (count - 1) + matrix->stride * (matrix->height - 1) + row;
  return matrix->span.offset + matrix->span.size;
}

static void
check_transpose (AccelClient *client, AccelTranspose *plan, const AccelTransposeDesc *desc,
    guint width, guint height, GRand *rand)
{
  AccelMatrix in = { .width = width, .height = height };
  AccelMatrix out = { .width = desc->turn.transpose ? height : width,
    .height = desc->turn.transpose ? width : height };
  gsize count = 1 + RANDOM_INDEX (2);
  guint padding_mode = RANDOM_INDEX (3);

  if (RANDOM_INDEX (3) == 0) {
    out.width = 1 + RANDOM_INDEX (out.width + 9);
    out.height = 1 + RANDOM_INDEX (out.height + 9);
  }

  gsize in_size = randomize_layout (&in, desc, count, padding_mode, rand),
        out_size = randomize_layout (&out, desc, count, padding_mode, rand);
  g_autofree guint8 *data = support_make_noise (rand, ACCEL_FORMAT_U8, in_size);
  g_autofree guint8 *expected = memset (g_malloc (out_size), POISON, out_size);
  for (gsize row = 0; row < count * out.height; row++) {
    gsize matrix = row / out.height, y = row % out.height;
    guint8 *to = expected + out.span.offset + matrix * out.step + y * out.stride;

    for (gsize x = 0; x < out.width; x += desc->sampling ? 2 : 1, to += desc->entry_bytes)
      compute_reference_element (desc, &in, data + in.span.offset + matrix * in.step, x, y, to);
  }

  g_autoptr (AccelBuffer) input = support_buffer_new (client, data, in_size);
  g_autoptr (AccelBuffer) output = support_buffer_new (client, NULL, out_size);
  in.span.buffer = input;
  out.span.buffer = output;
  ASSERT_OK (accel_transpose_run (plan, &in, &out, count, &error));

  g_autofree guint8 *actual = support_buffer_read (output);
  if (memcmp (actual, expected, out_size) != 0)
    g_error ("%u by %u to %u by %u, %u bytes, sampling %d, orientation %d%d%d", width, height,
        out.width, out.height, desc->entry_bytes, desc->sampling, desc->turn.transpose,
        desc->turn.flip_x, desc->turn.flip_y);
}

static void
test_every_orientation (void)
{
  static const guint element_types[][2] = { { 1, 0 }, { 2, 0 }, { 3, 0 }, { 4, 0 }, { 8, 0 },
    { 1, ACCEL_SAMPLING_422_CHROMA }, { 4, ACCEL_SAMPLING_YUY2 }, { 4, ACCEL_SAMPLING_UYVY } };
  static const guint sizes[][2] = { { 1, 1 }, { 1, 7 }, { 2, 2 }, { 40000, 2 }, { 2, 40000 },
    { 2500, 6 }, { 6, 2500 }, { 1100, 3 }, { 3, 1100 }, { 64, 64 }, { 128, 256 }, { 1283, 721 } };
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (AccelClient) client = accel_client_new (device, 3);

  for (guint i = 0; i < 8 * G_N_ELEMENTS (element_types); i++) {
    AccelTransposeDesc desc = { { i % 2 == 1, i / 2 % 2 == 1, i / 4 % 2 == 1 },
      element_types[i / 8][0], element_types[i / 8][1], { 1, 2, 1, 4, 5, 6, 7, 8 } };
    g_autoptr (AccelTranspose) plan = NULL;

    desc.fill[3] = desc.sampling ? 2 : 4;
    ASSERT_OK (plan = accel_transpose_new (client, &desc, &error));
    for (guint s = 0; s < (i % support_get_subsample () ? 3 : G_N_ELEMENTS (sizes)); s++)
      check_transpose (client, plan, &desc, support_limit_length (sizes[s][0]),
          support_limit_length (sizes[s][1]), rand);
    for (guint s = 0; s < 20; s += support_get_subsample ()) {
      guint width = 1 + RANDOM_INDEX (support_limit_length (300)),
            height = 1 + RANDOM_INDEX (support_limit_length (300));

      check_transpose (client, plan, &desc, width, height, rand);
    }
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  device = support_open_device ();
  g_test_add_func ("/transpose/every-orientation", test_every_orientation);

  int status = g_test_run ();
  accel_device_unref (device);
  return status;
}
