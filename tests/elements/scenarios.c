/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/elements/scenarios.h"

#include <math.h>

#define AUDIO(format, channels) \
  "audio/x-raw,layout=interleaved,rate=8000,format=" GST_AUDIO_NE (format) ",channels=" #channels
#define IQ(format) "application/x-iq,rate=48e3,format=" #format
#define VIDEO(format, width) "video/x-raw,framerate=25/1,height=16,format=" #format ",width=" #width
#define ARRAY(format, width) "application/x-array,height=3,format=" #format ",width=" #width
#define SPECTRA(format, width) "application/x-array,item-rate=50.0,format=" #format ",width=" #width

const Scenario scenarios[] = {
  { "gpufft name=it @ size=64 hop=24 output=magnitude", { AUDIO (S16, 2), IQ (CU8) }, "size",
      { "64", "30" }, NULL },
  { "gputranspose name=it @", { VIDEO (NV12, 32), ARRAY (F32, 9) }, "video-direction",
      { "ul-lr", "180" }, NULL },
  { "dlutsample name=it @ table=negative.cube", { VIDEO (RGBA, 16), VIDEO (I420, 32) },
      "interpolation", { "linear", "round" }, NULL },
  { "gpufir name=it @ cutoff=300 frequency=500 decimation=4", { AUDIO (F32, 1), IQ (CS16) },
      "cutoff", { "300", "1000" }, NULL },
  { "identity ! gpukernel name=it location=gain.cl parameters=gain=1",
      { AUDIO (F32, 2), IQ (CF32) }, "parameters", { "gain=1", "gain=2" }, "identity" },
  { "gpufft name=it @ size=32 output=power average=3", { AUDIO (F32, 1), ARRAY (F32, 32) },
      "detrend", { "false", "true" }, NULL },
  { "gpufft name=it @ size=32 hop=8 ! gpufft @ direction=inverse", { AUDIO (F32, 2), IQ (CF32) },
      "hop", { "8", "16" }, "identity" },
  { "gpufft name=it @ size=16 taps-per-bin=4", { IQ (CS8), AUDIO (F32, 1) }, "shift",
      { "false", "true" }, NULL },
  { "gputranspose name=it @ rows=3", { ARRAY (S16, 5), ARRAY (CF32, 4) }, "rows", { "3", "2" },
      NULL },
  { "dlutsample name=it @ table=curve.csv", { AUDIO (S16, 1), AUDIO (F32, 2) }, "input-max",
      { "inf", "0.5" }, NULL },
  { "dlutwarp name=it @ matrix=1,0.25,0,0,1,2", { VIDEO (GRAY8, 32), VIDEO (NV12, 16) }, "border",
      { "auto", "clamp" }, NULL },
  { "identity ! it.index arrayfilesrc location=curve.csv ! it.table dlutgather name=it @ "
    "border=wrap",
      { ARRAY (F32, 7), ARRAY (F32, 2) }, "offset-x", { "0", "1" }, NULL },
  { "iqdemod name=it @ mode=am bandwidth=30000 squelch=-60", { IQ (CF32), IQ (CS8) }, "bandwidth",
      { "30000", "20000" }, NULL },
  { "dspconvert name=it @ ! capsfilter caps=application/x-array,format=F32,width=10",
      { AUDIO (S16, 1), AUDIO (F32, 2) }, "name", { NULL }, NULL },
  { "iqparse name=it format=cs16 rate=1e3", { "application/octet-stream", "application/x-bytes" },
      "center-frequency", { "0", "1e6" }, "identity" },
  { "waterfall name=it trace=true duration=0.2 ! capsfilter "
    "caps=video/x-raw,width=160,height=120,framerate=20/1",
      { SPECTRA (F32, 32), SPECTRA (CF32, 60) }, "duration", { "0.2", "5" }, NULL },
};
const guint n_scenarios = G_N_ELEMENTS (scenarios);

void
scenarios_write_files (void)
{
  write_file ("curve.csv", "-0.9,-0.1,0.3,0.8");
  write_file (
      "negative.cube", "LUT_3D_SIZE 2\n1 1 1\n0 1 1\n1 0 1\n0 0 1\n1 1 0\n0 1 0\n1 0 0\n0 0 0\n");
  write_file ("gain.cl",
      "kernel void k (global const float *in, global float *out, float gain)"
      "{ out[get_global_id (0)] = gain * in[get_global_id (0)]; }");
}

gboolean
scenario_is_available (const Scenario *scenario)
{
  g_autoptr (GString) line = g_string_new (scenario->launch);

  g_string_replace (line, "@", "", 0);

  g_autoptr (GError) error = NULL;
  G_GNUC_UNUSED g_autoptr (GstElement) bin = gst_parse_launch (line->str, &error);
  if (g_error_matches (error, GST_PARSE_ERROR, GST_PARSE_ERROR_NO_SUCH_ELEMENT))
    return FALSE;
  g_assert_no_error (error);
  return is_opencl_backend () || !strstr (line->str, "gpukernel");
}

/* Input that is not one of our media types is read as CS16 by iqparse. */
static GstAccelStreamInfo
parse_input_caps (const char *text)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);
  GstAccelStreamInfo stream;

  if (!gst_accel_stream_info_from_caps (&stream, caps, NULL))
    stream = gst_accel_stream_info_make (GST_ACCEL_MEDIA_IQ, ACCEL_FORMAT_CS16);
  return stream;
}

gsize
scenario_get_alignment (const char *caps)
{
  GstAccelStreamInfo stream = parse_input_caps (caps);

  return stream.media_type == GST_ACCEL_MEDIA_VIDEO ? gst_accel_stream_info_get_frame_size (&stream)
                                                    : 1;
}

GBytes *
scenario_create_input (const char *caps, GRand *rand)
{
  GstAccelStreamInfo stream = parse_input_caps (caps);
  guint max_frames = gst_accel_media_type_is_signal (stream.media_type) ? 700 : 6;
  gsize size = gst_accel_stream_info_get_frame_size (&stream) *
      g_rand_int_range (rand, 1, (gint32) support_limit_length (max_frames));

  return g_bytes_new_take (
      support_make_noise (rand, stream.format, size / accel_format_info (stream.format)->bytes),
      size);
}

void
scenario_push_input (GstHarness *h, const char *caps, GBytes *input, GstClockTime time)
{
  gsize size = 0, alignment = scenario_get_alignment (caps);
  const char *data = g_bytes_get_data (input, &size);

  for (gsize offset = 0, length = alignment > 1 ? alignment : size; offset < size;
       offset += length) {
    GstBuffer *buffer = make_buffer (data + offset, length);

    GST_BUFFER_PTS (buffer) = offset ? GST_CLOCK_TIME_NONE : time;
    g_assert_cmpint (gst_harness_push (h, buffer), ==, GST_FLOW_OK);
  }
}

gboolean
collect_output (GstHarness *h, GByteArray *output)
{
  for (GstBuffer *next = NULL; (next = gst_harness_try_pull (h));) {
    g_autoptr (GstBuffer) buffer = next;
    GstMapInfo map;

    if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
      return FALSE;
    g_byte_array_append (output, map.data, map.size);
    gst_buffer_unmap (buffer, &map);
  }
  return TRUE;
}

GstHarness *
scenario_create_reference (const char *launch, const char *caps)
{
  g_autoptr (GString) line = g_string_new (launch);

  g_string_replace (line, "@", "backend=cpu", 0);
  return harness_new (line->str, caps);
}

void
scenario_compare_output (const Scenario *scenario, const GstCaps *caps, const GByteArray *output,
    const GByteArray *expected, gboolean is_complete)
{
  GstAccelStreamInfo stream = { .format = ACCEL_FORMAT_U8 };
  /* Without a choice of back end, the bytes must be identical. */
  gboolean is_exact = !strchr (scenario->launch, '@') &&
      !strchr (scenario->reference ? scenario->reference : "", '@');

  if (is_complete ? output->len != expected->len : output->len > expected->len)
    g_error ("%s: expected %u bytes, got %u", scenario->launch, expected->len, output->len);
  if (!is_exact && output->len > 0)
    ASSERT_OK (gst_accel_stream_info_from_caps (&stream, caps, &error));

  const AccelFormatInfo *format = accel_format_info (stream.format);
  for (gsize i = 0; i < (gsize) output->len / format->bytes * format->parts; i++) {
    double actual = support_decode (stream.format, output->data, i);
    double value = support_decode (stream.format, expected->data, i);
    double tolerance = format->most ? 1.01 / format->full_scale : 2e-5 * MAX (fabs (value), 1);

    if (!(fabs (actual - value) <= (is_exact ? 0 : tolerance)))
      g_error ("%s: expected %g at index %" G_GSIZE_FORMAT ", got %g", scenario->launch, value, i,
          actual);
  }
}

void
scenario_check_output (const Scenario *scenario, const char *caps, GBytes *input, GstClockTime time,
    const GByteArray *output, gboolean is_complete)
{
  g_autoptr (GstHarness) h = scenario_create_reference (
      scenario->reference ? scenario->reference : scenario->launch, caps);

  scenario_push_input (h, caps, input, time);

  g_autoptr (GByteArray) expected = pull_until_eos (h);
  g_autoptr (GstCaps) output_caps = gst_pad_get_current_caps (h->sinkpad);
  scenario_compare_output (scenario, output_caps, output, expected, is_complete);
}
