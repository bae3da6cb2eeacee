/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Feeds one element case with timestamped frames, and records what comes out. */
#pragma once

#include "tests/conformance/cases.h"
#include "tests/elements/common.h"

/* The timestamp of input frame 0. */
#define START_TIME GST_SECOND

typedef struct {
  GstClockTime pts, end, running_time;
  gsize first_byte;
  gboolean discont;
  GstClockTime reference; /* its reference timestamp, if it has one */
} OutputBuffer;

typedef enum {
  PUSH_DISCONT = 1 << 0,
  PUSH_NO_OFFSETS = 1 << 1,
  PUSH_NO_TIMESTAMPS = 1 << 2,
  PUSH_ZEROS = 1 << 3,
  PUSH_REFERENCE = 1 << 4, /* with a reference timestamp of PTS + REFERENCE_OFFSET */
} PushFlags;

#define REFERENCE_OFFSET (1000 * GST_SECOND)

typedef struct {
  const ElementCase *config;
  GstHarness *harness;
  GstElement *subject;
  GstAccelStreamInfo input, output;
  guint8 *data; /* the input: 3 * third frames of noise, the same for every recorder of a case */
  gsize third, frame_size;
  gint64 shift; /* frames to add to the timestamps and offsets of the input */
  GRand *rand; /* splits the input into buffers; NULL keeps it in one */

  GByteArray *bytes;
  GArray *buffers; /* of OutputBuffer */
  GstSegment segment;
  GstCaps *caps;
  guint n_gap_events;
  GstClockTime gap_duration; /* of all of them */
} Recorder;

/* The @reference runs on the CPU, and splits nothing.
 * @assignment, "property=value", may be NULL. */
Recorder *recorder_new (const ElementCase *config, gboolean reference, const char *assignment);
void recorder_free (Recorder *self);

void recorder_set_property (const Recorder *self, const char *assignment);
GstClockTime recorder_get_time (const Recorder *self, gint64 frame);
GstBuffer *recorder_make_buffer (const Recorder *self, gsize begin, gsize end, PushFlags flags);

/* Pushes frames @begin to @end - 1, and waits until the element has processed them. */
void recorder_push (Recorder *self, gsize begin, gsize end, PushFlags flags);
void recorder_push_event (const Recorder *self, GstEvent *event);

/* Flushes, forgets the output so far, and starts a segment of the whole input at @rate. */
void recorder_seek (Recorder *self, double rate);

/* Ends the stream, and checks that its timestamps ascend and that it had @n_warnings. */
void recorder_finish (Recorder *self, guint n_warnings);

/* Asserts that @size bytes of output from @offset have the values of @expected's from
 * @expected_offset. */
void recorder_expect_values (const Recorder *self, gsize offset, const Recorder *expected,
    gsize expected_offset, gsize size);

static inline const OutputBuffer *
recorder_get_buffer (const Recorder *self, gint index)
{
  g_assert_cmpuint (self->buffers->len, >, 0);
  return &g_array_index (
      self->buffers, OutputBuffer, index < 0 ? self->buffers->len + index : (guint) index);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Recorder, recorder_free)
