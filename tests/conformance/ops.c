/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The contract of accel/core/op.h, for one operation case. Each check compares the back end under
 * test, fed in random chunks, with the CPU fed in one. */
#include <math.h>

#include "tests/conformance/cases.h"
#include "tests/conformance/checks.h"
#include "tests/support/support.h"

#define N_FRAMES ((gsize) 6000)
#define MAX_DRAIN 50

typedef struct {
  const OpCase *config;
  AccelClient *client;
  AccelOp *op;
  AccelBuffer *input;
  GRand *rand; /* splits the input; NULL keeps it in one chunk */
  GArray *output; /* of floats */
  gsize n_floats; /* in an output frame */
} Fixture;

static void
clear_fixture (Fixture *self)
{
  accel_op_free (self->op);
  accel_buffer_unref (self->input);
  accel_client_unref (self->client);
  g_clear_pointer (&self->rand, g_rand_free);
  g_array_unref (self->output);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Fixture, clear_fixture)

static Fixture
make_fixture (const OpCase *config, gboolean reference, guint variant)
{
  g_autoptr (AccelDevice) device =
      reference ? accel_device_open_cpu (NULL) : support_open_device ();
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  gsize count = N_FRAMES * config->n_values;
  g_autofree float *noise = support_make_noise (rand, config->format, count);
  Fixture self = { config, accel_client_new (device, 0),
    .rand = reference ? NULL : g_rand_new_with_seed (2),
    .output = g_array_new (FALSE, TRUE, sizeof (float)) };

  /* A carrier keeps the phase of IQ away from the point where rounding would wrap it. */
  for (gsize i = 0; config->format == ACCEL_FORMAT_CF32 && i < count; i++)
    noise[2 * i] += 2;
  self.input =
      support_buffer_new (self.client, noise, count * accel_format_info (config->format)->bytes);
  ASSERT_OK (self.op = config->create (variant, &error));
  ASSERT_OK (accel_op_prepare (self.op, self.client, &error));
  self.n_floats = (gsize) config->n_output_values * accel_format_info (self.op->info.format)->parts;
  g_assert_cmpint (accel_format_info (self.op->info.format)->storage, ==, ACCEL_FORMAT_F32);
  return self;
}

/* Processes @input or, without one, drains. Returns the count of output frames. */
static gsize
run_once (Fixture *self, const AccelChunk *input)
{
  gsize capacity = input ? accel_op_count (self->op, input->n_frames)
                         : accel_op_count_drain (self->op, MAX_DRAIN);
  g_autoptr (AccelBuffer) buffer =
      support_buffer_new (self->client, NULL, (capacity + 1) * self->n_floats * sizeof (float));
  AccelChunk output = { capacity,
    { accel_span_slice (
        accel_buffer_span (buffer), 0, capacity * self->n_floats * sizeof (float)) },
    .channel_stride = 1 };
  gssize count = 0;

  if (input || capacity > 0)
    ASSERT_OK ((count = input ? accel_op_process (self->op, input, &output, &error)
                              : accel_op_drain (self->op, MAX_DRAIN, &output, &error)) >= 0);
  g_assert_cmpuint (count, <=, capacity);
  g_assert_true (!input || (gsize) count == capacity);

  g_autofree float *values = support_buffer_read (buffer);
  g_assert_true (isnan (values[capacity * self->n_floats]));
  g_array_append_vals (self->output, values, count * self->n_floats);
  return count;
}

static void
process_frames (Fixture *self, gsize begin, gsize end, gboolean missing)
{
  gsize frame_size =
      (gsize) self->config->n_values * accel_format_info (self->config->format)->bytes;

  for (gsize count = 0; begin < end; begin += count) {
    count = self->rand
        ? 1 + RANDOM_INDEX_FROM (self->rand, 1 + RANDOM_INDEX_FROM (self->rand, 1000))
        : end;
    count = MIN (count, end - begin);

    AccelChunk input = { count, .channel_stride = 1, .missing = missing };
    if (!missing)
      input.planes[0] = accel_span_from (accel_buffer_span (self->input), begin * frame_size);
    run_once (self, &input);
  }
}

static void
process_to_end (Fixture *self, gsize begin)
{
  process_frames (self, begin, N_FRAMES, FALSE);
  while (run_once (self, NULL) > 0)
    continue;
}

/* The last @count floats of both. */
static void
expect_values (const Fixture *self, const Fixture *expected, gsize count)
{
  const float *a = (float *) self->output->data + self->output->len - count,
              *b = (float *) expected->output->data + expected->output->len - count;
  float peak = 1;

  g_assert_cmpuint (count, >, 0);
  for (gsize i = 0; i < count; i++)
    peak = MAX (peak, fabsf (b[i]));
  for (gsize i = 0; i < count; i++)
    g_assert_cmpfloat_with_epsilon (a[i], b[i], 2e-5 * peak);
}

static void
expect_same (const Fixture *self, const Fixture *expected)
{
  g_assert_cmpuint (self->output->len, ==, expected->output->len);
  expect_values (self, expected, self->output->len);
}

static void
update_op (Fixture *self, guint variant)
{
  g_autoptr (AccelOp) target = self->config->create (variant, NULL);

  ASSERT_OK (accel_op_update (&self->op, &target, &error));
}

static void
check_skip (const OpCase *config)
{
  g_auto (Fixture) f = make_fixture (config, FALSE, 0), expected = make_fixture (config, TRUE, 0);
  gsize history = f.op->info.history, n_skipped = 12345;

  process_frames (&expected, 0, N_FRAMES / 3, FALSE);
  process_frames (&expected, 0, history + n_skipped, TRUE);
  process_to_end (&expected, N_FRAMES / 3);

  process_frames (&f, 0, N_FRAMES / 3, FALSE);
  process_frames (&f, 0, history, TRUE);

  gsize resumed = f.output->len + accel_op_skip (f.op, n_skipped) * f.n_floats;
  g_array_set_size (f.output, resumed);
  process_to_end (&f, N_FRAMES / 3);
  g_assert_cmpuint (f.output->len, ==, expected.output->len);
  expect_values (&f, &expected, f.output->len - resumed);
}

/* Drops the tail, whose length is a parameter, and returns the count of floats after the @delay. */
static gsize
truncate_output (Fixture *self, gint64 delay)
{
  gsize count = N_FRAMES * self->op->info.rate_n / self->op->info.rate_d -
      self->op->info.origin / self->op->info.rate_d;

  g_assert_cmpuint ((delay + count - 1) * self->n_floats, <=, self->output->len);
  g_array_set_size (self->output, (delay + count - 1) * self->n_floats);
  return (count - 1) * self->n_floats;
}

static void
check_update (const OpCase *config)
{
  g_auto (Fixture) f = make_fixture (config, FALSE, 0), expected = make_fixture (config, TRUE, 1);
  gint64 delay = f.op->info.delay;

  process_to_end (&expected, 0);
  process_frames (&f, 0, N_FRAMES / 3, FALSE);
  update_op (&f, 1);
  process_to_end (&f, N_FRAMES / 3);

  gsize count = truncate_output (&f, delay);
  truncate_output (&expected, expected.op->info.delay);
  if (!(config->flags & CASE_OSCILLATES))
    expect_values (&f, &expected, count / 6);
}

void
check_op (gconstpointer data)
{
  const OpCase *config = data;
  g_auto (Fixture) f = make_fixture (config, FALSE, 0), expected = make_fixture (config, TRUE, 0);

  process_to_end (&expected, 0);
  process_to_end (&f, 0);
  expect_same (&f, &expected);

  /* Neither what came before a reset nor an update to the same parameters leaves a trace. */
  accel_op_reset (f.op, 0);
  process_frames (&f, 7, N_FRAMES / 3, FALSE);
  accel_op_reset (f.op, 0);
  g_array_set_size (f.output, 0);
  process_frames (&f, 0, N_FRAMES / 3, FALSE);
  update_op (&f, 0);
  process_to_end (&f, N_FRAMES / 3);
  expect_same (&f, &expected);

  check_skip (config);
  check_update (config);
}
