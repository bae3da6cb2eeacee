/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plugins/accel/sample/remap.h"

#include <string.h>

#include "gst/base/gstaccellayoutconverter.h"

/* Relative to one point of an FFT. */
#define COST_PER_VALUE 0.25

/* One for luma, packed pixels or an array's elements, and up to two for chroma. */
#define MAX_PASSES 3

typedef struct {
  AccelSamplerDesc desc;
  AccelSampler *plan;
  guint component_mask; /* a bit for each component whose plane it samples */
} Pass;

struct Remap {
  GstAccelStreamInfo input, output;
  RemapIndexInfo index_info;
  Pass passes[MAX_PASSES];
  guint n_passes;

  AccelClient *client;
  AccelIndex constant_index;
  GstAccelLayoutConverter *to_f32; /* for F64 input */
  AccelConvert *copy; /* of the input to the output, for ACCEL_BORDER_KEEP */
};

static AccelSiting
get_siting (const GstVideoInfo *info, guint is_subsampled, GstVideoChromaSite cosited)
{
  return !is_subsampled             ? ACCEL_SITING_FULL
      : info->chroma_site & cosited ? ACCEL_SITING_COSITED
                                    : ACCEL_SITING_CENTRED;
}

static void
configure_video (Remap *self, const SamplingProperties *sampling)
{
  const GstVideoInfo *info = &self->input.video;
  const GstVideoFormatInfo *format = info->finfo;
  double border[GST_VIDEO_MAX_COMPONENTS];

  if (sampling->transpose) {
    self->output.video.par_n = info->par_d;
    self->output.video.par_d = info->par_n;
  }
  sampling_get_border_code_values (sampling, info, border);
  self->n_passes = GST_VIDEO_INFO_IS_YUV (info) ? 2 : 1;
  self->passes[1] = self->passes[0];
  for (guint c = 0; c < self->n_passes; c++) {
    AccelSamplerDesc *desc = &self->passes[c].desc;

    self->passes[c].component_mask = 1U << c;
    desc->channels = format->pixel_stride[c] / accel_format_info (self->input.format)->bytes;
    desc->swapped = gst_accel_stream_info_is_swapped (&self->input);
    gst_accel_video_get_fill (info, format->plane[c], border, desc->fill);
  }
  if (self->n_passes == 1)
    return;

  AccelSamplerDesc *chroma = &self->passes[1].desc;
  chroma->sitings[0] = get_siting (info, format->w_sub[1], GST_VIDEO_CHROMA_SITE_H_COSITED);
  chroma->sitings[1] = get_siting (info, format->h_sub[1], GST_VIDEO_CHROMA_SITE_V_COSITED);
  if (format->n_planes == 1) {
    self->passes[0].desc.skip = 2U >> format->poffset[0];
    chroma->skip = 5U << format->poffset[0];
  } else if (format->n_planes == 3) {
    /* U and V share a plan unless their border values differ. */
    self->passes[2] = (Pass){ *chroma, .component_mask = 1U << 2 };
    gst_accel_video_get_fill (info, format->plane[2], border, self->passes[2].desc.fill);
    if (memcmp (chroma->fill, self->passes[2].desc.fill, sizeof chroma->fill) == 0)
      self->passes[1].component_mask |= self->passes[2].component_mask;
    else
      self->n_passes = 3;
  }
}

static void
configure_arrays (Remap *self, const SamplingProperties *sampling)
{
  AccelSamplerDesc *desc = &self->passes[0].desc;
  GstAccelStreamInfo *out = &self->output;
  const AccelFormatInfo *format = accel_format_info (out->format);
  GstAccelAxis row_axis = self->index_info.dimensions == 1 ? out->y : (GstAccelAxis){ 0 };
  double border = sampling_get_border_value (sampling, out);

  if (format->most == 0) {
    memcpy (desc->fill, &(float){ (float) border }, sizeof (float));
  } else {
    gint64 raw = llround (CLAMP (border, (double) format->least, (double) format->most));

    memcpy (desc->fill,
        (guint8 *) &raw + (G_BYTE_ORDER == G_BIG_ENDIAN ? sizeof raw - format->bytes : 0),
        format->bytes);
  }
  self->n_passes = self->passes[0].component_mask = 1;
  out->x = desc->transpose ? row_axis : (GstAccelAxis){ 0 };
  out->y = desc->transpose ? (GstAccelAxis){ 0 } : row_axis;
  out->spectrum.origin = GST_ACCEL_MEDIA_NONE;
}

static gboolean
has_keep_border (const Remap *self)
{
  const AccelSamplerDesc *desc = &self->passes[0].desc;

  return desc->borders[0] == ACCEL_BORDER_KEEP ||
      (desc->dimensions == 2 && desc->borders[1] == ACCEL_BORDER_KEEP);
}

static gboolean
configure (Remap *self, const SamplingProperties *sampling, GError **error)
{
  const GstAccelStreamInfo *in = &self->input;
  const RemapIndexInfo *index = &self->index_info;
  GstAccelStreamInfo *out = &self->output;
  gboolean is_video = in->media_type == GST_ACCEL_MEDIA_VIDEO, is_1d = index->dimensions == 1;
  guint height = is_1d && in->height > 1 ? (guint) in->height : index->height;

  if (gst_accel_media_type_is_signal (in->media_type))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Only video and arrays can be sampled at positions: insert dspconvert or gpufft upstream");
  if (is_1d && (is_video || (index->height > 1 && index->height != height)))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "An index without y needs array input, and 1 or %u rows; it has %u: supply x and y", height,
        index->height);
  out->format = in->format == ACCEL_FORMAT_F64 ? ACCEL_FORMAT_F32 : in->format;
  if (!gst_accel_stream_info_resize (out, sampling->transpose ? height : index->width,
          sampling->transpose ? index->width : height, error))
    return FALSE;
  self->passes[0].desc =
      (AccelSamplerDesc){ index->dimensions, out->format, .index_format = index->format,
        .layout = index->layout, .fraction_bits = sampling->fraction_bits,
        .offsets = { sampling->offsets[0], sampling->offsets[1] }, .fraction = sampling->fraction,
        .borders = { sampling_get_border (sampling, 0, index->default_border),
            sampling_get_border (sampling, 1, index->default_border) },
        .transpose = sampling->transpose, .prepared_index = index->is_constant && !is_1d };
  if (has_keep_border (self) && (out->width != in->width || out->height != in->height))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "border=keep needs an output of the input's size, %dx%d, but the output is %dx%d",
        in->width, in->height, out->width, out->height);
  (is_video ? configure_video : configure_arrays) (self, sampling);
  return TRUE;
}

Remap *
remap_new (const GstAccelStreamInfo *input, const SamplingProperties *sampling,
    const RemapIndexInfo *index, GstAccelStreamInfo *output, GError **error)
{
  g_autoptr (Remap) self = g_new0 (Remap, 1);

  self->input = self->output = *input;
  self->index_info = *index;
  if (!configure (self, sampling, error))
    return NULL;
  *output = self->output;
  return g_steal_pointer (&self);
}

void
remap_free (Remap *self)
{
  for (guint i = 0; i < self->n_passes; i++)
    g_clear_pointer (&self->passes[i].plan, accel_sampler_free);
  g_clear_pointer (&self->to_f32, gst_accel_layout_converter_free);
  g_clear_pointer (&self->copy, accel_convert_free);
  g_free (self);
}

double
remap_get_cost (const Remap *self)
{
  return COST_PER_VALUE * (double) gst_accel_stream_info_get_frame_size (&self->output) /
      accel_format_info (self->output.format)->bytes;
}

/* The plane of component @c or, for arrays, the first channel. Its step is that between frames. */
static AccelMatrix
get_matrix (const AccelChunk *chunk, const GstAccelStreamInfo *info, AccelFormat format, guint c)
{
  gsize row_size = (gsize) accel_format_info (format)->bytes * info->width;

  if (info->media_type == GST_ACCEL_MEDIA_VIDEO)
    return gst_accel_video_get_plane (chunk, &info->video, c);
  return (AccelMatrix){ chunk->planes[0], info->width, info->height, row_size,
    chunk->n_frames > 1 ? row_size * info->height * info->channels : 0 };
}

static AccelSampleTask
get_task (const Remap *self, const Pass *pass, guint c, const AccelChunk *input,
    const AccelIndex *index, const AccelChunk *output)
{
  const GstAccelStreamInfo *in = &self->input, *out = &self->output;
  AccelSampleTask task = { pass->plan, output->n_frames, get_matrix (input, in, out->format, c),
    .index = *index, .output = get_matrix (output, out, out->format, c),
    .luma = { { in->width, in->height }, { out->width, out->height } } };

  if (self->index_info.dimensions == 1) {
    task.advance = in->height > 1 ? task.table.stride : 0;
    task.index.stride *= self->index_info.height > 1;
  }
  return task;
}

/* Completes the missing plans. Those of @donor, unless it is NULL, are moved if they match. */
static gboolean
prepare_passes (Remap *self, Remap *donor, GError **error)
{
  for (guint i = 0; i < self->n_passes; i++) {
    Pass *pass = &self->passes[i], *old = donor ? &donor->passes[i] : NULL;

    if (pass->plan)
      continue;
    pass->plan = old && old->plan && memcmp (&old->desc, &pass->desc, sizeof pass->desc) == 0
        ? g_steal_pointer (&old->plan)
        : accel_sampler_new (self->client, &pass->desc, error);

    AccelSampleTask task =
        get_task (self, pass, i, &(AccelChunk){ 0 }, &self->constant_index, &(AccelChunk){ 0 });
    if (!pass->plan || (pass->desc.prepared_index && !accel_sampler_prepare_index (&task, error)))
      return FALSE;
  }
  return TRUE;
}

gboolean
remap_prepare (
    Remap *self, AccelClient *client, Remap *previous, const AccelIndex *index, GError **error)
{
  gboolean needs_copy = has_keep_border (self);

  self->client = client;
  self->constant_index = *index;
  if (needs_copy && !(previous && previous->copy)) {
    self->copy = accel_convert_new (
        client, &(AccelConvertDesc){ .from = ACCEL_FORMAT_U8, .to = ACCEL_FORMAT_U8 }, error);
    if (!self->copy)
      return FALSE;
  }
  if (!prepare_passes (self, previous, error)) {
    if (previous)
      prepare_passes (previous, self, NULL);
    return FALSE;
  }
  if (self->input.format == ACCEL_FORMAT_F64)
    self->to_f32 = previous && gst_accel_stream_info_is_equal (&previous->input, &self->input)
        ? g_steal_pointer (&previous->to_f32)
        : gst_accel_layout_converter_new_packed (client, &self->input, ACCEL_FORMAT_F32, FALSE);
  if (needs_copy && previous && previous->copy)
    self->copy = g_steal_pointer (&previous->copy);
  return TRUE;
}

static gsize
get_planes_per_task (const Remap *self)
{
  return self->input.media_type == GST_ACCEL_MEDIA_ARRAY ? self->input.channels : 1;
}

static gboolean
copy_input (
    const Remap *self, const AccelSamplerDesc *desc, const AccelSampleTask *task, GError **error)
{
  const AccelMatrix *from = &task->table, *to = &task->output;
  gsize row_size =
      (gsize) from->width * accel_format_info (desc->format)->bytes * MAX (desc->channels, 1);

  return accel_convert_run (self->copy,
      (gsize[]){ 1, 1, task->count, from->height * get_planes_per_task (self), row_size },
      &(AccelView){ from->span, { 0, 0, from->step, from->stride, 1 } },
      &(AccelView){ to->span, { 0, 0, to->step, to->stride, 1 } }, error);
}

/* Runs one task if the channels of all frames are evenly spaced, and else one for each channel. */
static gboolean
sample_channels (const Remap *self, AccelSampleTask task, GError **error)
{
  gsize channels = get_planes_per_task (self);
  gsize table_size = task.table.stride * task.table.height,
        output_size = task.output.stride * task.output.height;

  if (channels > 1 && (task.count == 1 || (task.table.step > 0 && task.index.step == 0))) {
    task.count *= channels;
    task.table.step = table_size;
    task.output.step = output_size;
    task.index.step = 0;
    channels = 1;
  }
  for (gsize c = 0; c < channels; c++) {
    task.table.span = accel_span_from (task.table.span, c ? table_size : 0);
    task.output.span = accel_span_from (task.output.span, c ? output_size : 0);
    if (!accel_sampler_run (&task, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
remap_run (Remap *self, const AccelChunk *input, const AccelIndex *index, const AccelChunk *output,
    GError **error)
{
  AccelChunk table = *input;

  if (self->to_f32 &&
      !gst_accel_layout_converter_map_packed (self->to_f32, input, table.planes, error))
    return FALSE;
  /* All copies precede the sampling, because the passes of packed YUV share a plane. */
  for (guint stage = self->copy ? 0 : 1; stage < 2; stage++) {
    for (const Pass *pass = self->passes; pass < self->passes + self->n_passes; pass++) {
      for (gint c = -1; (c = g_bit_nth_lsf (pass->component_mask, c)) >= 0;) {
        AccelSampleTask task = get_task (self, pass, c, &table, index, output);

        if (stage == 0 ? !copy_input (self, &pass->desc, &task, error)
                       : !sample_channels (self, task, error))
          return FALSE;
      }
    }
  }
  return TRUE;
}

AccelFormat
remap_get_index_format (const GstAccelArray *array)
{
  if (array->format == ACCEL_FORMAT_U16 || array->format == ACCEL_FORMAT_U32)
    return array->format;
  return accel_format_info (array->format)->most ? ACCEL_FORMAT_S32 : ACCEL_FORMAT_F32;
}

AccelBuffer *
remap_create_index_buffer (
    AccelClient *client, const GstAccelArray *array, AccelFormat format, GError **error)
{
  g_autofree gpointer converted =
      format == array->format ? NULL : gst_accel_array_convert (array, format, error);

  if (!converted && format != array->format)
    return NULL;
  return accel_buffer_new_with (client, converted ? converted : array->data,
      array->count * accel_format_info (format)->bytes, error);
}
