/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stream rules of docs/streams.md, for one element case. Each check compares the back end under
 * test, fed in random buffers, with the CPU fed in one. */
#include <math.h>

#include "tests/conformance/checks.h"
#include "tests/conformance/recorder.h"

/* Timestamps are rounded to nanoseconds more than once. */
#define ASSERT_TIME(actual, expected) \
  g_assert_cmpint (ABS (GST_CLOCK_DIFF (actual, expected)), <=, 3)

static Recorder *
record_reference (const ElementCase *config, const char *assignment, PushFlags middle)
{
  Recorder *r = recorder_new (config, TRUE, assignment);

  recorder_push (r, 0, middle ? r->third : 3 * r->third, 0);
  if (middle) {
    recorder_push (r, r->third, 2 * r->third, middle);
    recorder_push (r, 2 * r->third, 3 * r->third, 0);
  }
  recorder_finish (r, 0);
  return r;
}

/* The same count of frames over the same time, with no gap and @n_discont flags after the first. */
static void
expect_timing (const Recorder *r, const Recorder *expected, guint n_discont)
{
  g_assert_cmpuint (r->bytes->len, ==, expected->bytes->len);
  ASSERT_TIME (recorder_get_buffer (r, 0)->pts, recorder_get_buffer (expected, 0)->pts);
  ASSERT_TIME (recorder_get_buffer (r, -1)->end, recorder_get_buffer (expected, -1)->end);
  for (gint i = 1; i < (gint) r->buffers->len; i++) {
    if (r->output.rate > 0)
      ASSERT_TIME (recorder_get_buffer (r, i)->pts, recorder_get_buffer (r, i - 1)->end);
    n_discont -= recorder_get_buffer (r, i)->discont;
  }
  g_assert_cmpint (n_discont, ==, 0);
  g_assert_cmpuint (r->gap_duration, ==, 0);
}

static void
expect_same (const Recorder *r, const Recorder *expected, guint n_discont)
{
  expect_timing (r, expected, n_discont);
  recorder_expect_values (r, 0, expected, 0, r->bytes->len);
}

static gboolean
has_one_output (const Recorder *expected)
{
  return expected->bytes->len == gst_accel_stream_info_get_frame_size (&expected->output);
}

static void
check_splits (Recorder *r, const Recorder *expected)
{
  /* However long an element accumulates, these let a sink preroll. */
  for (gsize i = 0; i < 10; i++)
    recorder_push (r, i, i + 1, 0);
  g_assert_cmpuint (r->buffers->len + r->n_gap_events, >, 0);
  push_ok (r->harness, gst_buffer_new ());
  recorder_push (r, 10, 2 * r->third, 0);
  recorder_push (r, 2 * r->third, 3 * r->third, PUSH_NO_TIMESTAMPS | PUSH_NO_OFFSETS);
  recorder_finish (r, 0);
  expect_same (r, expected, 0);
  ASSERT_TIME (recorder_get_buffer (r, 0)->pts, START_TIME);
}

static void
check_discont_without_jump (Recorder *r, const Recorder *expected)
{
  recorder_push (r, 0, r->third + 1, 0);
  recorder_push (r, r->third + 1, 3 * r->third, PUSH_DISCONT);
  recorder_finish (r, 0);
  expect_same (r, expected, !has_one_output (expected));
}

static void
check_heartbeat (Recorder *r, const Recorder *expected)
{
  recorder_push (r, 0, r->third + 1, 0);
  recorder_push_event (r, gst_event_new_gap (recorder_get_time (r, (gint64) r->third + 1), 0));
  recorder_push (r, r->third + 1, 3 * r->third, 0);
  recorder_finish (r, 0);
  expect_same (r, expected, 0);
}

/* The middle third was missing: the output is that for zeros, without most of that time. The
 * last third was pushed with @flags. */
static void
expect_gap (const Recorder *r, gboolean is_silence, PushFlags flags)
{
  g_autoptr (Recorder) zeros = record_reference (r->config, NULL, PUSH_ZEROS);
  GstClockTime begin = recorder_get_time (r, (gint64) r->third),
               end = recorder_get_time (r, 2 * (gint64) r->third);
  const OutputBuffer *after = NULL;

  ASSERT_TIME (recorder_get_buffer (r, -1)->end, recorder_get_buffer (zeros, -1)->end);
  if (has_one_output (zeros)) {
    g_assert_true (has_one_output (r));
    return;
  }
  for (gint i = 1; i < (gint) r->buffers->len; i++) {
    if (recorder_get_buffer (r, i)->pts <= recorder_get_buffer (r, i - 1)->end + 3)
      continue;
    g_assert_null (after);
    after = recorder_get_buffer (r, i);
  }
  g_assert_nonnull (after);
  if (flags & PUSH_REFERENCE &&
      (r->output.media_type == GST_ACCEL_MEDIA_ARRAY || after->pts >= end))
    ASSERT_TIME (after->reference, after->pts + REFERENCE_OFFSET);
  g_assert_cmpuint (after[-1].end + 3, >=, begin);
  g_assert_cmpuint (after->pts, <=, end + (end - begin) / 100);
  g_assert_cmpuint (after->pts - after[-1].end, >=, (end - begin) / 3);
  ASSERT_TIME (r->gap_duration, is_silence ? after->pts - after[-1].end : 0);
  if (!is_silence && gst_accel_media_type_is_signal (r->input.media_type) &&
      gst_accel_media_type_is_signal (r->output.media_type) &&
      !strstr (r->config->launch, "inverse")) {
    g_assert_true (after->discont);
    g_assert_cmpfloat (fabs ((double) (after->pts - after[-1].end) - (double) (end - begin)), <=,
        GST_SECOND / r->output.rate);
  }
  if (r->config->flags & (CASE_AVERAGES | CASE_MUTES_GAPS))
    return;

  gsize size = r->bytes->len - after->first_byte;
  recorder_expect_values (r, 0, zeros, 0, after->first_byte);
  recorder_expect_values (r, after->first_byte, zeros, zeros->bytes->len - size, size);
}

static void
check_loss (Recorder *r, PushFlags flags)
{
  recorder_push (r, 0, r->third, 0);
  recorder_push (r, 2 * r->third, 3 * r->third, flags);
  recorder_finish (r, 0);
  expect_gap (r, FALSE, flags);
}

static void
check_loss_with_discont (Recorder *r, const Recorder *expected)
{
  check_loss (r, PUSH_DISCONT | PUSH_NO_OFFSETS | PUSH_REFERENCE);
}

static void
check_loss_in_timestamps (Recorder *r, const Recorder *expected)
{
  check_loss (r, PUSH_NO_OFFSETS);
}

static void
check_loss_in_offsets (Recorder *r, const Recorder *expected)
{
  check_loss (r, gst_accel_media_type_is_signal (r->input.media_type) ? PUSH_NO_TIMESTAMPS : 0);
}

static void
check_gap_event (Recorder *r, const Recorder *expected)
{
  GstClockTime begin = recorder_get_time (r, (gint64) r->third),
               middle = recorder_get_time (r, 3 * (gint64) r->third / 2);

  recorder_push (r, 0, r->third, 0);
  recorder_push_event (r, gst_event_new_gap (begin, middle - begin));
  recorder_push_event (
      r, gst_event_new_gap (middle, recorder_get_time (r, 2 * (gint64) r->third) - middle));
  recorder_push (r, 2 * r->third, 3 * r->third, 0);
  recorder_finish (r, 0);
  expect_gap (r, TRUE, 0);
}

/* Buffers without timestamps continue from the end of a gap, at the start or within the stream. */
static void
check_untimed_after_gaps (Recorder *r, const Recorder *expected)
{
  GstClockTime begin = recorder_get_time (r, (gint64) r->third),
               end = recorder_get_time (r, 2 * (gint64) r->third);

  recorder_push_event (r, gst_event_new_gap (0, START_TIME));
  recorder_push (r, 0, r->third, PUSH_NO_TIMESTAMPS | PUSH_NO_OFFSETS);
  recorder_push_event (r, gst_event_new_gap (begin, end - begin));
  recorder_push (r, 2 * r->third, 3 * r->third, PUSH_NO_TIMESTAMPS | PUSH_NO_OFFSETS);
  recorder_finish (r, 0);
  ASSERT_TIME (recorder_get_buffer (r, 0)->pts, START_TIME);
  ASSERT_TIME (recorder_get_buffer (r, -1)->end, recorder_get_buffer (expected, -1)->end);
}

/* One gap straddles the segment's stop, and the next lies beyond it. */
static void
check_gaps_past_stop (Recorder *r, const Recorder *expected)
{
  GstClockTime begin = recorder_get_time (r, 2 * (gint64) r->third),
               duration = 100 * (begin - START_TIME);
  GstClockTime end =
      MAX (recorder_get_buffer (expected, -1)->end, recorder_get_time (r, 3 * (gint64) r->third));

  recorder_seek (r, 1);
  recorder_push (r, 0, 2 * r->third, 0);
  recorder_push_event (r, gst_event_new_gap (begin, duration));
  recorder_push_event (r, gst_event_new_gap (begin + duration, duration));
  recorder_finish (r, 0);
  g_assert_cmpuint (recorder_get_buffer (r, -1)->end, <=, end + 3);
  g_assert_cmpuint (r->gap_duration, <=, end + 3 - begin);
}

/* Ten years, which no element could process as zeros within the test's timeout. */
static void
check_long_loss (Recorder *r, const Recorder *expected)
{
  recorder_push (r, 0, r->third, 0);
  r->shift = (gint64) r->input.rate * 3600 * 24 * 3650;
  recorder_push (r, r->third, 3 * r->third, PUSH_DISCONT);
  recorder_finish (r, 0);
  g_assert_cmpuint (r->bytes->len, <=, expected->bytes->len * 5 / 4);
  g_assert_cmpint (
      ABS (GST_CLOCK_DIFF (recorder_get_buffer (r, -1)->end,
          recorder_get_buffer (expected, -1)->end + (recorder_get_time (r, 0) - START_TIME))),
      <=, 1000);
}

static void
check_unchanged_properties (Recorder *r, const Recorder *expected)
{
  guint count = 0;
  g_autofree GParamSpec **pspecs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (r->subject), &count);

  recorder_push (r, 0, r->third + 1, 0);
  for (guint i = 0; i < count; i++) {
    g_auto (GValue) value = G_VALUE_INIT;

    /* Arrays bring their own size until that property is set, even to its default. */
    if (!(pspecs[i]->flags & GST_PARAM_MUTABLE_PLAYING) ||
        (g_str_equal (pspecs[i]->name, "size") &&
            !gst_accel_media_type_is_signal (r->input.media_type)))
      continue;
    g_object_get_property (G_OBJECT (r->subject), pspecs[i]->name, &value);
    g_object_set_property (G_OBJECT (r->subject), pspecs[i]->name, &value);
  }
  recorder_push (r, r->third + 1, 3 * r->third, 0);
  recorder_finish (r, 0);
  expect_same (r, expected, 0);
}

static void
check_change (Recorder *r, const Recorder *expected)
{
  if (!r->config->change)
    return;

  g_autoptr (Recorder) changed = record_reference (r->config, r->config->change, 0);
  gsize frame_size = gst_accel_stream_info_get_frame_size (&expected->output),
        size = expected->bytes->len / frame_size / 6 * frame_size;
  recorder_push (r, 0, r->third + 1, 0);
  recorder_set_property (r, r->config->change);
  recorder_push (r, r->third + 1, 3 * r->third, 0);
  recorder_finish (r, 0);
  expect_timing (r, changed, 0);
  recorder_expect_values (r, 0, expected, 0, size);
  g_assert_true (changed->bytes->len != expected->bytes->len ||
      memcmp (changed->bytes->data, expected->bytes->data, expected->bytes->len) != 0);
  if (!(r->config->flags & CASE_OSCILLATES))
    recorder_expect_values (r, r->bytes->len - size, changed, r->bytes->len - size, size);
}

static void
check_invalid_change (Recorder *r, const Recorder *expected)
{
  if (!r->config->invalid)
    return;
  recorder_push (r, 0, r->third + 1, 0);
  recorder_set_property (r, r->config->invalid);
  recorder_push (r, r->third + 1, 2 * r->third, 0);
  gst_harness_push_upstream_event (r->harness, gst_event_new_reconfigure ());
  recorder_push (r, 2 * r->third, 3 * r->third, 0);
  recorder_finish (r, 1);
  expect_same (r, expected, 0);
}

static void
push_caps_with (const Recorder *r, const char *fields)
{
  g_autofree char *text = g_strconcat (r->config->caps, ",", fields, NULL);
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);

  recorder_push_event (r, gst_event_new_caps (caps));
}

static void
check_retune (Recorder *r, const Recorder *expected)
{
  if (r->input.media_type != GST_ACCEL_MEDIA_IQ || (r->config->flags & CASE_FOLLOWS_RETUNES))
    return;
  recorder_push (r, 0, r->third + 1, 0);
  push_caps_with (r, "center-frequency=1e6");
  recorder_push (r, r->third + 1, 3 * r->third, 0);
  recorder_finish (r, 0);
  if (r->output.media_type != GST_ACCEL_MEDIA_AUDIO)
    g_assert_cmpfloat (r->output.center_frequency, ==, expected->output.center_frequency + 1e6);
  if (!(r->config->flags & CASE_AVERAGES))
    expect_same (r, expected, 0);
  else if (has_one_output (expected))
    g_assert_cmpuint (r->buffers->len, ==, 2);
}

static void
check_fields_and_metas (Recorder *r, const Recorder *expected)
{
  push_caps_with (r,
      "content-light-level=(string)1000:400,mastering-display-info=(string)1:2:3:4:5:6:7:8:9:10");
  recorder_push (r, 0, 3 * r->third, PUSH_REFERENCE);
  recorder_finish (r, 0);
  expect_same (r, expected, 0);
  g_assert_cmpstr (
      gst_structure_get_string (gst_caps_get_structure (r->caps, 0), "content-light-level"), ==,
      "1000:400");
  g_assert_true (
      gst_structure_has_field (gst_caps_get_structure (r->caps, 0), "mastering-display-info"));
  /* The tail stands for no input buffer. */
  for (gint i = 0; i < (gint) r->buffers->len; i++)
    if (recorder_get_buffer (r, i)->pts < recorder_get_time (r, 3 * (gint64) r->third))
      ASSERT_TIME (recorder_get_buffer (r, i)->reference,
          recorder_get_buffer (r, i)->pts + REFERENCE_OFFSET);
}

/* The flush forgets the first part, and the segment has room for the tail. */
static void
check_seek (Recorder *r, const Recorder *expected)
{
  recorder_push (r, r->third, 2 * r->third + 1, 0);
  recorder_seek (r, 2);
  recorder_push (r, 0, 3 * r->third, 0);
  recorder_finish (r, 0);
  g_assert_cmpuint (r->bytes->len, ==, expected->bytes->len);
  recorder_expect_values (r, 0, expected, 0, r->bytes->len);
  g_assert_cmpuint (recorder_get_buffer (r, 0)->running_time, ==, 0);
  ASSERT_TIME (
      gst_segment_to_running_time (&r->segment, GST_FORMAT_TIME, recorder_get_buffer (r, -1)->end),
      (recorder_get_buffer (expected, -1)->end - START_TIME) / 2);
}

static void
check_reverse (Recorder *r, const Recorder *expected)
{
  GstClockTime first = GST_CLOCK_TIME_NONE, last = 0;
  gsize step = r->input.media_type == GST_ACCEL_MEDIA_VIDEO ? 1 : r->third;

  recorder_seek (r, -1);
  for (gsize end = 3 * r->third; end > 0; end -= step)
    recorder_push (r, end - step, end, end % r->third ? 0 : PUSH_DISCONT);
  recorder_finish (r, 0);
  for (gint i = 0; i < (gint) r->buffers->len; i++) {
    first = MIN (first, recorder_get_buffer (r, i)->pts);
    last = MAX (last, recorder_get_buffer (r, i)->end);
  }
  g_assert_cmpfloat (r->segment.rate, ==, -1);
  ASSERT_TIME (first, START_TIME);
  /* The last of several overlapping frames stands for its hop, and not for all that it covers. */
  if (recorder_get_buffer (expected, -1)->end + 3 >= r->segment.stop)
    ASSERT_TIME (last, r->segment.stop);
  g_assert_cmpuint (last, <=, r->segment.stop);
  g_assert_cmpuint (last, >, r->segment.stop - (r->segment.stop - START_TIME) / 30);
}

static void
check_qos (Recorder *r, const Recorder *expected)
{
  gboolean is_video = r->input.media_type == GST_ACCEL_MEDIA_VIDEO;
  GstClockTime time = recorder_get_time (r, (gint64) r->third);

  recorder_push (r, 0, r->third, 0);
  gst_harness_push_upstream_event (r->harness,
      gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 2, GST_CLOCK_DIFF (START_TIME, time) / 4, time));
  recorder_push (r, r->third, 3 * r->third, 0);
  recorder_finish (r, 0);
  if (!is_video) {
    expect_same (r, expected, 0);
    return;
  }
  g_assert_cmpuint (r->bytes->len, <, expected->bytes->len);
  g_assert_cmpuint (r->bytes->len, >, expected->bytes->len * 2 / 3);
}

/* Each frame lies within a larger one of other pixels. */
static void
check_crop (Recorder *r, const Recorder *expected)
{
  const GstVideoInfo *info = &r->input.video;
  GstVideoInfo large;

  if (r->input.media_type != GST_ACCEL_MEDIA_VIDEO)
    return;
  gst_video_info_set_format (
      &large, GST_VIDEO_INFO_FORMAT (info), info->width + 8, info->height + 6);
  for (gsize i = 0; i < 3 * r->third; i++) {
    g_autoptr (GstBuffer) frame = recorder_make_buffer (r, i, i + 1, 0);
    GstBuffer *buffer = make_zero_buffer (large.size);
    const guint8 *pixels = r->data + i * r->frame_size;

    gst_buffer_copy_into (buffer, frame, GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    for (guint c = 0; c < GST_VIDEO_INFO_N_COMPONENTS (info); c++) {
      gsize plane = GST_VIDEO_INFO_COMP_PLANE (info, c),
            step = GST_VIDEO_INFO_COMP_PSTRIDE (info, c);
      gsize x = 4 >> info->finfo->w_sub[c], y = 2 >> info->finfo->h_sub[c];

      for (gsize row = 0; row < (gsize) GST_VIDEO_INFO_COMP_HEIGHT (info, c); row++)
        gst_buffer_fill (buffer, large.offset[plane] + (y + row) * large.stride[plane] + x * step,
            pixels + info->offset[plane] + row * info->stride[plane],
            GST_VIDEO_INFO_COMP_WIDTH (info, c) * step);
    }
    gst_buffer_add_video_meta (buffer, 0, GST_VIDEO_INFO_FORMAT (info), large.width, large.height);

    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffer);
    *crop = (GstVideoCropMeta){ crop->meta, 4, 2, info->width, info->height };
    push_ok (r->harness, buffer);
  }
  recorder_finish (r, 0);
  expect_same (r, expected, 0);
}

#define CHECK(name) \
  { \
#name, check_##name \
  }

static const struct {
  const char *name;
  void (*run) (Recorder *r, const Recorder *expected);
} checks[] = { CHECK (splits), CHECK (discont_without_jump), CHECK (heartbeat),
  CHECK (loss_with_discont), CHECK (loss_in_timestamps), CHECK (loss_in_offsets), CHECK (gap_event),
  CHECK (untimed_after_gaps), CHECK (gaps_past_stop), CHECK (long_loss),
  CHECK (unchanged_properties), CHECK (change), CHECK (invalid_change), CHECK (retune),
  CHECK (fields_and_metas), CHECK (seek), CHECK (reverse), CHECK (qos), CHECK (crop) };

void
check_element (gconstpointer data)
{
  const ElementCase *config = data;

  g_test_message ("%s from %s", config->launch, config->caps);
  g_autoptr (Recorder) expected = record_reference (config, NULL, 0);
  for (guint i = 0; i < G_N_ELEMENTS (checks); i++) {
    g_autoptr (Recorder) r = recorder_new (config, FALSE, NULL);

    g_test_message ("%s", checks[i].name);
    checks[i].run (r, expected);
  }
}
