/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/conformance/recorder.h"

#include <math.h>

static void
record_buffer (Recorder *self, GstBuffer *buffer)
{
  const GstReferenceTimestampMeta *meta = gst_buffer_get_reference_timestamp_meta (buffer, NULL);
  GstClockTime pts = GST_BUFFER_PTS (buffer);
  OutputBuffer entry = { pts,
    pts + (GST_BUFFER_DURATION_IS_VALID (buffer) ? GST_BUFFER_DURATION (buffer) : 0),
    gst_segment_to_running_time (&self->segment, GST_FORMAT_TIME, pts), self->bytes->len,
    GST_BUFFER_IS_DISCONT (buffer), meta ? meta->timestamp : GST_CLOCK_TIME_NONE };
  gsize size = gst_buffer_get_size (buffer);

  g_assert_true (GST_CLOCK_TIME_IS_VALID (pts));
  g_array_append_val (self->buffers, entry);
  g_byte_array_set_size (self->bytes, entry.first_byte + size);
  g_assert_cmpuint (
      gst_buffer_extract (buffer, 0, self->bytes->data + entry.first_byte, size), ==, size);
}

static GstPadProbeReturn
record_output (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Recorder *self = data;
  GstClockTime duration = 0;
  GstCaps *caps = NULL;

  if (GST_IS_BUFFER (info->data)) {
    record_buffer (self, info->data);
    return GST_PAD_PROBE_DROP;
  }
  if (GST_EVENT_TYPE (info->data) == GST_EVENT_SEGMENT)
    gst_event_copy_segment (info->data, &self->segment);
  if (GST_EVENT_TYPE (info->data) == GST_EVENT_CAPS) {
    gst_event_parse_caps (info->data, &caps);
    gst_caps_replace (&self->caps, caps);
    ASSERT_OK (gst_accel_stream_info_from_caps (&self->output, caps, &error));
  }
  if (GST_EVENT_TYPE (info->data) == GST_EVENT_GAP) {
    gst_event_parse_gap (info->data, NULL, &duration);
    self->n_gap_events++;
    self->gap_duration += duration;
  }
  return GST_PAD_PROBE_OK;
}

static void
make_input (Recorder *self)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  const AccelFormatInfo *format = accel_format_info (self->input.format);
  gboolean is_signal = gst_accel_media_type_is_signal (self->input.media_type);

  self->third = is_signal ? 2000 : 12;
  self->frame_size = gst_accel_stream_info_get_frame_size (&self->input);

  gsize count = 3 * self->third * self->frame_size / format->bytes;
  self->data = support_make_noise (rand, self->input.format, count);
  /* A carrier keeps the phase of IQ away from the point where rounding would wrap it. */
  for (gsize i = 0; self->input.format == ACCEL_FORMAT_CF32 && is_signal && i < count; i++)
    ((float *) self->data)[2 * i] += 2;
}

Recorder *
recorder_new (const ElementCase *config, gboolean reference, const char *assignment)
{
  g_autoptr (GString) line = g_string_new (config->launch);
  g_autoptr (GstCaps) caps = gst_caps_from_string (config->caps);
  Recorder *self = g_new0 (Recorder, 1);

  if (reference)
    g_string_replace (line, "@", "backend=cpu", 0);
  *self = (Recorder){ config, harness_new (line->str, NULL),
    .rand = reference ? NULL : g_rand_new_with_seed (2), .bytes = g_byte_array_new (),
    .buffers = g_array_new (FALSE, FALSE, sizeof (OutputBuffer)) };
  self->subject = gst_bin_get_by_name (GST_BIN (self->harness->element), "subject");
  gst_pad_add_probe (self->harness->sinkpad,
      GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, record_output, self, NULL);
  gst_harness_set_live (self->harness, FALSE);
  ASSERT_OK (gst_accel_stream_info_from_caps (&self->input, caps, &error));
  make_input (self);
  if (assignment)
    recorder_set_property (self, assignment);
  gst_segment_init (&self->segment, GST_FORMAT_TIME);
  recorder_push_event (self, gst_event_new_caps (caps));
  recorder_push_event (self, gst_event_new_segment (&self->segment));
  return self;
}

void
recorder_free (Recorder *self)
{
  gst_object_unref (self->subject);
  gst_harness_teardown (self->harness);
  g_clear_pointer (&self->rand, g_rand_free);
  g_byte_array_unref (self->bytes);
  g_array_unref (self->buffers);
  gst_clear_caps (&self->caps);
  g_free (self->data);
  g_free (self);
}

void
recorder_set_property (const Recorder *self, const char *assignment)
{
  g_auto (GStrv) words = g_strsplit (assignment, "=", 2);

  g_assert_nonnull (g_object_class_find_property (G_OBJECT_GET_CLASS (self->subject), words[0]));
  gst_util_set_object_arg (G_OBJECT (self->subject), words[0], words[1]);
}

GstClockTime
recorder_get_time (const Recorder *self, gint64 frame)
{
  return START_TIME +
      gst_util_uint64_scale_round (frame + self->shift, GST_SECOND, (guint64) self->input.rate);
}

GstBuffer *
recorder_make_buffer (const Recorder *self, gsize begin, gsize end, PushFlags flags)
{
  gsize size = (end - begin) * self->frame_size;
  GstBuffer *buffer = flags & PUSH_ZEROS
      ? make_zero_buffer (size)
      : make_buffer (self->data + begin * self->frame_size, size);

  if (!(flags & PUSH_NO_TIMESTAMPS)) {
    GST_BUFFER_PTS (buffer) = recorder_get_time (self, (gint64) begin);
    GST_BUFFER_DURATION (buffer) = recorder_get_time (self, (gint64) end) - GST_BUFFER_PTS (buffer);
  }
  if (!(flags & PUSH_NO_OFFSETS)) {
    GST_BUFFER_OFFSET (buffer) = begin + self->shift;
    GST_BUFFER_OFFSET_END (buffer) = end + self->shift;
  }
  if (flags & PUSH_DISCONT)
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DISCONT);
  if (flags & PUSH_REFERENCE) {
    g_autoptr (GstCaps) clock = gst_caps_new_empty_simple ("timestamp/x-unix");

    gst_buffer_add_reference_timestamp_meta (
        buffer, clock, GST_BUFFER_PTS (buffer) + REFERENCE_OFFSET, GST_CLOCK_TIME_NONE);
  }
  return buffer;
}

/* An aggregator answers a serialized query once its thread has taken what came before. */
static void
wait_until_idle (const Recorder *self)
{
  g_autoptr (GstQuery) query = gst_query_new_drain ();

  gst_pad_peer_query (self->harness->srcpad, query);
}

void
recorder_push (Recorder *self, gsize begin, gsize end, PushFlags flags)
{
  for (gsize next = 0; begin < end; begin = next, flags &= ~PUSH_DISCONT) {
    next = self->input.media_type == GST_ACCEL_MEDIA_VIDEO ? begin + 1
        : self->rand                                       ? begin + 1 +
            RANDOM_INDEX_FROM (self->rand, 1 + RANDOM_INDEX_FROM (self->rand, self->third / 2))
                     : end;
    next = MIN (next, end);
    push_ok (self->harness, recorder_make_buffer (self, begin, next, flags));
  }
  wait_until_idle (self);
}

void
recorder_push_event (const Recorder *self, GstEvent *event)
{
  g_assert_true (gst_harness_push_event (self->harness, event));
}

void
recorder_seek (Recorder *self, double rate)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.rate = rate;
  segment.start = segment.time = segment.position = START_TIME;
  segment.stop = recorder_get_time (self, 3 * (gint64) self->third);
  recorder_push_event (self, gst_event_new_flush_start ());
  recorder_push_event (self, gst_event_new_flush_stop (TRUE));
  g_byte_array_set_size (self->bytes, 0);
  g_array_set_size (self->buffers, 0);
  recorder_push_event (self, gst_event_new_segment (&segment));
}

void
recorder_finish (Recorder *self, guint n_warnings)
{
  GstBus *bus = GST_ELEMENT_BUS (self->harness->element);
  GstClockTime end = 0;

  g_byte_array_unref (pull_until_eos (self->harness));
  for (GstMessage *message = NULL;
       (message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR | GST_MESSAGE_WARNING));) {
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR || n_warnings-- == 0)
      g_error (
          "Unexpected message: %s", gst_structure_to_string (gst_message_get_structure (message)));
    gst_message_unref (message);
  }
  g_assert_cmpuint (n_warnings, ==, 0);

  /* Output without a rate has several buffers for one time. */
  for (guint i = 0; i < self->buffers->len && self->segment.rate > 0; i++) {
    const OutputBuffer *buffer = recorder_get_buffer (self, (gint) i);

    g_assert_cmpuint (buffer->pts, >=, end);
    g_assert_cmpuint (buffer->end, <=, self->segment.stop);
    end = self->output.rate > 0 ? buffer->end : buffer->pts;
  }
}

void
recorder_expect_values (
    const Recorder *self, gsize offset, const Recorder *expected, gsize expected_offset, gsize size)
{
  AccelFormat format = self->output.format;
  const AccelFormatInfo *info = accel_format_info (format);
  const guint8 *actual = self->bytes->data + offset,
               *reference = expected->bytes->data + expected_offset;
  gsize count = size / info->bytes * info->parts;
  double peak = 0;

  g_assert_cmpuint (offset + size, <=, self->bytes->len);
  g_assert_cmpuint (expected_offset + size, <=, expected->bytes->len);
  for (gsize i = 0; i < count; i++)
    peak = MAX (peak, fabs (support_decode (format, reference, i)));
  for (gsize i = 0; i < count; i++) {
    double a = support_decode (format, actual, i), b = support_decode (format, reference, i);

    if (!(fabs (a - b) <= (info->most ? 1.01 / info->full_scale : 2e-5 * MAX (peak, 1))))
      g_error ("Value %" G_GSIZE_FORMAT " of %" G_GSIZE_FORMAT " from byte %" G_GSIZE_FORMAT
               " is %g; expected %g",
          i, count, offset, a, b);
  }
}
