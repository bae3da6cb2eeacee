/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstaccelmappedbuffer.h"

#include "gst/base/gstaccelvideo.h"

/* Where the planes are in the buffer, in bytes. */
typedef struct {
  guint n_planes;
  gsize offsets[GST_VIDEO_MAX_PLANES], sizes[GST_VIDEO_MAX_PLANES];
  gsize alignment; /* that the device needs */
  const GstAudioMeta *scattered; /* planar audio whose channels are not evenly spaced */
} Layout;

static gboolean
compute_video_layout (
    GstAccelMappedBuffer *self, Layout *layout, const GstVideoInfo *info, GError **error)
{
  const GstVideoMeta *meta = gst_buffer_get_video_meta (self->buffer);
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (self->buffer);

  self->chunk.n_frames = 1;
  layout->n_planes = GST_VIDEO_INFO_N_PLANES (info);
  for (guint p = 0; p < layout->n_planes; p++) {
    gint components[GST_VIDEO_MAX_COMPONENTS];
    gint stride = meta ? meta->stride[p] : info->stride[p];

    gst_video_format_info_component (info->finfo, p, components);
    gint last = components[GST_VIDEO_INFO_N_COMPONENTS (info) > 1 && components[1] >= 0];
    gsize row =
        (gsize) GST_VIDEO_INFO_COMP_WIDTH (info, last) * GST_VIDEO_INFO_COMP_PSTRIDE (info, last);
    if (stride < 0 || (gsize) stride < row || stride % layout->alignment != 0)
      return accel_fail (error, ACCEL_ERROR_INVALID,
          "Plane %u has a stride of %d for rows of %" G_GSIZE_FORMAT
          " bytes: put videoconvert first",
          p, stride, row);
    self->chunk.strides[p] = stride;
    layout->offsets[p] = meta ? meta->offset[p] : info->offset[p];
    /* A crop starts at the chroma sample that covers its corner, and never inside a packed pair. */
    if (crop)
      layout->offsets[p] += (gsize) stride * (crop->y >> info->finfo->h_sub[last]) +
          (gsize) GST_VIDEO_INFO_COMP_PSTRIDE (info, last) * (crop->x >> info->finfo->w_sub[last]);
    layout->sizes[p] = (gsize) stride * (GST_VIDEO_INFO_COMP_HEIGHT (info, last) - 1) + row;
  }
  return TRUE;
}

static void
compute_planar_layout (GstAccelMappedBuffer *self, Layout *layout, const GstAccelStreamInfo *stream)
{
  const GstAudioMeta *meta = gst_buffer_get_audio_meta (self->buffer);
  gsize bytes = accel_format_info (stream->format)->bytes;

  self->chunk.channel_stride = self->chunk.n_frames;
  if (!meta || !meta->offsets || meta->info.channels != stream->channels)
    return;

  gsize first = meta->offsets[0], spacing = stream->channels > 1 ? meta->offsets[1] - first : 0;
  for (gint c = 0; c < stream->channels; c++)
    if (meta->offsets[c] < first || meta->offsets[c] != first + c * spacing || spacing % bytes)
      layout->scattered = meta;
  self->chunk.n_frames = meta->samples;
  self->chunk.channel_stride = layout->scattered ? meta->samples : spacing / bytes;
  layout->offsets[0] = layout->scattered ? 0 : first;
  layout->sizes[0] = ((stream->channels - 1) * self->chunk.channel_stride + meta->samples) * bytes;
}

static gboolean
compute_layout (
    GstAccelMappedBuffer *self, Layout *layout, const GstAccelStreamInfo *stream, GError **error)
{
  gsize size = gst_buffer_get_size (self->buffer),
        bytes = accel_format_info (stream->format)->bytes;

  *layout = (Layout){ .n_planes = 1, .sizes = { size }, .alignment = bytes == 3 ? 1 : bytes };
  self->chunk.n_frames = size / gst_accel_stream_info_get_frame_size (stream);
  self->chunk.channel_stride = 1;
  if (stream->media_type == GST_ACCEL_MEDIA_VIDEO &&
      !compute_video_layout (self, layout, &stream->video, error))
    return FALSE;
  if (stream->planar)
    compute_planar_layout (self, layout, stream);
  for (guint p = 0; p < layout->n_planes; p++)
    if (layout->offsets[p] > size || layout->sizes[p] > size - layout->offsets[p])
      return accel_fail (error, ACCEL_ERROR_INVALID,
          "A buffer of %" G_GSIZE_FORMAT " bytes is too small for what its caps and meta describe",
          size);
  return TRUE;
}

/* Whether every plane lies within one of the first memories, suitably aligned. */
static gboolean
find_memories (GstBuffer *buffer, const Layout *layout, guint *indices, gsize *skips)
{
  for (guint p = 0; p < layout->n_planes; p++) {
    guint count = 0;

    if (layout->scattered ||
        !gst_buffer_find_memory (
            buffer, layout->offsets[p], layout->sizes[p], &indices[p], &count, &skips[p]) ||
        count != 1 || indices[p] >= GST_VIDEO_MAX_PLANES ||
        gst_buffer_peek_memory (buffer, indices[p])->offset % layout->alignment ||
        skips[p] % layout->alignment)
      return FALSE;
  }
  return TRUE;
}

static gboolean
bind_memory (GstAccelMappedBuffer *self, guint index, AccelClient *client, AccelAccess access,
    GError **error)
{
  GstMemory *memory = gst_buffer_peek_memory (self->buffer, index);
  AccelSpan span = { 0 };

  if (self->bound_memories & 1U << index)
    return TRUE;
  self->bound_memories |= 1U << index;
  self->maps[index].memory = NULL;
  self->bindings[index] = (AccelBinding){ 0 };
  if (!gst_accel_memory_get_span (memory, &span)) {
    if (!gst_memory_map (
            memory, &self->maps[index], access == ACCEL_ACCESS_READ ? GST_MAP_READ : GST_MAP_WRITE))
      return accel_fail (error, ACCEL_ERROR_INVALID, "A buffer's memory could not be mapped");
    span = accel_host_span (self->maps[index].data, self->maps[index].size);
  }
  return accel_bind (client, span, access, &self->bindings[index], error);
}

/* Copies the planes, each to an aligned offset, into one buffer of the device. */
static gboolean
gather_planes (
    GstAccelMappedBuffer *self, const Layout *layout, AccelClient *client, GError **error)
{
  gsize starts[GST_VIDEO_MAX_PLANES + 1] = { 0 };
  gboolean complete = TRUE;

  for (guint p = 0; p < layout->n_planes; p++)
    starts[p + 1] = GST_ROUND_UP_N (starts[p], (gsize) ACCEL_ALIGNMENT) + layout->sizes[p];

  AccelBuffer *copy = self->gathered = accel_buffer_new (client, starts[layout->n_planes], error);
  guint8 *data = copy ? accel_buffer_map (copy, ACCEL_ACCESS_WRITE, error) : NULL;
  if (!data)
    return FALSE;
  for (guint p = 0; p < layout->n_planes; p++) {
    gsize start = starts[p + 1] - layout->sizes[p];
    gsize n_chunks = layout->scattered ? layout->scattered->info.channels : 1,
          size = layout->sizes[p] / n_chunks;

    for (gsize i = 0; i < n_chunks; i++)
      complete &= gst_buffer_extract (self->buffer,
                      layout->scattered ? layout->scattered->offsets[i] : layout->offsets[p],
                      data + start + i * size, size) == size;
    self->chunk.planes[p] = accel_span_from (accel_buffer_span (copy), start);
  }
  accel_buffer_unmap (copy, data);
  accel_client_count_host_copy (client);
  return complete || accel_fail (error, ACCEL_ERROR_INVALID, "A buffer's memory could not be read");
}

gboolean
gst_accel_mapped_buffer_open (GstAccelMappedBuffer *self, GstBuffer *buffer,
    const GstAccelStreamInfo *stream, AccelClient *client, AccelAccess access, GError **error)
{
  Layout layout;
  guint indices[GST_VIDEO_MAX_PLANES];
  gsize skips[GST_VIDEO_MAX_PLANES];

  self->buffer = buffer;
  if (!compute_layout (self, &layout, stream, error))
    return FALSE;
  if (self->chunk.n_frames == 0)
    return TRUE;
  if (!find_memories (buffer, &layout, indices, skips))
    return access == ACCEL_ACCESS_READ
        ? gather_planes (self, &layout, client, error)
        : accel_fail (error, ACCEL_ERROR_INVALID, "An output buffer is split or misaligned");
  for (guint p = 0; p < layout.n_planes; p++) {
    if (!bind_memory (self, indices[p], client, access, error))
      return FALSE;
    self->chunk.planes[p] = accel_span_from (self->bindings[indices[p]].span, skips[p]);
  }
  return TRUE;
}

GstBuffer *
gst_accel_mapped_buffer_close (GstAccelMappedBuffer *self)
{
  for (guint i = 0; self->bound_memories; i++, self->bound_memories >>= 1) {
    if (!(self->bound_memories & 1))
      continue;
    accel_unbind (&self->bindings[i]);
    if (self->maps[i].memory)
      gst_memory_unmap (self->maps[i].memory, &self->maps[i]);
  }
  g_clear_pointer (&self->gathered, accel_buffer_unref);
  return g_steal_pointer (&self->buffer);
}

void
gst_accel_mapped_buffer_clear (GstAccelMappedBuffer *self)
{
  GstBuffer *buffer = gst_accel_mapped_buffer_close (self);

  gst_clear_buffer (&buffer);
}

gsize
gst_accel_buffer_align_frames (
    GstBuffer **buffer, GstBuffer **partial_frame, const GstAccelStreamInfo *info)
{
  gsize size = gst_buffer_get_size (*buffer),
        frame_size = gst_accel_stream_info_get_frame_size (info);
  const GstAudioMeta *meta = info->planar ? gst_buffer_get_audio_meta (*buffer) : NULL;

  if (GST_BUFFER_IS_DISCONT (*buffer))
    gst_clear_buffer (partial_frame);
  if (size == 0 || !info->media_type || info->media_type == GST_ACCEL_MEDIA_VIDEO)
    return size > 0;
  if (meta && meta->offsets && meta->info.channels == info->channels)
    return meta->samples;
  if (info->planar || (!*partial_frame && size % frame_size == 0))
    return size / frame_size;
  *buffer = gst_accel_buffer_align_to_frames (partial_frame, *buffer, frame_size);
  return gst_buffer_get_size (*buffer) / frame_size;
}

GstBuffer *
gst_accel_buffer_share_frames (GstBuffer *buffer)
{
  GstBuffer *copy = gst_buffer_copy_region (buffer, GST_BUFFER_COPY_MEMORY, 0, -1);
  GstMeta *metas[] = { (GstMeta *) gst_buffer_get_video_meta (buffer),
    (GstMeta *) gst_buffer_get_audio_meta (buffer) };

  for (guint i = 0; i < G_N_ELEMENTS (metas); i++)
    if (metas[i])
      metas[i]->info->transform_func (copy, metas[i], buffer,
          g_quark_from_static_string ("gst-copy"), &(GstMetaTransformCopy){ FALSE, 0, -1 });
  return copy;
}

gboolean
gst_accel_buffer_prepare_crop (
    GstBuffer **buffer, const GstAccelStreamInfo *info, GstAccelStreamInfo *cropped, GError **error)
{
  const GstVideoCropMeta *meta = gst_buffer_get_video_crop_meta (*buffer);
  const GstVideoMeta *layout = gst_buffer_get_video_meta (*buffer);
  GstVideoInfo video = info->video;
  gpointer state = NULL;

  *cropped = *info;
  if (!meta)
    return TRUE;

  GstVideoCropMeta crop = *meta;
  guint width = layout ? layout->width : (guint) info->width,
        height = layout ? layout->height : (guint) info->height;
  if (crop.width == 0 || crop.height == 0 || (guint64) crop.x + crop.width > width ||
      (guint64) crop.y + crop.height > height)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "The crop meta (x=%u, y=%u, width=%u, height=%u) is empty or outside the frame of %ux%u",
        crop.x, crop.y, crop.width, crop.height, width, height);
  if (!layout || gst_buffer_get_meta (*buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))
    *buffer = gst_buffer_make_writable (*buffer);
  if (!layout)
    gst_buffer_add_video_meta_full (*buffer, 0, GST_VIDEO_INFO_FORMAT (&video), width, height,
        GST_VIDEO_INFO_N_PLANES (&video), video.offset, video.stride);
  for (GstMeta *region = NULL; (region = gst_buffer_iterate_meta_filtered (*buffer, &state,
                                    GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));) {
    if (gst_accel_region_is_patch_source ((GstVideoRegionOfInterestMeta *) region))
      continue;
    ((GstVideoRegionOfInterestMeta *) region)->x -= crop.x;
    ((GstVideoRegionOfInterestMeta *) region)->y -= crop.y;
  }
  return gst_accel_stream_info_resize (cropped, crop.width, crop.height, error);
}

GstBuffer *
gst_accel_buffer_align_to_frames (GstBuffer **partial_frame, GstBuffer *buffer, gsize frame_size)
{
  /* Appending keeps only the first buffer's metas. */
  if (*partial_frame && !gst_buffer_iterate_meta (*partial_frame, &(gpointer){ NULL })) {
    *partial_frame = gst_buffer_make_writable (*partial_frame);
    gst_buffer_copy_into (*partial_frame, buffer, GST_BUFFER_COPY_META, 0, -1);
  }
  if (*partial_frame)
    buffer = gst_buffer_append (g_steal_pointer (partial_frame), buffer);

  gsize size = gst_buffer_get_size (buffer), complete = size - size % frame_size;
  if (complete == size)
    return buffer;
  if (complete == 0) {
    *partial_frame = buffer;
    return gst_buffer_new ();
  }
  *partial_frame =
      gst_buffer_copy_region (buffer, GST_BUFFER_COPY_MEMORY, complete, size - complete);

  GstBuffer *frames = gst_buffer_copy_region (buffer, GST_BUFFER_COPY_ALL, 0, complete);
  gst_buffer_unref (buffer);
  return frames;
}

void
gst_accel_warn_partial_frame (GstElement *element, GstBuffer **partial_frame)
{
  if (!*partial_frame)
    return;
  GST_ELEMENT_WARNING (element, STREAM, FORMAT,
      ("The stream ends inside a sample or item, so its last %" G_GSIZE_FORMAT
       " bytes were dropped. It is cut short, or its format is not the one given.",
          gst_buffer_get_size (*partial_frame)),
      (NULL));
  gst_clear_buffer (partial_frame);
}
