/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-gpufir
 * @title: gpufir
 *
 * FIR filters of any length for audio and IQ, with a mixer before and decimation after, on the CPU
 * or an OpenCL device: for example, channel filters and convolution reverb.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 audiotestsrc num-buffers=100 wave=saw ! gpufir cutoff=2000 ! fakesink
 * ]|
 */
#include <math.h>

#include "accel/ops/crossfade/crossfade.h"
#include "gst/base/gstaccelbasetransform.h"
#include "plugins/accel/elements.h"
#include "plugins/accel/firconfig.h"

#define GST_TYPE_GPU_FIR (gst_gpu_fir_get_type ())
G_DECLARE_FINAL_TYPE (GstGpuFir, gst_gpu_fir, GST, GPU_FIR, GstAccelBaseTransform)

struct _GstGpuFir {
  GstAccelBaseTransform parent;
  FirProperties properties;
};

G_DEFINE_TYPE (GstGpuFir, gst_gpu_fir, GST_TYPE_ACCEL_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (gpufir, "gpufir", GST_RANK_NONE, GST_TYPE_GPU_FIR);

/* Whether real input is to give IQ even at frequency 0. A frequency that passes through 0 must not
 * change the format, because that would interrupt the stream. */
static gboolean
prefers_iq_output (const GstAccelOpRequest *request)
{
  g_autoptr (GstControlBinding) binding =
      gst_object_get_control_binding (GST_OBJECT (request->element), "frequency");

  return gst_accel_caps_has_media_type (request->allowed, GST_ACCEL_MEDIA_IQ) &&
      (!gst_accel_caps_has_media_type (request->allowed, GST_ACCEL_MEDIA_AUDIO) || binding ||
          (request->previous_output && request->previous_output->media_type == GST_ACCEL_MEDIA_IQ));
}

static AccelOp *
gst_gpu_fir_create_op (const GstAccelOpRequest *request, GstAccelOutputInfo *output, GError **error)
{
  const FirProperties *properties = request->properties;
  const GstAccelStreamInfo *input = request->inputs;
  guint sample_stride = input->planar ? 1 : input->channels;
  g_autoptr (AccelOp) filter =
      fir_config_create_filter (properties, input, prefers_iq_output (request), error);

  if (!filter)
    return NULL;

  gboolean is_iq = filter->info.format == ACCEL_FORMAT_CF32;
  GstAccelStreamInfo *stream = &output->stream;
  *stream = gst_accel_stream_info_make (
      is_iq ? GST_ACCEL_MEDIA_IQ : GST_ACCEL_MEDIA_AUDIO, filter->info.format);
  stream->channels = (gint) filter->info.channels;
  stream->rate = input->rate / properties->decimation;
  gst_accel_stream_info_copy_tuning (stream, input);
  stream->center_frequency += properties->frequency;
  if (properties->frequency != 0 || stream->bandwidth > stream->rate)
    stream->bandwidth = 0;
  if (!is_iq && stream->channels == input->channels)
    stream->channel_mask = input->channel_mask;
  if (!is_iq && stream->rate != floor (stream->rate)) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid decimation=%u: an audio rate is an integer, so decimation must divide %.0f",
        properties->decimation, input->rate);
    return NULL;
  }
  return accel_crossfade_op_new (g_steal_pointer (&filter),
      &(AccelCrossfadeDesc){ (gsize) sample_stride * accel_format_info (input->format)->bytes,
          stream->rate, properties->gain, .carries_state = TRUE });
}

/* clang-format off */
static GST_ACCEL_DEFINE_ENUM (gst_gpu_fir_alignment_get_type, "GstGpuFirAlignment",
    { FIR_ALIGNMENT_AUTO, "Same for a designed filter, and full for given taps", "auto" },
    { FIR_ALIGNMENT_SAME, "No delay, and the input's length", "same" },
    { FIR_ALIGNMENT_FULL, "The full convolution, with its delay and tail", "full" })

static void
gst_gpu_fir_init (GstGpuFir *self)
/* clang-format on */
{
}

static void
gst_gpu_fir_class_init (GstGpuFirClass *klass)
{
  static const GstAccelElementDesc desc = { "gpufir", "FIR filter", "Filter/Effect/Audio",
    "Mixes, filters and decimates audio and IQ", GST_ACCEL_PROPERTIES (GstGpuFir),
    .create_op = gst_gpu_fir_create_op };
  GParamFlags flags = GST_ACCEL_PARAM_PLAYING, controllable = GST_ACCEL_PARAM_CONTROLLABLE;

#define OFFSET(member) G_STRUCT_OFFSET (GstGpuFir, properties.member)
  GstAccelPropertySpec specs[] = {
    { g_param_spec_string ("taps", "Taps", "A .npy, text or WAV file of taps", NULL, flags),
        OFFSET (taps), .loader = &fir_taps_loader },
    { g_param_spec_boxed ("taps-data", "Taps in memory",
          "The taps as a sample with application/x-array caps", GST_TYPE_SAMPLE, flags),
        OFFSET (taps), .loader = &fir_taps_loader },
    { g_param_spec_double ("cutoff", "Cutoff",
          "The -6 dB point of a low-pass to design, in Hz (0 = derived from decimation)", 0, 1e15,
          0, controllable),
        OFFSET (cutoff) },
    { g_param_spec_double ("transition", "Transition",
          "The width of the transition band, in Hz (0 = 40% of cutoff)", 0, 1e15, 0, controllable),
        OFFSET (transition) },
    { g_param_spec_double (
          "attenuation", "Attenuation", "The stopband attenuation, in dB", 20, 140, 80, flags),
        OFFSET (attenuation) },
    { g_param_spec_double ("frequency", "Frequency",
          "The offset from the center frequency that is shifted to 0 Hz before filtering, in Hz",
          -1e15, 1e15, 0, controllable),
        OFFSET (frequency) },
    { g_param_spec_uint ("decimation", "Decimation", "Input samples per output sample", 1,
          ACCEL_FIR_MAX_DECIMATION, 1, flags),
        OFFSET (decimation) },
    { g_param_spec_double (
          "gain", "Gain", "A linear factor on the output", -1e9, 1e9, 1, controllable),
        OFFSET (gain) },
    { g_param_spec_enum ("alignment", "Alignment", "The part of the convolution that is output",
          gst_gpu_fir_alignment_get_type (), FIR_ALIGNMENT_AUTO, flags),
        OFFSET (alignment) },
    { g_param_spec_uint ("block-size", "Block size",
          "The maximum latency that block processing adds, in input samples (0 = 25 ms)", 0,
          G_MAXINT, 0, flags),
        OFFSET (block_size) },
  };
  gst_accel_class_set_desc (GST_ELEMENT_CLASS (klass), &desc);
  gst_accel_class_add_properties (G_OBJECT_CLASS (klass), specs, G_N_ELEMENTS (specs), NULL);
  gst_accel_class_add_pads (GST_ELEMENT_CLASS (klass), GST_ACCEL_AUDIO_CAPS "; " GST_ACCEL_IQ_CAPS,
      GST_ACCEL_F32_AUDIO_CAPS "; application/x-iq, format = (string) CF32");
  GST_ACCEL_BASE_TRANSFORM_CLASS (klass)->transform_caps = gst_gpu_fir_transform_caps;
}
