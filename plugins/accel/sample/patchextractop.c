/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Extracts patches of one size from every frame: at given tiles, or at its regions of interest. */
#include <math.h>

#include "gst/base/gstaccellayoutconverter.h"
#include "plugins/accel/sample/ops.h"
#include "plugins/accel/sample/remap.h"

typedef struct {
  AccelOp parent;
  GstAccelStreamInfo patch, output; /* they differ if video patches are output as arrays */
  GstAccelRegion frame; /* the whole input */
  RemapIndexInfo index_info;
  GstAccelArray *tiles; /* NULL for regions of interest */
  gsize record_size; /* bytes of index for each patch */
  double index_scale; /* index units per pixel */

  Remap *remap;
  GstAccelLayoutConverter *to_arrays;

  /* For the current input frame. */
  AccelBuffer *records;
  GPtrArray *region_metas; /* owned by the input buffer */
  gsize n_patches;
  gsize batch_start, batch_end; /* the patches of the last process() */
} PatchExtractOp;

static gboolean
patch_extract_op_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  PatchExtractOp *self = (PatchExtractOp *) op;

  if (self->patch.media_type != self->output.media_type) {
    self->to_arrays =
        gst_accel_layout_converter_new (op->client, &self->patch, &self->output, error);
    if (!self->to_arrays)
      return FALSE;
  }
  if (self->tiles)
    self->records =
        remap_create_index_buffer (op->client, self->tiles, self->index_info.format, error);
  return (self->records || !self->tiles) &&
      remap_prepare (self->remap, op->client,
          previous ? ((PatchExtractOp *) previous)->remap : NULL, &(AccelIndex){ 0 }, error);
}

static void
patch_extract_op_finalize (AccelOp *op)
{
  PatchExtractOp *self = (PatchExtractOp *) op;

  g_clear_pointer (&self->tiles, gst_accel_array_unref);
  g_clear_pointer (&self->remap, remap_free);
  g_clear_pointer (&self->to_arrays, gst_accel_layout_converter_free);
  g_clear_pointer (&self->records, accel_buffer_unref);
  g_ptr_array_unref (self->region_metas);
}

static gboolean
patch_extract_op_read_metas (AccelOp *op, GstBuffer *input, GError **error)
{
  PatchExtractOp *self = (PatchExtractOp *) op;
  gpointer state = NULL;

  self->batch_end = 0;
  if (self->tiles)
    return TRUE;

  g_autoptr (GArray) records = g_array_new (FALSE, FALSE, sizeof (float));
  g_ptr_array_set_size (self->region_metas, 0);
  for (GstMeta *meta = NULL; (meta = gst_buffer_iterate_meta_filtered (
                                  input, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));) {
    GstVideoRegionOfInterestMeta *region = (GstVideoRegionOfInterestMeta *) meta;
    /* Detectors let boxes start left of the frame or above it, which the unsigned fields wrap. */
    GstAccelRegion box = gst_accel_region_is_patch_source (region)
        ? self->frame
        : (GstAccelRegion){ (gint) region->x, (gint) region->y, region->w, region->h };
    double step_x = box.width / self->index_info.width;
    double step_y = box.height / self->index_info.height;
    const double record[] = { box.x + (step_x - 1) / 2, box.y + (step_y - 1) / 2, step_x, step_y };

    for (guint i = 0; i < G_N_ELEMENTS (record); i++)
      g_array_append_vals (records, &(float){ (float) (record[i] * self->index_scale) }, 1);
    g_ptr_array_add (self->region_metas, meta);
  }
  self->n_patches = self->region_metas->len;
  g_clear_pointer (&self->records, accel_buffer_unref);
  if (self->n_patches > 0)
    self->records =
        accel_buffer_new_with (op->client, records->data, records->len * sizeof (float), error);
  return self->records || self->n_patches == 0;
}

static void
patch_extract_op_write_metas (const AccelOp *op, GstBuffer *output, gsize first, gsize n_frames)
{
  const PatchExtractOp *self = (const PatchExtractOp *) op;

  for (gsize i = first; !self->tiles && i < first + n_frames; i++) {
    GstVideoRegionOfInterestMeta *meta = self->region_metas->pdata[self->batch_start + i];
    GstVideoRegionOfInterestMeta *copy = gst_accel_buffer_add_region (
        output, meta, &(GstAccelRegion){ (gint) meta->x, (gint) meta->y, meta->w, meta->h });

    if (!gst_accel_region_is_patch_source (copy))
      gst_video_region_of_interest_meta_add_param (
          copy, gst_structure_new_empty (GST_ACCEL_PATCH_PARAM));
  }
}

static gsize
patch_extract_op_count (const AccelOp *op, gsize n_frames)
{
  return n_frames * ((const PatchExtractOp *) op)->n_patches;
}

static gboolean
extract_to_arrays (const PatchExtractOp *self, const AccelChunk *input, const AccelIndex *index,
    const AccelChunk *output, GError **error)
{
  const GstVideoInfo *info = &self->patch.video;
  g_autoptr (AccelBuffer) buffer =
      accel_buffer_new (self->parent.client, output->n_frames * info->size, error);
  AccelChunk patches = { output->n_frames };

  for (guint p = 0; buffer && p < GST_VIDEO_INFO_N_PLANES (info); p++) {
    patches.planes[p] = accel_span_from (accel_buffer_span (buffer), info->offset[p]);
    patches.strides[p] = info->stride[p];
  }

  gboolean ok = buffer && remap_run (self->remap, input, index, &patches, error);
  for (gsize i = 0; ok && i < output->n_frames; i++) {
    AccelChunk from = gst_accel_chunk_slice (&patches, &self->patch, i, 1);
    AccelChunk to = gst_accel_chunk_slice (output, &self->output, i, 1);

    ok = gst_accel_layout_converter_run (
        self->to_arrays, &from, &to, 1, (gsize) info->width * info->height, error);
  }
  return ok;
}

static gssize
patch_extract_op_process (
    AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  PatchExtractOp *self = (PatchExtractOp *) op;

  if (self->n_patches == 0)
    return 0;
  self->batch_start = self->batch_end % self->n_patches;
  self->batch_end = self->batch_start + output->n_frames;

  AccelIndex index = { accel_span_from (accel_buffer_span (self->records),
                           self->batch_start * self->record_size),
    .step = self->record_size };
  gboolean ok = self->to_arrays ? extract_to_arrays (self, input, &index, output, error)
                                : remap_run (self->remap, input, &index, output, error);
  return ok ? (gssize) output->n_frames : -1;
}

/* The patches of one frame share its timestamp, so several have no rate. */
static void
select_output (PatchExtractOp *self, GstCaps *allowed)
{
  GstAccelStreamInfo *out = &self->output, *patch = &self->patch;
  gboolean accepts_video = gst_caps_is_any (allowed) || gst_caps_is_empty (allowed);

  if (self->n_patches != 1) {
    patch->rate = patch->video.fps_n = 0;
    patch->video.fps_d = 1;
  }
  *out = *patch;
  for (guint i = 0; i < gst_caps_get_size (allowed); i++)
    accepts_video |= gst_accel_media_type_from_structure (gst_caps_get_structure (allowed, i)) ==
        GST_ACCEL_MEDIA_VIDEO;
  if (patch->media_type != GST_ACCEL_MEDIA_VIDEO || accepts_video)
    return;
  *out = gst_accel_stream_info_make (
      GST_ACCEL_MEDIA_ARRAY, patch->format == ACCEL_FORMAT_U8 ? ACCEL_FORMAT_U8 : ACCEL_FORMAT_U16);
  out->channels = GST_VIDEO_INFO_N_COMPONENTS (&patch->video);
  out->width = patch->width;
  out->height = patch->height;
  out->rate = patch->rate;
}

static gboolean
check_tiles (const GstAccelStreamInfo *input, const GstAccelArray *tiles, const guint size[2],
    GError **error)
{
  if (size[0] == 0 || size[1] == 0)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid patch size %ux%u: set tile-width and tile-height to 1 or more", size[0], size[1]);
  if (!tiles)
    return input->media_type == GST_ACCEL_MEDIA_VIDEO ||
        accel_fail (error, ACCEL_ERROR_INVALID, "tiles=roi needs video input: set tiles to a file");
  if (!gst_accel_array_check_header (
          tiles, "^(y|top|row),|,(w|width|x2|right),", "x, y and optionally step-x, step-y", error))
    return FALSE;
  return ((tiles->width == 2 || tiles->width == 4) && tiles->format != ACCEL_FORMAT_CF32) ||
      gst_accel_array_reject_shape (
          tiles, "each row of tiles must be x, y or x, y, step-x, step-y", error);
}

AccelOp *
patch_extract_op_new (const GstAccelOpRequest *request, const SamplingProperties *sampling,
    const GstAccelArray *tiles, const guint tile_size[2], GstAccelOutputInfo *output,
    GError **error)
{
  static const AccelOpClass klass = { "patch-extract", patch_extract_op_prepare,
    patch_extract_op_finalize, patch_extract_op_count, patch_extract_op_process };
  gsize n_columns = tiles ? tiles->width : 4;

  if (!check_tiles (request->inputs, tiles, tile_size, error))
    return NULL;

  g_autoptr (AccelOp) op = accel_op_new (&klass, sizeof (PatchExtractOp));
  PatchExtractOp *self = (PatchExtractOp *) op;
  self->index_info = (RemapIndexInfo){ 2, tiles ? remap_get_index_format (tiles) : ACCEL_FORMAT_F32,
    n_columns == 2 ? ACCEL_INDEX_ORIGIN : ACCEL_INDEX_STEPS, tile_size[0], tile_size[1],
    .default_border = tiles ? ACCEL_BORDER_CONSTANT : ACCEL_BORDER_CLAMP };
  self->frame = (GstAccelRegion){ 0, 0, request->inputs->width, request->inputs->height };
  self->tiles = tiles ? gst_accel_array_ref (tiles) : NULL;
  self->n_patches = tiles ? tiles->count / n_columns : 0;
  self->record_size = n_columns * accel_format_info (self->index_info.format)->bytes;
  self->index_scale = ldexp (1, (int) sampling->fraction_bits);
  self->region_metas = g_ptr_array_new ();
  self->remap = remap_new (request->inputs, sampling, &self->index_info, &self->patch, error);
  if (!self->remap)
    return NULL;
  select_output (self, request->allowed);
  *output = (GstAccelOutputInfo){ self->output, .changes_geometry = TRUE,
    .read_metas = patch_extract_op_read_metas, .write_metas = patch_extract_op_write_metas };
  accel_op_set_info (op,
      &(AccelOpInfo){ self->output.format, self->output.channels,
          remap_get_cost (self->remap) * (double) self->n_patches, .fans_out = TRUE });
  return g_steal_pointer (&op);
}
