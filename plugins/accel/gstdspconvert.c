/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-dspconvert
 * @title: dspconvert
 *
 * Converts between sample formats, and between audio, IQ, video and arrays. Downstream's caps
 * choose the result. If only the caps change, nothing is copied. The select property picks
 * channels.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 audiotestsrc num-buffers=10 ! audio/x-raw,channels=2 ! dspconvert \
 *   ! application/x-iq,format=CF32 ! fakesink
 * ]|
 */
#include "accel/ops/select/select.h"
#include "gst/base/gstaccelbasetransform.h"
#include "plugins/accel/channelselection.h"
#include "plugins/accel/convertconfig.h"
#include "plugins/accel/elements.h"

#define GST_TYPE_DSP_CONVERT (gst_dsp_convert_get_type ())
G_DECLARE_FINAL_TYPE (GstDspConvert, gst_dsp_convert, GST, DSP_CONVERT, GstAccelBaseTransform)

typedef struct {
  char *select;
} Properties;

struct _GstDspConvert {
  GstAccelBaseTransform parent;
  Properties properties;
};

G_DEFINE_TYPE (GstDspConvert, gst_dsp_convert, GST_TYPE_ACCEL_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (dspconvert, "dspconvert", GST_RANK_NONE, GST_TYPE_DSP_CONVERT);

typedef struct {
  AccelOp parent;
  GstAccelStreamInfo source, input, output; /* @input is the selected channels of @source */
  GArray *selection; /* guint32 channel indices, or NULL for all */
  AccelSelector *selector;
  gsize n_values; /* in each channel of an array or video frame, on the side that has them */
  gboolean is_passthrough, has_same_bytes;
  GstAccelLayoutConverter *converter;

  /* For framing samples into arrays: the incomplete array, and how many values of each channel are
   * written. Those from there to the input position are missing. */
  AccelBuffer *partial;
  gsize n_stored;
} ConvertOp;

static gsize
get_channel_size (const GstAccelStreamInfo *stream)
{
  return gst_accel_stream_info_get_frame_size (stream) / stream->channels;
}

static gboolean
create_selector (ConvertOp *self, AccelClient *client, GError **error)
{
  if (self->selection)
    self->selector = accel_selector_new (client, (const guint32 *) (gpointer) self->selection->data,
        self->selection->len, get_channel_size (&self->source), error);
  return self->selector || !self->selection;
}

static gboolean
convert_op_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  ConvertOp *self = (ConvertOp *) op;

  if (!create_selector (self, op->client, error))
    return FALSE;
  self->converter = gst_accel_layout_converter_new (op->client, &self->input, &self->output, error);
  if (!self->converter || op->info.rate_d == 1)
    return self->converter != NULL;
  self->partial =
      accel_buffer_new (op->client, gst_accel_stream_info_get_frame_size (&self->output), error);
  return self->partial != NULL;
}

static void
convert_op_finalize (AccelOp *op)
{
  g_clear_pointer (&((ConvertOp *) op)->selection, g_array_unref);
  g_clear_pointer (&((ConvertOp *) op)->selector, accel_selector_free);
  g_clear_pointer (&((ConvertOp *) op)->converter, gst_accel_layout_converter_free);
  g_clear_pointer (&((ConvertOp *) op)->partial, accel_buffer_unref);
}

static gboolean
copy_selection (ConvertOp *self, const AccelChunk *input, AccelSpan output, GError **error)
{
  gsize size = get_channel_size (&self->source);

  return accel_selector_run (self->selector, input->planes[0],
      self->source.planar ? size : size * self->source.channels, size * input->channel_stride,
      input->n_frames, output, error);
}

/* Replaces @chunk with its selected channels, in a new *@staging if they need a copy. */
static gboolean
stage_selection (ConvertOp *self, AccelChunk *chunk, AccelBuffer **staging, GError **error)
{
  if (!self->selector || chunk->missing)
    return TRUE;
  *staging = accel_buffer_new (self->parent.client,
      chunk->n_frames * gst_accel_stream_info_get_frame_size (&self->input), error);
  if (!*staging || !copy_selection (self, chunk, accel_buffer_span (*staging), error))
    return FALSE;
  *chunk = (AccelChunk){ chunk->n_frames, { accel_buffer_span (*staging) }, .channel_stride = 1 };
  return TRUE;
}

static gssize
convert_op_process (AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  ConvertOp *self = (ConvertOp *) op;
  g_autoptr (AccelBuffer) staging = NULL;
  AccelChunk selected = *input;
  gboolean is_video = self->output.media_type == GST_ACCEL_MEDIA_VIDEO; /* rows may be padded */
  gboolean ok = self->selector && self->has_same_bytes && !is_video
      ? copy_selection (self, input, output->planes[0], error)
      : stage_selection (self, &selected, &staging, error) &&
          gst_accel_layout_converter_run (
              self->converter, &selected, output, input->n_frames, self->n_values, error);

  return ok ? (gssize) input->n_frames * op->info.rate_n : -1;
}

/* Writes @samples from index @first of the incomplete array, after zeros for any missing ones. */
static gboolean
store_samples (ConvertOp *self, gsize first, const AccelChunk *samples, GError **error)
{
  gsize bytes = accel_format_info (self->output.format)->bytes;
  gsize zeros_end = samples->missing ? first + samples->n_frames : first;
  AccelSpan array = accel_buffer_span (self->partial);

  for (gint c = 0; zeros_end > self->n_stored && c < self->output.channels; c++)
    if (!accel_zero (self->parent.client,
            accel_span_slice (array, (c * self->n_values + self->n_stored) * bytes,
                (zeros_end - self->n_stored) * bytes),
            error))
      return FALSE;
  self->n_stored = (first + samples->n_frames) % self->n_values;
  return samples->missing ||
      gst_accel_layout_converter_run (self->converter, samples,
          &(AccelChunk){ .planes = { accel_span_from (array, first * bytes) } }, 1,
          samples->n_frames, error);
}

static gssize
framing_op_process (AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  ConvertOp *self = (ConvertOp *) op;
  gsize n_values = self->n_values, n_arrays = 0;
  g_autoptr (AccelBuffer) staging = NULL;
  AccelChunk selected = *input;

  if (!stage_selection (self, &selected, &staging, error))
    return -1;
  for (gsize done = 0, length = 0; done < input->n_frames; done += length) {
    gsize first = (op->n_input + done) % n_values, remaining = input->n_frames - done;
    gsize n_complete = first == 0 && !input->missing ? remaining / n_values : 0;
    length = n_complete > 0 ? n_complete * n_values : MIN (n_values - first, remaining);

    AccelChunk from = gst_accel_chunk_slice (&selected, &self->input, done, length);
    AccelChunk to = gst_accel_chunk_slice (output, &self->output, n_arrays, n_complete);
    gboolean ok = n_complete > 0
        ? gst_accel_layout_converter_run (self->converter, &from, &to, n_complete, n_values, error)
        : store_samples (self, first, &from, error) &&
            (first + length < n_values ||
                accel_copy (op->client, to.planes[0], accel_buffer_span (self->partial), error));
    if (!ok)
      return -1;
    n_arrays += (first + length) / n_values;
  }
  return (gssize) n_arrays;
}

static void
framing_op_reset (AccelOp *op, guint64 position)
{
  ((ConvertOp *) op)->n_stored = 0;
}

static gboolean
framing_op_update (AccelOp *op, AccelOp *target, GError **error)
{
  ConvertOp *self = (ConvertOp *) op, *next = (ConvertOp *) target;
  const ConvertOp previous = *self;

  if (self->input.planar != next->input.planar || self->input.channels != next->input.channels ||
      !create_selector (next, op->client, error))
    return FALSE;
  self->source = next->source;
  self->selection = next->selection;
  self->selector = next->selector;
  next->selection = previous.selection;
  next->selector = previous.selector;
  return TRUE;
}

static const AccelOpClass convert_op_class = { "convert", convert_op_prepare, convert_op_finalize,
  .process = convert_op_process };
static const AccelOpClass framing_op_class = { "framing", convert_op_prepare, convert_op_finalize,
  .process = framing_op_process, .reset = framing_op_reset, .update = framing_op_update };

static gboolean
convert_op_is_zero_copy (const AccelOp *op, GstBuffer *input)
{
  const ConvertOp *self = (const ConvertOp *) op;

  if (self->selection)
    return FALSE;
  if (self->is_passthrough || !self->has_same_bytes)
    return self->is_passthrough;

  gsize size = gst_buffer_get_size (input);
  gsize frame_size = gst_accel_stream_info_get_frame_size (&self->input);
  if (self->input.media_type != GST_ACCEL_MEDIA_VIDEO)
    return op->n_input % op->info.rate_d == 0 && size / frame_size % op->info.rate_d == 0;

  const GstVideoMeta *meta = gst_buffer_get_video_meta (input);
  return size == frame_size && (!meta || meta->stride[0] == self->input.video.stride[0]);
}

static gboolean
needs_signal (const GstCaps *allowed)
{
  return !gst_accel_caps_has_media_type (allowed, GST_ACCEL_MEDIA_ARRAY) &&
      (gst_accel_caps_has_media_type (allowed, GST_ACCEL_MEDIA_AUDIO) ||
          gst_accel_caps_has_media_type (allowed, GST_ACCEL_MEDIA_IQ));
}

static AccelOp *
gst_dsp_convert_create_op (
    const GstAccelOpRequest *request, GstAccelOutputInfo *output, GError **error)
{
  const GstAccelStreamInfo *out = &output->stream;
  const char *select = ((const Properties *) request->properties)->select;
  gboolean has_selection = select && *select;

  if (has_selection || needs_signal (request->allowed))
    convert_view_bins_as_channels (output);

  GstAccelStreamInfo source = *out;
  g_autoptr (GArray) selection =
      has_selection ? convert_parse_selection (select, &source, error) : NULL;
  if (has_selection && !selection)
    return NULL;
  if (selection)
    convert_apply_selection (output, selection);

  GstAccelStreamInfo in = *out;
  if (!convert_select_output (&in, request->allowed, &output->stream, error))
    return NULL;
  in = convert_reshape_input (&in, out);
  in.planar = in.planar && !selection; /* the selector interleaves */

  gint64 n_values = MAX ((gint64) in.height * in.width, (gint64) out->height * out->width);
  gboolean is_framing = gst_accel_media_type_is_signal (in.media_type) && n_values > 1;
  ConvertOp *self = accel_op_new (is_framing ? &framing_op_class : &convert_op_class, sizeof *self);
  AccelOpInfo info = { out->format, out->channels,
    .rate_n = gst_accel_media_type_is_signal (out->media_type) ? n_values : 1 };

  if (is_framing) {
    info.rate_d = info.span = info.min_valid = n_values;
    info.latency = info.history = n_values - 1;
  }
  accel_op_set_info (&self->parent, &info);
  self->source = source;
  self->selection = g_steal_pointer (&selection);
  self->input = in;
  self->output = *out;
  self->n_values = n_values;
  self->is_passthrough = gst_accel_stream_info_is_equal (&in, out);
  self->has_same_bytes = gst_accel_layout_is_zero_copy (&in, out) && !in.planar && !out->planar;
  output->is_zero_copy = convert_op_is_zero_copy;
  return &self->parent;
}

#define ALL_CAPS \
  GST_ACCEL_ARRAY_CAPS "; " GST_ACCEL_IQ_CAPS "; " GST_ACCEL_AUDIO_CAPS "; " GST_ACCEL_VIDEO_CAPS

/* If @downstream is only audio or only IQ, input of that media type needs one of its rates, which a
 * resampler upstream then follows. Any other input is possible. */
static GstCaps *
get_possible_input (const GstCaps *downstream)
{
  g_autoptr (GstCaps) possible = gst_caps_new_empty ();
  GstAccelMediaType type = GST_ACCEL_MEDIA_NONE;

  for (guint i = 0; i < gst_caps_get_size (downstream); i++) {
    const GstStructure *from = gst_caps_get_structure (downstream, i);

    type = i == 0 ? gst_accel_media_type_from_structure (from) : type;
    if (!gst_accel_media_type_is_signal (type) ||
        gst_accel_media_type_from_structure (from) != type ||
        !gst_structure_has_field (from, "rate"))
      return gst_caps_new_any ();

    GstStructure *to = gst_structure_new_empty (gst_structure_get_name (from));
    gst_accel_copy_caps_field (to, "rate", from, "rate");
    possible = gst_caps_merge_structure (possible, to);
  }
  return gst_caps_merge (g_steal_pointer (&possible),
      gst_caps_from_string (type == GST_ACCEL_MEDIA_IQ
              ? "application/x-array; audio/x-raw; video/x-raw"
              : "application/x-array; application/x-iq; video/x-raw"));
}

/* Caps that differ only by the selection are preferred. */
static GstCaps *
gst_dsp_convert_transform_caps (gconstpointer properties, GstPadDirection direction, GstCaps *caps)
{
  static GstStaticCaps all_caps = GST_STATIC_CAPS (ALL_CAPS);
  const char *select = ((const Properties *) properties)->select;
  GstCaps *possible = direction == GST_PAD_SRC ? get_possible_input (caps) : gst_caps_new_any ();

  if (!select || !*select)
    return possible;
  if (gst_caps_is_any (possible))
    gst_caps_take (&possible, gst_static_caps_get (&all_caps));

  GstCaps *preferred = gst_caps_copy (caps);
  for (guint i = 0; i < gst_caps_get_size (preferred); i++)
    gst_structure_remove_fields (gst_caps_get_structure (preferred, i), "channels", "channel-mask",
        "center-frequency", GST_ACCEL_CHANNEL_FREQUENCIES, NULL);
  return gst_caps_merge (preferred, possible);
}

static void
gst_dsp_convert_init (GstDspConvert *self)
{
}

static void
gst_dsp_convert_class_init (GstDspConvertClass *klass)
{
  static const GstAccelElementDesc desc = { "dspconvert", "Stream converter",
    "Filter/Converter/Audio/Video",
    "Converts between sample formats, and between audio, IQ, video and arrays",
    GST_ACCEL_PROPERTIES (GstDspConvert), .create_op = gst_dsp_convert_create_op };
  GstAccelPropertySpec spec = { g_param_spec_string ("select", "Select",
                                    "The input channels to keep, in order: indices from 0 and "
                                    "ranges, such as 3,0,8:15 (none = all)",
                                    NULL, GST_ACCEL_PARAM_PLAYING),
    G_STRUCT_OFFSET (GstDspConvert, properties.select) };

  gst_accel_class_set_desc (GST_ELEMENT_CLASS (klass), &desc);
  gst_accel_class_add_properties (G_OBJECT_CLASS (klass), &spec, 1, NULL);
  gst_accel_class_add_pads (GST_ELEMENT_CLASS (klass), ALL_CAPS, ALL_CAPS);
  GST_ACCEL_BASE_TRANSFORM_CLASS (klass)->transform_caps = gst_dsp_convert_transform_caps;
}
