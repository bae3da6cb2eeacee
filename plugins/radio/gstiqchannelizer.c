/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-iqchannelizer
 * @title: iqchannelizer
 *
 * Takes channels at any frequencies from wideband IQ or real samples, and gives them as one
 * multi-channel IQ stream with unity gain and no delay.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 iqfilesrc location=band.sigmf-meta \
 *     ! iqchannelizer frequencies=446.00625e6:446.19375e6:12.5e3 \
 *     ! iqdemod mode=nbfm squelch=-50 ! wavenc ! filesink location=sixteen.wav
 * ]|
 */
#include <math.h>

#include "accel/ops/crossfade/crossfade.h"
#include "accel/ops/resampler/resampler.h"
#include "gst/base/gstaccelbasetransform.h"
#include "plugins/radio/elements.h"
#include "plugins/radio/frequencylist.h"

#define DEFAULT_BLOCK_SECONDS 0.012
#define MIN_DEFAULT_BLOCK_SIZE 256
/* The lowest rate that leaves a transition band, as a multiple of the bandwidth. */
#define MIN_OVERSAMPLING 1.1
/* The distance between the stopbands, likewise. They cover most of an adjacent channel's signal. */
#define STOPBAND_WIDTH 1.4

#define GST_TYPE_IQ_CHANNELIZER (gst_iq_channelizer_get_type ())
G_DECLARE_FINAL_TYPE (
    GstIqChannelizer, gst_iq_channelizer, GST, IQ_CHANNELIZER, GstAccelBaseTransform)

typedef struct {
  char *frequencies;
  double bandwidth, rate, attenuation;
  guint block_size;
} ChannelizerProperties;

struct _GstIqChannelizer {
  GstAccelBaseTransform parent;
  ChannelizerProperties properties;
};

G_DEFINE_TYPE (GstIqChannelizer, gst_iq_channelizer, GST_TYPE_ACCEL_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (
    iqchannelizer, "iqchannelizer", GST_RANK_NONE, GST_TYPE_IQ_CHANNELIZER);

/* Turns the absolute @frequencies into offsets from the center of @input. */
static gboolean
convert_to_offsets (GArray *frequencies, const GstAccelStreamInfo *input, GError **error)
{
  gboolean is_iq = input->media_type == GST_ACCEL_MEDIA_IQ;
  double center = input->center_frequency, half_rate = input->rate / 2;

  for (guint i = 0; i < frequencies->len; i++) {
    double *frequency = &g_array_index (frequencies, double, i);

    if (*frequency < center - is_iq * half_rate || *frequency > center + half_rate)
      return accel_fail (error, ACCEL_ERROR_INVALID,
          "Channel %u of frequencies, %.12g Hz, is outside the input's band of %.12g to %.12g Hz%s",
          i, *frequency, center - is_iq * half_rate, center + half_rate,
          is_iq && center == 0
              ? ": the input has no center-frequency, so give it one or use offsets"
              : ": frequencies are absolute, in hertz");
    *frequency = CLAMP (*frequency - center, -half_rate, half_rate);
  }
  return TRUE;
}

static AccelOp *
gst_iq_channelizer_create_op (
    const GstAccelOpRequest *request, GstAccelOutputInfo *output, GError **error)
{
  const ChannelizerProperties *properties = request->properties;
  const GstAccelStreamInfo *input = request->inputs;
  GstAccelStreamInfo *stream = &output->stream;
  g_autoptr (GArray) frequencies = frequency_list_parse (properties->frequencies, error);
  double bandwidth = properties->bandwidth;

  if (!frequencies)
    return NULL;
  if (input->channels != 1) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "The input has channels=%d: keep one, for example with dspconvert select=0",
        input->channels);
    return NULL;
  }
  if (frequencies->len == 0)
    g_array_append_val (frequencies, input->center_frequency);
  *stream = gst_accel_stream_info_make (GST_ACCEL_MEDIA_IQ, ACCEL_FORMAT_CF32);
  stream->channels = (gint) frequencies->len;
  stream->bandwidth = bandwidth;
  gst_accel_output_info_set_channel_frequencies (output, (double *) frequencies->data);
  stream->rate = properties->rate > 0
      ? properties->rate
      : gst_accel_op_request_choose_rate (request, stream,
            accel_resampler_get_cheapest_rate (input->rate, STOPBAND_WIDTH * bandwidth));

  double lower_rate = MIN (input->rate, stream->rate);
  if (lower_rate / MIN_OVERSAMPLING < bandwidth * (1 - 1e-12)) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "bandwidth=%.10g needs a rate of at least %.10g Hz, but the %s has rate=%.10g", bandwidth,
        MIN_OVERSAMPLING * bandwidth, lower_rate == input->rate ? "input" : "output", lower_rate);
    return NULL;
  }
  if (!convert_to_offsets (frequencies, input, error))
    return NULL;

  double block_size = properties->block_size
      ? properties->block_size
      : MAX (DEFAULT_BLOCK_SECONDS * input->rate, MIN_DEFAULT_BLOCK_SIZE);
  AccelOp *bank =
      accel_resampler_op_new (&(AccelResamplerDesc){ input->format, 1, 1, input->rate, stream->rate,
                                  bandwidth / 2, MIN (STOPBAND_WIDTH * bandwidth, lower_rate) / 2,
                                  properties->attenuation, block_size / input->rate,
                                  .n_frequencies = frequencies->len, (double *) frequencies->data },
          error);
  return bank ? accel_crossfade_op_new (bank,
                    &(AccelCrossfadeDesc){ accel_format_info (input->format)->bytes, stream->rate,
                        .gain = 1, .carries_state = TRUE })
              : NULL;
}

static GstCaps *
gst_iq_channelizer_transform_caps (gconstpointer data, GstPadDirection direction, GstCaps *caps)
{
  const ChannelizerProperties *properties = data;

  /* A source that can choose gives one channel. Any other count gets an error that says so. */
  if (direction == GST_PAD_SRC)
    return gst_caps_from_string ("audio/x-raw, channels = (int) 1; audio/x-raw; application/x-iq");

  g_autoptr (GArray) frequencies = frequency_list_parse (properties->frequencies, NULL);
  GstCaps *result = gst_caps_new_empty_simple ("application/x-iq");
  if (frequencies)
    gst_caps_set_simple (result, "channels", G_TYPE_INT, (gint) MAX (frequencies->len, 1), NULL);
  if (properties->rate > 0)
    gst_caps_set_simple (result, "rate", G_TYPE_DOUBLE, properties->rate, NULL);
  return result;
}

static void
gst_iq_channelizer_init (GstIqChannelizer *self)
{
}

static void
gst_iq_channelizer_class_init (GstIqChannelizerClass *klass)
{
  static const GstAccelElementDesc desc = { "iqchannelizer", "IQ channelizer", "Filter/Converter",
    "Takes channels at any frequencies from a wideband signal",
    GST_ACCEL_PROPERTIES (GstIqChannelizer), .create_op = gst_iq_channelizer_create_op };
  GParamFlags flags = GST_ACCEL_PARAM_PLAYING;

#define OFFSET(member) G_STRUCT_OFFSET (GstIqChannelizer, properties.member)
  GstAccelPropertySpec specs[] = {
    { g_param_spec_string ("frequencies", "Frequencies",
          "The channels' absolute frequencies in Hz, and first:last:step ranges, separated by "
          "commas "
          "(none = the center frequency)",
          NULL, flags),
        OFFSET (frequencies) },
    { g_param_spec_double ("bandwidth", "Bandwidth", "The flat width of each channel, in Hz", 1e-3,
          1e15, 12500, flags),
        OFFSET (bandwidth) },
    { g_param_spec_double ("rate", "Rate",
          "The output sample rate, in Hz (0 = from downstream, or else the cheapest)", 0, 1e15, 0,
          flags),
        OFFSET (rate) },
    { g_param_spec_double (
          "attenuation", "Attenuation", "The stopband attenuation, in dB", 20, 140, 80, flags),
        OFFSET (attenuation) },
    { g_param_spec_uint ("block-size", "Block size",
          "The maximum latency beyond the filter's own, in input samples (0 = 12 ms)", 0, G_MAXINT,
          0, flags),
        OFFSET (block_size) },
  };
  gst_accel_class_set_desc (GST_ELEMENT_CLASS (klass), &desc);
  gst_accel_class_add_properties (G_OBJECT_CLASS (klass), specs, G_N_ELEMENTS (specs), NULL);
  gst_accel_class_add_pads (GST_ELEMENT_CLASS (klass), GST_ACCEL_AUDIO_CAPS "; " GST_ACCEL_IQ_CAPS,
      "application/x-iq, format = (string) CF32");
  GST_ACCEL_BASE_TRANSFORM_CLASS (klass)->transform_caps = gst_iq_channelizer_transform_caps;
}
