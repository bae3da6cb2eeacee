/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-gpuresample
 * @title: gpuresample
 *
 * Converts audio or IQ to any sample rate, without delaying it, on the CPU or an OpenCL device.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 audiotestsrc num-buffers=100 ! audio/x-raw,rate=44100 ! gpuresample \
 *     ! audio/x-raw,rate=48000 ! fakesink
 * ]|
 */
#include <math.h>

#include "accel/ops/crossfade/crossfade.h"
#include "accel/ops/resampler/resampler.h"
#include "gst/base/gstaccelbasetransform.h"
#include "plugins/accel/elements.h"

#define DEFAULT_BLOCK_SECONDS 0.025

#define GST_TYPE_GPU_RESAMPLE (gst_gpu_resample_get_type ())
G_DECLARE_FINAL_TYPE (GstGpuResample, gst_gpu_resample, GST, GPU_RESAMPLE, GstAccelBaseTransform)

typedef struct {
  double rate, attenuation, passband;
  guint block_size;
} ResampleProperties;

struct _GstGpuResample {
  GstAccelBaseTransform parent;
  ResampleProperties properties;
};

G_DEFINE_TYPE (GstGpuResample, gst_gpu_resample, GST_TYPE_ACCEL_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (gpuresample, "gpuresample", GST_RANK_NONE, GST_TYPE_GPU_RESAMPLE);

static gboolean
gst_gpu_resample_is_zero_copy (const AccelOp *op, GstBuffer *input)
{
  return TRUE;
}

static AccelOp *
gst_gpu_resample_create_op (
    const GstAccelOpRequest *request, GstAccelOutputInfo *output, GError **error)
{
  const ResampleProperties *properties = request->properties;
  const GstAccelStreamInfo *input = request->inputs;
  GstAccelStreamInfo *stream = &output->stream;
  gboolean is_audio = input->media_type == GST_ACCEL_MEDIA_AUDIO;

  stream->format = is_audio ? ACCEL_FORMAT_F32 : ACCEL_FORMAT_CF32;
  stream->planar = FALSE;
  stream->rate = properties->rate > 0
      ? properties->rate
      : gst_accel_op_request_choose_rate (request, stream, input->rate);
  if (is_audio && (stream->rate != floor (stream->rate) || stream->rate > G_MAXINT)) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid rate=%.10g: an audio rate is an integer of at most %d", stream->rate, G_MAXINT);
    return NULL;
  }
  if (stream->bandwidth > stream->rate)
    stream->bandwidth = stream->rate;
  if (gst_accel_stream_info_has_same_shape (input, stream))
    output->is_zero_copy = gst_gpu_resample_is_zero_copy;

  double stopband = stream->rate == input->rate ? 0 : MIN (input->rate, stream->rate) / 2;
  guint sample_stride = input->planar ? 1 : input->channels;
  AccelOp *resampler = accel_resampler_op_new (
      &(AccelResamplerDesc){ input->format, input->channels, sample_stride, input->rate,
          stream->rate, properties->passband * stopband, stopband, properties->attenuation,
          properties->block_size ? properties->block_size / input->rate : DEFAULT_BLOCK_SECONDS },
      error);
  if (!resampler || stopband == 0)
    return resampler;
  return accel_crossfade_op_new (resampler,
      &(AccelCrossfadeDesc){ (gsize) sample_stride * accel_format_info (input->format)->bytes,
          stream->rate, .gain = 1 });
}

/* Any rate is possible, but an equal one is preferred. */
static GstCaps *
gst_gpu_resample_transform_caps (gconstpointer data, GstPadDirection direction, GstCaps *caps)
{
  double rate = direction == GST_PAD_SINK ? ((const ResampleProperties *) data)->rate : 0;
  GstCaps *equal = gst_caps_copy (caps);

  for (guint i = 0; i < gst_caps_get_size (equal); i++)
    gst_structure_remove_fields (
        gst_caps_get_structure (equal, i), "format", "layout", "bandwidth", NULL);

  GstCaps *any = gst_caps_copy (equal);
  for (guint i = 0; i < gst_caps_get_size (any); i++) {
    GstStructure *structure = gst_caps_get_structure (any, i);

    if (rate == 0)
      gst_structure_remove_field (structure, "rate");
    else if (gst_accel_media_type_from_structure (structure) == GST_ACCEL_MEDIA_AUDIO)
      gst_structure_set (structure, "rate", G_TYPE_INT, (gint) CLAMP (rate, 1, G_MAXINT), NULL);
    else
      gst_structure_set (structure, "rate", G_TYPE_DOUBLE, rate, NULL);
  }
  /* With a rate set, upstream has no reason to match it. */
  if (((const ResampleProperties *) data)->rate > 0)
    gst_caps_take (&equal, gst_caps_new_empty ());
  return gst_caps_merge (equal, any);
}

static void
gst_gpu_resample_init (GstGpuResample *self)
{
}

static void
gst_gpu_resample_class_init (GstGpuResampleClass *klass)
{
  static const GstAccelElementDesc desc = { "gpuresample", "Resampler", "Filter/Converter/Audio",
    "Converts audio and IQ to any sample rate", GST_ACCEL_PROPERTIES (GstGpuResample),
    .create_op = gst_gpu_resample_create_op };
  GParamFlags flags = GST_ACCEL_PARAM_PLAYING;

#define OFFSET(member) G_STRUCT_OFFSET (GstGpuResample, properties.member)
  GstAccelPropertySpec specs[] = {
    { g_param_spec_double (
          "rate", "Rate", "The output sample rate, in Hz (0 = from downstream)", 0, 1e15, 0, flags),
        OFFSET (rate) },
    { g_param_spec_double ("attenuation", "Attenuation",
          "The attenuation of aliases and images, in dB", 20, 140, 96, flags),
        OFFSET (attenuation) },
    { g_param_spec_double ("passband", "Passband",
          "The edge of the flat band, as a fraction of the lower Nyquist frequency", 0.01, 0.999,
          0.9, flags),
        OFFSET (passband) },
    { g_param_spec_uint ("block-size", "Block size",
          "The maximum latency beyond the filter's own, in input samples (0 = 25 ms)", 0, G_MAXINT,
          0, flags),
        OFFSET (block_size) },
  };
  gst_accel_class_set_desc (GST_ELEMENT_CLASS (klass), &desc);
  gst_accel_class_add_properties (G_OBJECT_CLASS (klass), specs, G_N_ELEMENTS (specs), NULL);
  gst_accel_class_add_pads (GST_ELEMENT_CLASS (klass), GST_ACCEL_AUDIO_CAPS "; " GST_ACCEL_IQ_CAPS,
      GST_ACCEL_F32_AUDIO_CAPS "; application/x-iq, format = (string) CF32");
  GST_ACCEL_BASE_TRANSFORM_CLASS (klass)->transform_caps = gst_gpu_resample_transform_caps;
}
