/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A playing soapysrc on the test driver, and the buffers that it gives. */
#pragma once

#include <SoapySDR/Modules.h>

#include "tests/elements/common.h"

#define PERIOD 101

typedef struct {
  GstElement *pipeline, *source, *sink;
} Radio;

static inline void
radio_clear (Radio *radio)
{
  gst_element_set_state (radio->pipeline, GST_STATE_NULL);
  gst_object_unref (radio->source);
  gst_object_unref (radio->sink);
  gst_object_unref (radio->pipeline);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Radio, radio_clear)

static inline Radio
start_radio (const char *properties)
{
  g_autofree char *line = g_strdup_printf (
      "soapysrc name=source device=driver=counter%s ! appsink name=sink sync=false", properties);
  Radio radio = { .pipeline = gst_parse_launch (line, NULL) };

  radio.source = gst_bin_get_by_name (GST_BIN (radio.pipeline), "source");
  radio.sink = gst_bin_get_by_name (GST_BIN (radio.pipeline), "sink");
  gst_element_set_state (radio.pipeline, GST_STATE_PLAYING);
  return radio;
}

static inline void
expect_radio_message (const Radio *radio, GstMessageType type, const char *substring)
{
  expect_message_on (GST_ELEMENT_BUS (radio->pipeline), type, 5 * GST_SECOND, substring);
}

typedef struct {
  GstAccelStreamInfo stream;
  guint64 offset, end;
  GstClockTime time, duration;
  gboolean discont;
  double i, q; /* of the first sample, as stored */
} Block;

/* Has no samples at the end of the stream. */
static inline Block
pull_block (const Radio *radio)
{
  g_autoptr (GstSample) sample = NULL;
  Block block = { 0 };
  double raw[2];

  g_signal_emit_by_name (radio->sink, "try-pull-sample", 5 * GST_SECOND, &sample);
  if (!sample)
    return block;

  GstBuffer *buffer = gst_sample_get_buffer (sample);
  fail_unless (gst_accel_stream_info_from_caps (&block.stream, gst_sample_get_caps (sample), NULL));
  const AccelFormatInfo *format = accel_format_info (block.stream.format);
  gst_buffer_extract (buffer, 0, raw, format->bytes);
  fail_unless_equals_uint64 (gst_buffer_get_size (buffer),
      (GST_BUFFER_OFFSET_END (buffer) - GST_BUFFER_OFFSET (buffer)) * format->bytes);
  return (Block){ block.stream, GST_BUFFER_OFFSET (buffer), GST_BUFFER_OFFSET_END (buffer),
    GST_BUFFER_PTS (buffer), GST_BUFFER_DURATION (buffer), GST_BUFFER_IS_DISCONT (buffer),
    support_decode (block.stream.format, raw, 0) * format->full_scale + format->bias,
    support_decode (block.stream.format, raw, 1) * format->full_scale + format->bias };
}

/* The test driver must be SoapySDR's only module: others search the network. */
static inline int
run_radio_tests (const char *name, const Test *tests, guint n_tests)
{
  gsize count = 0;
  char **modules = SoapySDR_listModules (&count);

  g_assert_cmpuint (count, ==, 1);
  SoapySDRStrings_clear (&modules, count);
  return run_tests (name, tests, n_tests);
}
