/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tests the sampler against a scalar reference: integers exactly, floats to rounding error. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/core/sampler-reference.h"

#define RANDOM(n) RANDOM_INDEX_FROM (generator, n)

static AccelClient *client;
static GRand *generator;
static gboolean rotate_indices; /* every index is a rotation and a zoom about the center */

typedef struct {
  AccelFormat format;
  guint channels;
} Entry;

static const Entry entries[] = { { ACCEL_FORMAT_U8, 1 }, { ACCEL_FORMAT_U8, 2 },
  { ACCEL_FORMAT_U8, 3 }, { ACCEL_FORMAT_U8, 4 }, { ACCEL_FORMAT_S8, 1 }, { ACCEL_FORMAT_U16, 1 },
  { ACCEL_FORMAT_S16, 1 }, { ACCEL_FORMAT_U10_HIGH, 2 }, { ACCEL_FORMAT_U32, 1 },
  { ACCEL_FORMAT_S32, 1 }, { ACCEL_FORMAT_F32, 1 }, { ACCEL_FORMAT_CF32, 1 } };
static const AccelFormat indices[] = { ACCEL_FORMAT_U16, ACCEL_FORMAT_U32, ACCEL_FORMAT_S32,
  ACCEL_FORMAT_F32 };

/* Entries, indices, fractions and transposes; times 5 layouts and 16 borders in 2-D, and 4 in 1-D.
 */
#define COMBINATIONS (12 * 4 * 3 * 2 * (5 * 16 + 4))

static AccelSamplerDesc
make_desc (guint index)
{
  guint modes = index / (12 * 4 * 3 * 2);
  gboolean is_1d = modes >= 5 * 16;
  AccelSamplerDesc desc = { is_1d ? 1 : 2, entries[index % 12].format, entries[index % 12].channels,
    .index_format = indices[index / 12 % 4], .layout = is_1d ? ACCEL_INDEX_PAIRS : modes / 16,
    .fraction = index / 48 % 3, .borders = { modes % 4, modes / 4 % 4 },
    .transpose = index / 144 % 2 == 1, .fill = { 1, 2, 3, 4, 5, 6, 7, 8 } };
  const AccelFormatInfo *info = accel_format_info (desc.format);

  desc.fraction_bits = desc.index_format == ACCEL_FORMAT_F32 && RANDOM (4) ? 0 : RANDOM (17);
  desc.swapped = info->bytes == 2 && RANDOM (4) == 0;
  desc.skip = desc.channels > 1 && RANDOM (4) == 0 ? 0xa : 0;
  desc.prepared_table = RANDOM (4) == 0;
  desc.prepared_index = !is_1d && RANDOM (3) == 0;
  for (guint a = 0; a < 2; a++)
    desc.offsets[a] = RANDOM (2)
        ? 0
        : g_rand_int_range (generator, -3, 2) * (1 << desc.fraction_bits) + (gint32) RANDOM (2);
  if (!is_1d && RANDOM (5) == 0) {
    /* With at most 4 fraction bits, chroma positions are exact in floats. */
    desc.fraction_bits = MIN (desc.fraction_bits, 4);
    desc.offsets[0] = desc.offsets[1] = -2 * (1 << desc.fraction_bits);
    desc.sitings[0] = RANDOM (3);
    desc.sitings[1] = 1 + RANDOM (2) - (desc.sitings[0] && RANDOM (2));
  } else if (desc.index_format == ACCEL_FORMAT_U32 && RANDOM (8) == 0) {
    desc.offsets[0] = G_MININT32;
  }
  return desc;
}

static gboolean
is_chroma (const AccelSamplerDesc *desc)
{
  return desc->sitings[0] || desc->sitings[1];
}

/* A position that is mostly within the table, and often on or just outside one of its ends. */
static double
make_edge_position (const AccelSamplerDesc *desc, double size)
{
  static const double extremes[] = { NAN, INFINITY, -INFINITY, 1e30, -1e30, 3e9, -3e9, 0x1p30,
    70000.25 };
  double epsilon = desc->index_format == ACCEL_FORMAT_F32 ? exp2 (-(double) RANDOM (21))
                                                          : exp2 (-(double) desc->fraction_bits);

  switch (RANDOM (12)) {
    case 0:
      return -epsilon;
    case 1:
      return size - 1;
    case 2:
      return size - 1 + epsilon;
    case 3:
      return RANDOM (2 * size + 4) / 2.0 - 1;
    case 4:
      return is_chroma (desc) ? 0 : extremes[RANDOM (G_N_ELEMENTS (extremes))];
    default:
      return g_rand_double_range (generator, -1, size);
  }
}

static void
store_index (const AccelSamplerDesc *desc, gpointer address, double position, gint32 offset)
{
  double value = position * (1 << desc->fraction_bits) - offset;
  const AccelFormatInfo *info = accel_format_info (desc->index_format);
  gint64 integer =
      isnan (value) ? 0 : llround (CLAMP (value, (double) info->least, (double) info->most));

  if (desc->index_format == ACCEL_FORMAT_F32)
    *(float *) address = (float) (is_chroma (desc) ? round (value * 16) / 16 : value);
  else if (info->bytes == 2)
    *(guint16 *) address = integer;
  else
    *(guint32 *) address = integer;
}

static void
fill_index (const AccelSamplerDesc *desc, const AccelSampleTask *task, const guint grid[2],
    const guint sizes[2])
{
  gboolean smooth = rotate_indices || RANDOM (2) || (desc->prepared_index && RANDOM (2));
  double angle = rotate_indices ? g_rand_double (generator) * 2 * G_PI : 0;
  double zoom = rotate_indices ? g_rand_double_range (generator, 0.2, 3.5) : 0;

  for (gsize matrix = 0; matrix < (task->index.step ? task->count : 1); matrix++) {
    for (guint axis = 0; axis < MIN (desc->dimensions, 2); axis++) {
      double size = sizes[axis], start = g_rand_double_range (generator, -0.2, 0.4) * size;
      double slope_x = g_rand_double (generator) * size / grid[0] * (axis ? 0.2 : 1);
      double slope_y = g_rand_double_range (generator, -0.2, 1) * size / grid[1] * (axis ? 1 : 0.2);

      if (rotate_indices) {
        slope_x = zoom * cos (angle - axis * G_PI_2);
        slope_y = -zoom * sin (angle - axis * G_PI_2);
        start = (size - slope_x * grid[0] - slope_y * grid[1]) / 2;
      }
      if (desc->layout >= ACCEL_INDEX_ORIGIN)
        store_index (desc, reference_get_index_address (desc, &task->index, matrix, axis, 0, 0),
            smooth ? start : make_edge_position (desc, size), desc->offsets[axis]);
      if (desc->layout == ACCEL_INDEX_STEPS)
        store_index (desc, reference_get_index_address (desc, &task->index, matrix, axis, 1, 0),
            axis ? slope_y : slope_x, 0);
      for (gsize i = 0; desc->layout < ACCEL_INDEX_ORIGIN && i < (gsize) grid[0] * grid[1]; i++) {
        gsize x = i % grid[0], y = i / grid[0];

        store_index (desc, reference_get_index_address (desc, &task->index, matrix, axis, x, y),
            smooth ? start + slope_x * (double) x + slope_y * (double) y +
                    0.4 * g_rand_double (generator)
                   : make_edge_position (desc, size),
            desc->offsets[axis]);
      }
    }
  }
}

/* Host memory of the exact size, so that sanitizers detect any access outside it. */
static AccelSpan
make_noise_span (AccelFormat format, gsize offset, gsize size)
{
  gsize bytes = accel_format_info (format)->bytes;
  g_autofree guint8 *noise = support_make_noise (generator, format, (offset + size) / bytes + 1);

  for (gsize i = 0; format == ACCEL_FORMAT_U10_HIGH && i < (offset + size) / 2; i++)
    ((guint16 *) noise)[i] &= 0xc0c0;
  return (AccelSpan){ NULL, g_memdup2 (noise, offset + size), offset, size };
}

static AccelMatrix
make_noise_matrix (
    const AccelSamplerDesc *desc, guint width, guint height, gsize count, gsize extra_bytes)
{
  const AccelFormatInfo *info = accel_format_info (desc->format);
  gsize value = info->bytes / info->parts, row = (gsize) width * info->bytes * desc->channels;
  gboolean aligned = RANDOM (2);
  AccelMatrix matrix = { .width = width, .height = height };

  matrix.stride = aligned ? (row + 7) / 8 * 8 : row + RANDOM (4) * value;
  matrix.step = matrix.stride * height + (aligned ? 0 : RANDOM (3) * value);
  matrix.span = make_noise_span (desc->format, aligned ? 0 : RANDOM (4) * value,
      (count - 1) * matrix.step + (height - 1) * matrix.stride + row + extra_bytes);
  return matrix;
}

static void
compare_outputs (
    const AccelSamplerDesc *desc, const guint8 *actual, const guint8 *expected, gsize size)
{
  gboolean is_float = accel_format_info (desc->format)->most == 0;

  for (gsize i = 0; i < (is_float ? size / sizeof (float) : size); i++)
    if (is_float ? !(fabsf (((const float *) actual)[i] - ((const float *) expected)[i]) < 1e-6)
                 : actual[i] != expected[i])
      g_error ("Value %zu of %zu differs: %u-D, %u of %s, index %s.%u in layout %d, fraction %d, "
               "borders %d %d, sitings %d %d, transpose %d, prepared %d %d",
          i, size, desc->dimensions, desc->channels, accel_format_info (desc->format)->name,
          accel_format_info (desc->index_format)->name, desc->fraction_bits, desc->layout,
          desc->fraction, desc->borders[0], desc->borders[1], desc->sitings[0], desc->sitings[1],
          desc->transpose, desc->prepared_table, desc->prepared_index);
}

static void
run_and_compare (const AccelSamplerDesc *desc, AccelSampleTask task)
{
  AccelSpan expected = task.output.span;
  gsize size = expected.offset + expected.size;
  g_autoptr (AccelBuffer) output = support_buffer_new (client, expected.host, size);

  reference_sample (desc, &task);
  task.output.span = accel_span_from (accel_buffer_span (output), expected.offset);
  if (desc->prepared_table)
    ASSERT_OK (accel_sampler_prepare_table (task.plan, &task.table, &error));
  if (desc->prepared_index)
    ASSERT_OK (accel_sampler_prepare_index (&task, &error));
  ASSERT_OK (accel_sampler_run (&task, &error));

  g_autofree guint8 *actual = support_buffer_read (output);
  compare_outputs (desc, actual, expected.host, size);
}

/* @sizes are the table's and @grid is the index's, both of luma. */
static void
check_random_task (
    AccelSampler *plan, const AccelSamplerDesc *desc, const guint sizes[2], const guint grid[2])
{
  const AccelFormatInfo *info = accel_format_info (desc->format);
  gsize index_bytes = accel_format_info (desc->index_format)->bytes;
  gboolean transposed = desc->transpose, prepared = desc->prepared_table || desc->prepared_index;
  AccelSampleTask task = { plan, 1 + RANDOM (3) / 2,
    .luma = { { sizes[0], sizes[1] }, { grid[transposed], grid[!transposed] } } };
  guint table[2], output[2];

  for (guint a = 0; a < 2; a++) {
    table[a] = desc->sitings[a] ? (sizes[a] + 1) / 2 : sizes[a];
    output[a] = desc->sitings[a] ? (task.luma.output[a] + 1) / 2 : task.luma.output[a];
  }
  task.advance = prepared || RANDOM (3) ? 0 : (gsize) RANDOM (9) * info->bytes;
  task.table = make_noise_matrix (desc, table[0], desc->dimensions == 2 ? table[1] : 1, task.count,
      task.advance * (grid[1] - 1));
  task.table.step *= !desc->prepared_table;
  task.table.stride *= RANDOM (10) > 0;
  task.output = make_noise_matrix (desc, output[0], output[1], task.count, 0);
  task.index.stride = ((gsize) grid[0] * 2 * index_bytes + 63) / 64 * 64 + RANDOM (2) * index_bytes;
  task.index.step = desc->prepared_index || RANDOM (2) ? 0 : task.index.stride * grid[1];
  task.index.span = make_noise_span (ACCEL_FORMAT_U8, 0, task.index.stride * grid[1] * task.count);
  task.index.y = make_noise_span (ACCEL_FORMAT_U8, index_bytes, task.index.span.size);
  fill_index (desc, &task, grid, sizes);
  run_and_compare (desc, task);
  g_free (task.table.span.host);
  g_free (task.output.span.host);
  g_free (task.index.span.host);
  g_free (task.index.y.host);
}

/* TEST_CASES limits the case count. The prime stride visits each combination once, out of order. */
static void
test_combinations (void)
{
  guint cases = support_count_cases (COMBINATIONS);
  /* TEST_CASES is set where plans are slow to build, so each then runs several tasks. */
  guint n_rounds = cases * support_get_subsample () < COMBINATIONS ? 12 : 1;

  g_rand_set_seed (generator, 1);
  for (guint i = 0; i < cases; i++) {
    AccelSamplerDesc desc = make_desc (i * 7919 % COMBINATIONS);
    g_autoptr (AccelSampler) plan = NULL;

    ASSERT_OK (plan = accel_sampler_new (client, &desc, &error));
    for (guint round = 0; round < n_rounds; round++) {
      guint max_size = RANDOM (4) ? 70 : 3,
            sizes[] = { 1 + RANDOM (max_size), 1 + RANDOM (max_size) };
      guint grid[] = { 1 + RANDOM (support_limit_length (RANDOM (8) ? 80 : 600)),
        1 + RANDOM (support_limit_length (RANDOM (4) ? 19 : 2)) };

      check_random_task (plan, &desc, sizes, grid);
    }
  }
}

static void
test_large (void)
{
  static const guint shapes[][2] = { { 70001, 3 }, { 3, 70001 }, { 641, 479 } };

  g_rand_set_seed (generator, 2);
  for (guint i = 0; i < 4; i++) {
    AccelSamplerDesc desc = { 2, i < 3 ? ACCEL_FORMAT_U8 : ACCEL_FORMAT_U16, i < 3 ? 1 << i : 1,
      .index_format = i % 2 ? ACCEL_FORMAT_F32 : ACCEL_FORMAT_U32, .fraction_bits = i % 2 ? 0 : 8,
      .prepared_index = TRUE };
    g_autoptr (AccelSampler) plan = NULL;

    ASSERT_OK (plan = accel_sampler_new (client, &desc, &error));
    for (guint s = 0; s < 2 * G_N_ELEMENTS (shapes); s += support_get_subsample ())
      check_random_task (plan, &desc, shapes[s / 2], shapes[s / 2]);
  }
}

/* Prepared indices into bytes select fast paths by the table region that each tile reads. */
static void
test_rotations (void)
{
  g_rand_set_seed (generator, 3);
  rotate_indices = TRUE;
  for (guint channels = 1; channels <= 4; channels++) {
    AccelSamplerDesc desc = { 2, ACCEL_FORMAT_U8, channels, .index_format = ACCEL_FORMAT_F32,
      .prepared_index = TRUE };
    g_autoptr (AccelSampler) plan = NULL;

    ASSERT_OK (plan = accel_sampler_new (client, &desc, &error));
    for (guint round = 0; round < 150 / support_get_subsample () + 1; round++) {
      guint sizes[] = { 100 + RANDOM (200), 100 + RANDOM (100) };

      check_random_task (
          plan, &desc, sizes, (guint[]){ support_limit_length (165), support_limit_length (99) });
    }
  }
  rotate_indices = FALSE;
}

/* The first task makes a ramp of 65536 steps between two entries. The second reads it as its table,
 * and the third as its index. */
static void
test_chain (void)
{
  enum {
    N = 65536,
    BYTES = 2 * N
  };
  static const guint16 ends[] = { 0, 65535 }, reversed[] = { 65535, 0 };
  AccelSamplerDesc fraction_desc = { 1, ACCEL_FORMAT_U16, .index_format = ACCEL_FORMAT_U16,
    .fraction_bits = 16 };
  AccelSamplerDesc integer_desc = { 1, ACCEL_FORMAT_U16, .index_format = ACCEL_FORMAT_U16 };
  g_autoptr (AccelSampler) interpolating = accel_sampler_new (client, &fraction_desc, NULL);
  g_autoptr (AccelSampler) selecting = accel_sampler_new (client, &integer_desc, NULL);
  g_autoptr (AccelBuffer) buffer = support_buffer_new (client, NULL, (gsize) 3 * BYTES);
  g_autofree guint16 *ramp_index = g_new (guint16, N);
  AccelMatrix outputs[3];

  for (guint i = 0; i < N; i++)
    ramp_index[i] = i;
  for (gsize i = 0; i < 3; i++)
    outputs[i] = (AccelMatrix){ accel_span_slice (accel_buffer_span (buffer), i * BYTES, BYTES), N,
      1, 0, 0 };

  AccelIndex steps = { .span = accel_host_span (ramp_index, BYTES) };
  AccelSampleTask third = { interpolating, 1, { accel_host_span (reversed, 4), .width = 2 },
    .index.span = outputs[1].span, .output = outputs[2] };
  AccelSampleTask second = { selecting, 1, outputs[0], .index = steps, .output = outputs[1],
    .next = &third };
  AccelSampleTask first = { interpolating, 1, { accel_host_span (ends, 4), .width = 2 },
    .index = steps, .output = outputs[0], .next = &second };
  ASSERT_OK (accel_sampler_run (&first, &error));

  g_autofree guint16 *actual = support_buffer_read (buffer);
  for (guint i = 0; i < N; i++) {
    double ramp = floor (65535.0 * i / N + 0.5);

    g_assert_cmpfloat (actual[i], ==, ramp);
    g_assert_cmpfloat (actual[N + i], ==, ramp);
    g_assert_cmpfloat (actual[2 * N + i], ==, floor (65535 - 65535 * ramp / N + 0.5));
  }
}

static void
test_invalid_arguments (void)
{
  AccelSamplerDesc desc = { 2, ACCEL_FORMAT_F64, .index_format = ACCEL_FORMAT_F32 };
  g_autoptr (AccelBuffer) buffer = support_buffer_new (client, NULL, 64);
  AccelSpan span = accel_buffer_span (buffer);
  g_autoptr (GError) error = NULL;

  g_assert_null (accel_sampler_new (client, &desc, &error));
  g_assert_nonnull (strstr (error->message, "format=F64"));
  desc.format = ACCEL_FORMAT_U16;

  g_autoptr (AccelSampler) plan = accel_sampler_new (client, &desc, NULL);
  AccelMatrix valid = { span, 2, 2, 4, 0 };
  const AccelSampleTask tasks[] = {
    { plan, 1, { span, 8, 8, 16, 0 }, .index = { span, .stride = 16 }, .output = valid },
    { plan, 1, valid, .index = { span, .stride = 64 }, .output = valid },
    { plan, 1, valid, .index = { span, .stride = 16 }, .output = { span, 2, 2, 5, 0 } },
    { plan, 1, valid, 64, .index = { span, .stride = 16 }, .output = valid },
    { plan, 1, { span, 0, 2, 4, 0 }, .index = { span, .stride = 16 }, .output = valid },
  };
  for (guint i = 0; i < G_N_ELEMENTS (tasks); i++) {
    g_clear_error (&error);
    g_assert_false (accel_sampler_run (&tasks[i], &error));
    g_assert_error (error, ACCEL_ERROR, ACCEL_ERROR_INVALID);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_autoptr (AccelDevice) device = support_open_device ();
  client = accel_client_new (device, 3);
  generator = g_rand_new ();
  g_test_add_func ("/sampler/combinations", test_combinations);
  g_test_add_func ("/sampler/large", test_large);
  g_test_add_func ("/sampler/rotations", test_rotations);
  g_test_add_func ("/sampler/chain", test_chain);
  g_test_add_func ("/sampler/invalid-arguments", test_invalid_arguments);

  int status = g_test_run ();
  g_rand_free (generator);
  accel_client_unref (client);
  return status;
}
