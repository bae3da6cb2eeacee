/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples every frame at the positions of one map, which is an array or computed from a warp. */
#include <math.h>

#include "plugins/accel/sample/ops.h"
#include "plugins/accel/sample/regionmap.h"
#include "plugins/accel/sample/remap.h"

typedef struct {
  AccelOp parent;
  GstAccelStreamInfo input;
  SamplingProperties sampling;
  RemapIndexInfo index_info;
  GstAccelArray *arrays[2]; /* the map, or its x and y; or neither, for a warp */
  AccelWarp warp;

  Remap *remap;
  AccelBuffer *buffers[2];
  AccelIndex index;
  RegionMap *region_map; /* built for the first region of interest */
} RemapOp;

static AccelBuffer *
create_warp_buffer (const AccelWarp *warp, AccelClient *client, GError **error)
{
  g_autoptr (AccelBuffer) buffer =
      accel_buffer_new (client, 2 * sizeof (float) * warp->width * warp->height, error);
  float *map = buffer ? accel_buffer_map (buffer, ACCEL_ACCESS_WRITE, error) : NULL;

  if (!map)
    return NULL;

  gboolean ok = accel_warp_make_map (warp, client, map, error);
  accel_buffer_unmap (buffer, map);
  return ok ? g_steal_pointer (&buffer) : NULL;
}

static gboolean
remap_op_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  RemapOp *self = (RemapOp *) op;
  const RemapIndexInfo *info = &self->index_info;
  guint n_planes = info->layout == ACCEL_INDEX_PLANES ? 2 : 1;

  for (guint i = 0; i < n_planes; i++) {
    self->buffers[i] = self->arrays[i]
        ? remap_create_index_buffer (op->client, self->arrays[i], info->format, error)
        : create_warp_buffer (&self->warp, op->client, error);
    if (!self->buffers[i])
      return FALSE;
  }
  self->index = (AccelIndex){ accel_buffer_span (self->buffers[0]),
    accel_buffer_span (self->buffers[n_planes - 1]),
    (gsize) info->width * accel_format_info (info->format)->bytes * info->dimensions / n_planes };
  return remap_prepare (self->remap, op->client, previous ? ((RemapOp *) previous)->remap : NULL,
      &self->index, error);
}

static void
remap_op_finalize (AccelOp *op)
{
  RemapOp *self = (RemapOp *) op;

  g_clear_pointer (&self->remap, remap_free);
  g_clear_pointer (&self->region_map, region_map_free);
  for (guint i = 0; i < 2; i++) {
    g_clear_pointer (&self->arrays[i], gst_accel_array_unref);
    g_clear_pointer (&self->buffers[i], accel_buffer_unref);
  }
}

static gssize
remap_op_process (AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  RemapOp *self = (RemapOp *) op;

  return remap_run (self->remap, input, &self->index, output, error) ? (gssize) output->n_frames
                                                                     : -1;
}

/* The x (@axis 0) or y of output pixel @i in a 2-D map that is given as arrays. */
static double
get_map_value (const RemapOp *self, gsize i, guint axis)
{
  return self->arrays[1] ? gst_accel_array_get_value (self->arrays[axis], i)
                         : gst_accel_array_get_value (self->arrays[0], 2 * i + axis);
}

static gboolean
remap_op_read_metas (AccelOp *op, GstBuffer *input, GError **error)
{
  RemapOp *self = (RemapOp *) op;
  guint width = self->index_info.width, height = self->index_info.height;

  if (self->region_map || !gst_buffer_get_video_region_of_interest_meta (input))
    return TRUE;

  g_autofree float *positions = accel_try_alloc ((gsize) width * height, sizeof (float[2]), error);
  if (!positions ||
      (!self->arrays[0] && !accel_warp_make_map (&self->warp, op->client, positions, error)))
    return FALSE;
  for (gsize i = 0; self->arrays[0] && i < (gsize) 2 * width * height; i++)
    positions[i] = (float) get_map_value (self, i / 2, i % 2);
  self->region_map =
      region_map_new (g_steal_pointer (&positions), width, height, &self->input, &self->sampling);
  return TRUE;
}

static gboolean
remap_op_map_region (const AccelOp *op, GstAccelRegion *region)
{
  return region_map_apply (((const RemapOp *) op)->region_map, region);
}

/* Whether the even output rows are odd input rows and vice versa, as after a vertical flip. */
static gboolean
swaps_fields (const RemapOp *self)
{
  const float *matrix = self->warp.before;
  gsize width = self->index_info.width;

  if (!self->arrays[0])
    return self->warp.model == ACCEL_WARP_PLANE && matrix[3] == 0 && matrix[6] == 0 &&
        matrix[7] == 0 && fabsf (fmodf (matrix[4], 2)) == 1 && fabsf (fmodf (matrix[5], 2)) == 1;
  for (gsize row = 0; row < self->index_info.height; row++) {
    for (gsize i = row * width; i < (row + 1) * width; i++) {
      double y = (get_map_value (self, i, 1) + self->sampling.offsets[1]) /
          (1U << self->sampling.fraction_bits);

      if (fabs (fmod (y + (double) row, 2)) != 1)
        return FALSE;
    }
  }
  return TRUE;
}

static RemapOp *
remap_op_new (const GstAccelOpRequest *request, const SamplingProperties *sampling)
{
  static const AccelOpClass klass = { "remap", remap_op_prepare, remap_op_finalize,
    .process = remap_op_process };
  RemapOp *self = accel_op_new (&klass, sizeof (RemapOp));

  self->input = request->inputs[0];
  self->sampling = *sampling;
  self->index_info = (RemapIndexInfo){ 2, ACCEL_FORMAT_F32, ACCEL_INDEX_PAIRS,
    .default_border = ACCEL_BORDER_CONSTANT, .is_constant = TRUE };
  return self;
}

static gboolean
get_output_info (RemapOp *self, GstAccelOutputInfo *output, GError **error)
{
  GstAccelStreamInfo *out = &output->stream;

  self->remap = remap_new (&self->input, &self->sampling, &self->index_info, out, error);
  if (!self->remap)
    return FALSE;
  output->changes_geometry = TRUE;
  if (self->index_info.dimensions == 2) {
    output->read_metas = remap_op_read_metas;
    output->map_region = remap_op_map_region;
  }
  if (out->media_type == GST_ACCEL_MEDIA_VIDEO && GST_VIDEO_INFO_IS_INTERLACED (&out->video) &&
      !self->sampling.transpose && swaps_fields (self))
    gst_accel_output_info_swap_fields (output);
  accel_op_set_info (
      &self->parent, &(AccelOpInfo){ out->format, out->channels, remap_get_cost (self->remap) });
  return TRUE;
}

static gboolean
get_planar_layout (
    RemapIndexInfo *info, const GstAccelArray *x, const GstAccelArray *y, GError **error)
{
  if (x->count != x->height * x->width || x->format == ACCEL_FORMAT_CF32)
    return gst_accel_array_reject_shape (
        x, "with map-y, map must be real and have the shape (height, width)", error);
  if (y->count != x->count || y->height != x->height || y->width != x->width ||
      y->format == ACCEL_FORMAT_CF32)
    return gst_accel_array_reject_shape (y, "map-y must be real and have the shape of map", error);
  info->layout = ACCEL_INDEX_PLANES;
  if (remap_get_index_format (y) != info->format)
    info->format = accel_format_info (x->format)->most && accel_format_info (y->format)->most
        ? ACCEL_FORMAT_S32
        : ACCEL_FORMAT_F32;
  return TRUE;
}

static gboolean
get_packed_layout (
    RemapIndexInfo *info, const GstAccelArray *map, const GstAccelStreamInfo *input, GError **error)
{
  gboolean is_real = map->format != ACCEL_FORMAT_CF32;
  gboolean is_array = input->media_type != GST_ACCEL_MEDIA_VIDEO;

  if (is_real && map->items == 1 && map->width == 2 && (map->count > 2 || !is_array)) {
    info->width = map->height;
    info->height = map->channels;
  } else if (is_real && is_array && gst_accel_array_is_list (map)) {
    info->dimensions = info->height = 1;
    info->width = map->count;
  } else if (is_real && is_array && map->count == map->width * input->height && map->height > 1) {
    info->dimensions = 1;
  } else {
    return gst_accel_array_reject_shape (map,
        "map must be real and have the shape (height, width, 2), or (height, width) with map-y, or "
        "(length) for the rows of an array",
        error);
  }
  return TRUE;
}

AccelOp *
remap_op_new_from_arrays (const GstAccelOpRequest *request, const SamplingProperties *sampling,
    const GstAccelArray *map, const GstAccelArray *map_y, GstAccelOutputInfo *output,
    GError **error)
{
  RemapOp *self = remap_op_new (request, sampling);
  g_autoptr (AccelOp) op = &self->parent;
  RemapIndexInfo *info = &self->index_info;

  self->arrays[0] = gst_accel_array_ref (map);
  self->arrays[1] = map_y ? gst_accel_array_ref (map_y) : NULL;
  info->format = remap_get_index_format (map);
  info->width = map->width;
  info->height = map->height;
  if (map_y ? !get_planar_layout (info, map, map_y, error)
            : !get_packed_layout (info, map, &self->input, error))
    return NULL;
  return get_output_info (self, output, error) ? g_steal_pointer (&op) : NULL;
}

AccelOp *
remap_op_new_from_warp (const GstAccelOpRequest *request, const SamplingProperties *sampling,
    const AccelWarp *warp, GstAccelOutputInfo *output, GError **error)
{
  RemapOp *self = remap_op_new (request, sampling);
  g_autoptr (AccelOp) op = &self->parent;

  self->warp = *warp;
  self->index_info.width = warp->width;
  self->index_info.height = warp->height;
  return get_output_info (self, output, error) ? g_steal_pointer (&op) : NULL;
}
