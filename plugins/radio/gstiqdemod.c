/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-iqdemod
 * @title: iqdemod
 *
 * Demodulates the signal at the center of an IQ stream to audio: FM in mono or stereo, AM, single
 * sideband or CW, with a squelch, CTCSS and an AGC.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 iqfilesrc location=fm.sigmf-meta ! gpufir frequency=300e3 decimation=10 \
 *     ! iqdemod mode=wbfm stereo=true ! audioconvert ! autoaudiosink
 * ]|
 */
#include <math.h>

#include "accel/ops/crossfade/crossfade.h"
#include "plugins/radio/demodmonitor.h"
#include "plugins/radio/elements.h"

#define DEFAULT_AUDIO_RATE 48000
#define DEFAULT_MPX_RATE 192000

#define GST_TYPE_IQ_DEMOD (gst_iq_demod_get_type ())
G_DECLARE_FINAL_TYPE (GstIqDemod, gst_iq_demod, GST, IQ_DEMOD, GstAccelBaseTransform)

typedef struct {
  AccelDemodMode mode;
  guint audio_rate;
  double bandwidth, deviation, deemphasis, squelch, audio_bandwidth, pitch, ctcss;
  gboolean stereo, post_messages;
  AccelDemodAgc agc;
  guint64 interval;
} DemodProperties;

struct _GstIqDemod {
  GstAccelBaseTransform parent;
  DemodProperties properties;
  DemodMonitor *monitor;
};

G_DEFINE_TYPE (GstIqDemod, gst_iq_demod, GST_TYPE_ACCEL_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (iqdemod, "iqdemod", GST_RANK_NONE, GST_TYPE_IQ_DEMOD);

static void
handle_report (const AccelDemodReport *report, gpointer element)
{
  GstIqDemod *self = element;

  GST_OBJECT_LOCK (self);
  DemodProperties properties = self->properties;
  GST_OBJECT_UNLOCK (self);
  if (properties.post_messages)
    demod_monitor_add_report (self->monitor, report, properties.interval);
}

/* The current rate is preferred, so that a change of mode does not drain the element. */
static double
choose_audio_rate (const GstAccelOpRequest *request, const GstAccelStreamInfo *stream)
{
  const DemodProperties *properties = request->properties;
  double default_rate = properties->mode == ACCEL_DEMOD_MPX ? DEFAULT_MPX_RATE : DEFAULT_AUDIO_RATE;

  return properties->audio_rate
      ? properties->audio_rate
      : gst_accel_op_request_choose_rate (request, stream,
            request->previous_output ? request->previous_output->rate : default_rate);
}

static AccelOp *
gst_iq_demod_create_op (
    const GstAccelOpRequest *request, GstAccelOutputInfo *output, GError **error)
{
  const DemodProperties *properties = request->properties;
  const GstAccelStreamInfo *input = request->inputs;
  GstAccelStreamInfo *stream = &output->stream;

  *stream = gst_accel_stream_info_make (GST_ACCEL_MEDIA_AUDIO, ACCEL_FORMAT_F32);
  stream->channels = input->channels * (properties->stereo ? 2 : 1);
  if (properties->stereo && input->channels == 1)
    stream->channel_mask = gst_audio_channel_get_fallback_mask (2);
  stream->rate = choose_audio_rate (request, stream);

  AccelDemodOpDesc desc = { { input->format, input->channels, input->rate, properties->mode,
                                stream->rate, properties->bandwidth, properties->deviation,
                                properties->deemphasis * 1e-6, pow (10, properties->squelch / 20) },
    input->bandwidth, properties->audio_bandwidth, properties->pitch, properties->ctcss,
    properties->stereo, properties->agc, properties->post_messages ? handle_report : NULL,
    request->element };
  AccelOp *demod = accel_demod_op_new (&desc, error);
  if (!demod)
    return NULL;
  return accel_crossfade_op_new (demod,
      &(AccelCrossfadeDesc){
          gst_accel_stream_info_get_frame_size (input), stream->rate, .gain = 1 });
}

static GstCaps *
gst_iq_demod_transform_caps (gconstpointer data, GstPadDirection direction, GstCaps *caps)
{
  const DemodProperties *properties = data;
  GstCaps *result = gst_caps_is_any (caps) ? gst_caps_new_any () : gst_caps_new_empty ();
  gint components = properties->stereo ? 2 : 1;

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *source = gst_caps_get_structure (caps, i);
    GstStructure *structure =
        gst_structure_new_empty (direction == GST_PAD_SINK ? "audio/x-raw" : "application/x-iq");
    gint audio_rate = (gint) properties->audio_rate, channels = 0;

    /* IQ caps may omit the channel count, and a choice of counts would leave them unfixed. */
    if (gst_structure_get_int (source, "channels", &channels) &&
        (direction == GST_PAD_SINK || gst_caps_get_size (caps) == 1))
      gst_structure_set (structure, "channels", G_TYPE_INT,
          direction == GST_PAD_SINK ? MIN (channels, G_MAXINT / components) * components
                                    : MAX (channels / components, 1),
          NULL);
    if (direction == GST_PAD_SINK && audio_rate)
      gst_structure_set (structure, "rate", G_TYPE_INT, audio_rate, NULL);
    /* Any input rate will do. A source that can choose gets the one that needs no resampling. */
    if (direction == GST_PAD_SRC &&
        (audio_rate || gst_structure_get_int (source, "rate", &audio_rate))) {
      GstStructure *preferred = gst_structure_copy (structure);

      gst_structure_set (preferred, "rate", G_TYPE_DOUBLE, (double) audio_rate, NULL);
      result = gst_caps_merge_structure (result, preferred);
    }
    result = gst_caps_merge_structure (result, structure);
  }
  return result;
}

/* The parent first drains the input of the previous caps, if it has to. */
static gboolean
gst_iq_demod_sink_event (GstBaseTransform *base, GstEvent *event)
{
  GstBaseTransformClass *parent = GST_BASE_TRANSFORM_CLASS (gst_iq_demod_parent_class);
  GstCaps *caps = NULL;

  if (GST_EVENT_TYPE (event) != GST_EVENT_CAPS)
    return parent->sink_event (base, event);

  g_autoptr (GstEvent) owned = gst_event_ref (event);
  if (!parent->sink_event (base, event))
    return FALSE;
  gst_event_parse_caps (owned, &caps);
  demod_monitor_add_caps (GST_IQ_DEMOD (base)->monitor, caps);
  return TRUE;
}

static gboolean
gst_iq_demod_start (GstBaseTransform *base)
{
  GstIqDemod *self = GST_IQ_DEMOD (base);

  if (!GST_BASE_TRANSFORM_CLASS (gst_iq_demod_parent_class)->start (base))
    return FALSE;
  self->monitor = demod_monitor_new (GST_ACCEL_BASE_TRANSFORM (base));
  return TRUE;
}

static gboolean
gst_iq_demod_stop (GstBaseTransform *base)
{
  g_clear_pointer (&GST_IQ_DEMOD (base)->monitor, demod_monitor_free);
  return GST_BASE_TRANSFORM_CLASS (gst_iq_demod_parent_class)->stop (base);
}

/* clang-format off */
static GST_ACCEL_DEFINE_ENUM (gst_iq_demod_mode_get_type, "GstIqDemodMode",
    { ACCEL_DEMOD_WBFM, "Broadcast FM", "wbfm" },
    { ACCEL_DEMOD_NBFM, "Narrow FM", "nbfm" },
    { ACCEL_DEMOD_AM, "AM", "am" },
    { ACCEL_DEMOD_USB, "Upper sideband", "usb" },
    { ACCEL_DEMOD_LSB, "Lower sideband", "lsb" },
    { ACCEL_DEMOD_MPX, "The multiplex of broadcast FM, with its subcarriers", "mpx" },
    { ACCEL_DEMOD_SAM, "AM by synchronous detection", "sam" },
    { ACCEL_DEMOD_CW, "A keyed carrier, as a tone", "cw" },
    { ACCEL_DEMOD_MAGNITUDE, "The magnitude of the samples", "magnitude" })

static GST_ACCEL_DEFINE_ENUM (gst_iq_demod_agc_get_type, "GstIqDemodAgc",
    { ACCEL_DEMOD_AGC_OFF, "No gain control", "off" },
    { ACCEL_DEMOD_AGC_SLOW, "Recovers after 1 s, at 20 dB per second", "slow" },
    { ACCEL_DEMOD_AGC_FAST, "Recovers after 0.1 s, at 100 dB per second", "fast" })

static void
gst_iq_demod_init (GstIqDemod *self)
/* clang-format on */
{
}

static void
gst_iq_demod_class_init (GstIqDemodClass *klass)
{
  static const GstAccelElementDesc desc = { "iqdemod", "IQ demodulator", "Filter/Converter/Audio",
    "Demodulates FM, AM, single sideband and CW to audio", GST_ACCEL_PROPERTIES (GstIqDemod),
    .create_op = gst_iq_demod_create_op };
  GParamFlags flags = GST_ACCEL_PARAM_PLAYING, controllable = GST_ACCEL_PARAM_CONTROLLABLE;

#define OFFSET(member) G_STRUCT_OFFSET (GstIqDemod, properties.member)
  GstAccelPropertySpec specs[] = {
    { g_param_spec_enum (
          "mode", "Mode", "The modulation", gst_iq_demod_mode_get_type (), ACCEL_DEMOD_WBFM, flags),
        OFFSET (mode) },
    { g_param_spec_uint ("audio-rate", "Audio rate",
          "The output sample rate, in Hz (0 = from downstream)", 0, G_MAXINT, 0, flags),
        OFFSET (audio_rate) },
    { g_param_spec_double ("bandwidth", "Bandwidth",
          "The channel bandwidth, in Hz (0 = the mode's default)", 0, 1e12, 0, controllable),
        OFFSET (bandwidth) },
    { g_param_spec_double ("deviation", "Deviation",
          "The FM deviation that gives full scale, in Hz (0 = the mode's default)", 0, 1e12, 0,
          controllable),
        OFFSET (deviation) },
    { g_param_spec_double ("deemphasis", "De-emphasis",
          "The time constant, in microseconds (0 = none, -1 = 75 for wbfm and otherwise none)", -1,
          10000, -1, flags),
        OFFSET (deemphasis) },
    { g_param_spec_double ("squelch", "Squelch",
          "Mute while the channel's level is below this threshold, in dBFS", -INFINITY, 100,
          -INFINITY, controllable),
        OFFSET (squelch) },
    { g_param_spec_double ("audio-bandwidth", "Audio bandwidth",
          "The highest audio frequency to pass, in Hz (0 = the mode's default)", 0, 1e12, 0,
          controllable),
        OFFSET (audio_bandwidth) },
    { g_param_spec_boolean (
          "stereo", "Stereo", "Give left and right for each input channel", FALSE, flags),
        OFFSET (stereo) },
    { g_param_spec_enum ("agc", "AGC", "The speed of the automatic gain control",
          gst_iq_demod_agc_get_type (), ACCEL_DEMOD_AGC_OFF, flags),
        OFFSET (agc) },
    { g_param_spec_double ("ctcss", "CTCSS",
          "Mute unless narrow FM carries this tone, in Hz (0 = disabled)", 0, 1e12, 0, flags),
        OFFSET (ctcss) },
    { g_param_spec_double ("pitch", "Pitch", "The audio frequency of a CW carrier, in Hz", 1, 1e12,
          700, controllable),
        OFFSET (pitch) },
    { g_param_spec_boolean ("post-messages", "Post messages",
          "Post squelch and level messages on the bus", FALSE, flags),
        OFFSET (post_messages) },
    { g_param_spec_uint64 ("interval", "Interval",
          "The time between level messages, in nanoseconds (0 = none)", 0, G_MAXUINT64,
          100 * GST_MSECOND, flags),
        OFFSET (interval) },
  };
  gst_accel_class_set_desc (GST_ELEMENT_CLASS (klass), &desc);
  gst_accel_class_add_properties (G_OBJECT_CLASS (klass), specs, G_N_ELEMENTS (specs), NULL);
  gst_accel_class_add_pads (GST_ELEMENT_CLASS (klass), GST_ACCEL_IQ_CAPS, GST_ACCEL_F32_AUDIO_CAPS);
  GST_ACCEL_BASE_TRANSFORM_CLASS (klass)->transform_caps = gst_iq_demod_transform_caps;
  GST_BASE_TRANSFORM_CLASS (klass)->sink_event = gst_iq_demod_sink_event;
  GST_BASE_TRANSFORM_CLASS (klass)->start = gst_iq_demod_start;
  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_iq_demod_stop;
}
