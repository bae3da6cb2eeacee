/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-gpukernel
 * @title: gpukernel
 *
 * Runs your own OpenCL C kernel over one or more streams of audio, IQ, video or arrays.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 audiotestsrc num-buffers=10 ! gpukernel parameters=gain=0.5 source="kernel void \
 *   scale (global const float *in, global float *out, float gain) \
 *   { out[get_global_id (0)] = gain * in[get_global_id (0)]; }" ! fakesink
 * ]|
 */
#include "gst/formats/gstacceltext.h"
#include "plugins/accel/elements.h"
#include "plugins/accel/kernel/kernelop.h"

#define MAX_SOURCE_MEBIBYTES 4
#define ALL_CAPS \
  GST_ACCEL_AUDIO_CAPS "; " GST_ACCEL_IQ_CAPS "; " GST_ACCEL_VIDEO_CAPS "; " GST_ACCEL_ARRAY_CAPS

#define GST_TYPE_GPU_KERNEL (gst_gpu_kernel_get_type ())
G_DECLARE_FINAL_TYPE (GstGpuKernel, gst_gpu_kernel, GST, GPU_KERNEL, GstAccelAggregator)

typedef struct {
  GstAccelFileProperty location, arrays;
  char *source, *name, *parameters;
  GstCaps *output_caps;
} KernelProperties;

struct _GstGpuKernel {
  GstAccelAggregator parent;
  KernelProperties properties;
};

G_DEFINE_TYPE (GstGpuKernel, gst_gpu_kernel, GST_TYPE_ACCEL_AGGREGATOR)
GST_ELEMENT_REGISTER_DEFINE (gpukernel, "gpukernel", GST_RANK_NONE, GST_TYPE_GPU_KERNEL);

/* The fields of @input that hold for a stream of another media type or shape. */
static GstAccelStreamInfo
make_generic_stream (GstAccelMediaType media_type, const GstAccelStreamInfo *input)
{
  GstAccelStreamInfo stream = gst_accel_stream_info_make (
      media_type, media_type == GST_ACCEL_MEDIA_IQ ? ACCEL_FORMAT_CF32 : ACCEL_FORMAT_F32);

  stream.channels = input->channels;
  stream.rate = input->rate;
  gst_accel_stream_info_copy_tuning (&stream, input);
  if (media_type == GST_ACCEL_MEDIA_ARRAY) {
    stream.format = input->media_type == media_type ? input->format : stream.format;
    stream.height = input->height;
    stream.width = input->width;
  } else if (media_type == GST_ACCEL_MEDIA_VIDEO) {
    gst_video_info_set_format (&stream.video, GST_VIDEO_FORMAT_GRAY8, input->width, input->height);
  }
  return stream;
}

static gboolean
set_field (GQuark field, const GValue *value, gpointer structure)
{
  gst_structure_id_set_value (structure, field, value);
  return TRUE;
}

/* Fields that depend on an overridden format or channel count are removed. */
static gboolean
override_fields (const GstAccelStreamInfo *base, const GstStructure *fields,
    GstAccelStreamInfo *output, GError **error)
{
  g_autoptr (GstCaps) caps = gst_caps_make_writable (gst_accel_stream_info_to_caps (base));
  GstStructure *structure = gst_caps_get_structure (caps, 0);
  const GValue *frequencies = gst_structure_get_value (fields, GST_ACCEL_CHANNEL_FREQUENCIES);

  if (gst_structure_has_field (fields, "format"))
    gst_structure_remove_fields (structure, "colorimetry", "chroma-site", NULL);
  if (gst_structure_has_field (fields, "channels"))
    gst_structure_remove_field (structure, "channel-mask");
  gst_structure_remove_field (structure, GST_ACCEL_CHANNEL_FREQUENCIES);
  if (frequencies)
    gst_structure_remove_field (structure, "center-frequency");
  gst_structure_foreach (fields, set_field, structure);
  if (!gst_accel_stream_info_from_caps (output, caps, error)) {
    g_prefix_error (error, "output-caps: ");
    return FALSE;
  }
  /* The frequencies must outlive @caps. */
  if (output->frequencies.array)
    gst_accel_stream_info_borrow_frequencies (output, frequencies);
  else
    output->frequencies = base->frequencies;
  return TRUE;
}

static gboolean
apply_output_caps (const GstAccelStreamInfo *input, const GstCaps *caps, GstAccelStreamInfo *output,
    GError **error)
{
  if (!gst_caps_is_fixed (caps) ||
      !gst_accel_media_type_from_structure (gst_caps_get_structure (caps, 0))) {
    g_autofree char *text = gst_caps_to_string (caps);

    return accel_fail (error, ACCEL_ERROR_INVALID,
        "output-caps must be fixed audio/x-raw, video/x-raw, application/x-iq or "
        "application/x-array, and is %s",
        text);
  }

  const GstStructure *fields = gst_caps_get_structure (caps, 0);
  GstAccelStreamInfo generic =
      make_generic_stream (gst_accel_media_type_from_structure (fields), input);
  if (!override_fields (
          generic.media_type == input->media_type ? input : &generic, fields, output, error))
    return FALSE;
  /* An array of another shape or format is no longer the spectrum that it was. */
  return output->media_type != GST_ACCEL_MEDIA_ARRAY ||
      (output->format == input->format && output->width == input->width &&
          output->height == input->height) ||
      override_fields (&generic, fields, output, error);
}

static gboolean
select_output (const GstAccelOpRequest *request, GstAccelStreamInfo *output, GError **error)
{
  const KernelProperties *properties = request->properties;
  double signal_rate = 0;

  for (guint i = 0; i < request->n_inputs; i++) {
    const GstAccelStreamInfo *input = &request->inputs[i];

    if (!gst_accel_media_type_is_signal (input->media_type))
      continue;
    if (signal_rate > 0 && input->rate != signal_rate)
      return accel_fail (error, ACCEL_ERROR_INVALID,
          "The inputs have the rates %.10g and %.10g: resample one to the other's", signal_rate,
          input->rate);
    signal_rate = input->rate;
  }
  gst_accel_aggregator_set_output_rate (request, output);
  /* A kernel need not be linear. */
  output->bandwidth = 0;

  GstAccelStreamInfo first = *output;
  if (properties->output_caps &&
      !apply_output_caps (&first, properties->output_caps, output, error))
    return FALSE;
  gst_accel_aggregator_set_output_rate (request, output);
  return output->media_type != GST_ACCEL_MEDIA_AUDIO ||
      first.rate == (gint) MIN (first.rate, G_MAXINT) ||
      accel_fail (error, ACCEL_ERROR_INVALID,
          "Audio needs an integer rate, and the input has rate=%.10g: output IQ or arrays",
          first.rate);
}

static AccelOp *
gst_gpu_kernel_create_op (
    const GstAccelOpRequest *request, GstAccelOutputInfo *output, GError **error)
{
  const KernelProperties *properties = request->properties;
  const char *file = gst_accel_file_property_get_value (&properties->location);
  const GstAccelStreamInfo *in = request->inputs, *out = &output->stream;
  KernelOpDesc desc = { file ? file : properties->source, file ? properties->location.path : NULL,
    properties->name && *properties->name ? properties->name : NULL,
    gst_accel_file_property_get_value (&properties->arrays), properties->parameters };

  if (!file == !(properties->source && *properties->source)) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "Set either location to a file of OpenCL C, or source to its text; %s set",
        file ? "both are" : "neither is");
    return NULL;
  }
  if (!select_output (request, &output->stream, error))
    return NULL;
  output->changes_geometry = out->width != in->width || out->height != in->height;
  return kernel_op_new (&desc, request->inputs, request->n_inputs, out);
}

static gboolean
remove_field (GQuark field, const GValue *value, gpointer structure)
{
  gst_structure_remove_field (structure, g_quark_to_string (field));
  return TRUE;
}

/* The first input determines the output fields that output-caps does not. Audio inputs all have the
 * output's rate. */
static GstCaps *
gst_gpu_kernel_get_input_caps (
    gconstpointer properties, guint index, const GstStructure *output, GstCaps *template_caps)
{
  const GstCaps *output_caps = ((const KernelProperties *) properties)->output_caps;
  GstCaps *caps = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (template_caps); i++) {
    const GstStructure *input = gst_caps_get_structure (template_caps, i);
    gboolean same_type = gst_structure_has_name (output, gst_structure_get_name (input));
    GstStructure *allowed = gst_structure_copy (index == 0 && same_type ? output : input);

    if (index == 0 && same_type && output_caps && gst_caps_is_fixed (output_caps)) {
      gst_structure_foreach (gst_caps_get_structure (output_caps, 0), remove_field, allowed);
      gst_structure_remove_fields (allowed, "colorimetry", "chroma-site", "channel-mask", NULL);
    }
    if (same_type && gst_structure_has_name (input, "audio/x-raw"))
      gst_accel_copy_caps_field (allowed, "rate", output, "rate");
    if (same_type || index > 0 || output_caps)
      gst_caps_append_structure (caps, allowed);
    else
      gst_structure_free (allowed);
  }
  return caps;
}

static gpointer
load_source (const char *name, const char *path, GstSample *data, GError **error)
{
  return gst_accel_text_read (path, MAX_SOURCE_MEBIBYTES, error);
}

static void
gst_gpu_kernel_init (GstGpuKernel *self)
{
}

static void
gst_gpu_kernel_class_init (GstGpuKernelClass *klass)
{
  static const GstAccelElementDesc desc = { "gpukernel", "OpenCL kernel", "Filter/Effect",
    "Runs your own OpenCL C kernel over one or more streams", GST_ACCEL_PROPERTIES (GstGpuKernel),
    .needs_opencl = TRUE, .create_op = gst_gpu_kernel_create_op };
  static const GstAccelFileLoader source_loader = { load_source, g_free };
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GParamFlags flags = GST_ACCEL_PARAM_PLAYING;

#define OFFSET(member) G_STRUCT_OFFSET (GstGpuKernel, properties.member)
  GstAccelPropertySpec specs[] = {
    { g_param_spec_string ("location", "Location", "A file of OpenCL C", NULL, flags),
        OFFSET (location), .loader = &source_loader },
    { g_param_spec_string ("source", "Source", "OpenCL C text, instead of location", NULL, flags),
        OFFSET (source) },
    { g_param_spec_string (
          "kernel", "Kernel", "The kernel's name, if the source has several", NULL, flags),
        OFFSET (name) },
    { g_param_spec_string (
          "arrays", "Arrays", "Files for constant arguments, as name=file,…", NULL, flags),
        OFFSET (arrays), .loader = &kernel_arrays_loader },
    { g_param_spec_string (
          "parameters", "Parameters", "Values for scalar arguments, as name=number,…", NULL, flags),
        OFFSET (parameters) },
    { g_param_spec_boxed ("output-caps", "Output caps",
          "The fields that differ from the caps of the first input", GST_TYPE_CAPS, flags),
        OFFSET (output_caps) },
  };
  gst_accel_class_set_desc (element_class, &desc);
  gst_accel_class_add_properties (G_OBJECT_CLASS (klass), specs, G_N_ELEMENTS (specs), NULL);
  gst_accel_aggregator_class_add_pad (element_class, "sink_%u", GST_PAD_SINK, ALL_CAPS);
  gst_accel_aggregator_class_add_pad (element_class, "src", GST_PAD_SRC, ALL_CAPS);
  GST_ACCEL_AGGREGATOR_CLASS (klass)->get_input_caps = gst_gpu_kernel_get_input_caps;
}
