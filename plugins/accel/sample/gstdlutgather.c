/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-dlutgather
 * @title: dlutgather
 *
 * Samples one stream, of video or arrays, at the positions that another gives, on the CPU or an
 * OpenCL device. A stream that has ended repeats its last frame.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 dlutgather name=g ! fakesink videotestsrc num-buffers=10 ! g.table \
 *   arrayfilesrc location=map.npy ! g.index
 * ]|
 */
#include "gst/base/gstaccelaggregator.h"
#include "gst/base/gstaccellayoutconverter.h"
#include "plugins/accel/elements.h"
#include "plugins/accel/sample/remap.h"

enum {
  INPUT_INDEX,
  INPUT_TABLE
};

#define GST_TYPE_DLUT_GATHER (gst_dlut_gather_get_type ())
G_DECLARE_FINAL_TYPE (GstDlutGather, gst_dlut_gather, GST, DLUT_GATHER, GstAccelAggregator)

struct _GstDlutGather {
  GstAccelAggregator parent;
  SamplingProperties properties;
};

G_DEFINE_TYPE (GstDlutGather, gst_dlut_gather, GST_TYPE_ACCEL_AGGREGATOR)
GST_ELEMENT_REGISTER_DEFINE (dlutgather, "dlutgather", GST_RANK_NONE, GST_TYPE_DLUT_GATHER);

typedef struct {
  AccelOp parent;
  GstAccelStreamInfo index_stream;
  RemapIndexInfo index;
  Remap *remap;
  GstAccelLayoutConverter *converter; /* of an F64 index to F32 */
} GatherOp;

static gboolean
gather_op_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  GatherOp *self = (GatherOp *) op;

  self->converter = gst_accel_layout_converter_new_packed (
      op->client, &self->index_stream, self->index.format, FALSE);
  return remap_prepare (self->remap, op->client, previous ? ((GatherOp *) previous)->remap : NULL,
      &(AccelIndex){ 0 }, error);
}

static void
gather_op_finalize (AccelOp *op)
{
  g_clear_pointer (&((GatherOp *) op)->converter, gst_accel_layout_converter_free);
  g_clear_pointer (&((GatherOp *) op)->remap, remap_free);
}

static gssize
gather_op_process (AccelOp *op, const AccelChunk *inputs, const AccelChunk *output, GError **error)
{
  GatherOp *self = (GatherOp *) op;
  AccelChunk indices = inputs[INPUT_INDEX], table = inputs[INPUT_TABLE];
  gsize n_planes = self->index.layout == ACCEL_INDEX_PLANES ? 2 : 1;
  gsize row_size = (gsize) self->index.width * accel_format_info (self->index.format)->bytes *
      self->index.dimensions / n_planes;
  gsize plane_size = row_size * self->index.height;
  AccelSpan span = { 0 };

  indices.n_frames = indices.repeated ? 1 : indices.n_frames;
  table.n_frames = table.repeated ? 1 : table.n_frames;
  if (!gst_accel_layout_converter_map_packed (self->converter, &indices, &span, error))
    return -1;

  AccelIndex index = { span, accel_span_from (span, (n_planes - 1) * plane_size), row_size,
    indices.repeated ? 0 : n_planes * plane_size };
  return remap_run (self->remap, &table, &index, output, error) ? (gssize) output->n_frames : -1;
}

static AccelOp *
gst_dlut_gather_create_op (
    const GstAccelOpRequest *request, GstAccelOutputInfo *output, GError **error)
{
  static const AccelOpClass klass = { "gather", gather_op_prepare, gather_op_finalize,
    .process = gather_op_process };
  const SamplingProperties *sampling = request->properties;
  const GstAccelStreamInfo *index = &request->inputs[INPUT_INDEX],
                           *table = &request->inputs[INPUT_TABLE];
  gboolean has_pairs = index->width == 2 && (index->channels > 1 || table->height > 1);

  if (!has_pairs && index->channels > 2) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid index shape (%d, %d, %d): it must be (height, width, 2), (2, height, width), or "
        "one channel of x positions",
        index->channels, index->height, index->width);
    return NULL;
  }

  g_autoptr (AccelOp) op = accel_op_new (&klass, sizeof (GatherOp));
  GatherOp *self = (GatherOp *) op;
  self->index_stream = *index;
  self->index = (RemapIndexInfo){ has_pairs || index->channels == 2 ? 2 : 1,
    index->format == ACCEL_FORMAT_F64 ? ACCEL_FORMAT_F32 : index->format,
    !has_pairs && index->channels == 2 ? ACCEL_INDEX_PLANES : ACCEL_INDEX_PAIRS,
    has_pairs ? index->height : index->width, has_pairs ? index->channels : index->height,
    .default_border = ACCEL_BORDER_CONSTANT };
  self->remap = remap_new (table, sampling, &self->index, &output->stream, error);
  if (!self->remap)
    return NULL;
  gst_accel_aggregator_set_output_rate (request, &output->stream);
  output->changes_geometry = TRUE;
  accel_op_set_info (op,
      &(AccelOpInfo){
          output->stream.format, output->stream.channels, remap_get_cost (self->remap) });
  return g_steal_pointer (&op);
}

/* The output has the table's media type, format and channels, except that F64 becomes F32. */
static GstCaps *
gst_dlut_gather_get_input_caps (
    gconstpointer properties, guint index, const GstStructure *output, GstCaps *template_caps)
{
  static const char *const fields[] = { "format", "channels", "colorimetry", "framerate" };

  if (index == INPUT_INDEX)
    return gst_caps_ref (template_caps);

  GstStructure *table = gst_structure_new_empty (gst_structure_get_name (output));
  for (guint i = 0; i < G_N_ELEMENTS (fields); i++)
    gst_accel_copy_caps_field (table, fields[i], output, fields[i]);

  GstCaps *caps = gst_caps_new_full (table, gst_structure_copy (table), NULL);
  gst_structure_set (gst_caps_get_structure (caps, 1), "format", G_TYPE_STRING, "F64", NULL);
  return caps;
}

static void
gst_dlut_gather_init (GstDlutGather *self)
{
  gst_accel_aggregator_add_input (&self->parent, "index");
  gst_accel_aggregator_add_input (&self->parent, "table");
}

static void
gst_dlut_gather_class_init (GstDlutGatherClass *klass)
{
  static const GstAccelElementDesc desc = { "dlutgather", "Gather", "Filter/Effect/Video",
    "Samples one stream at the positions that another gives", GST_ACCEL_PROPERTIES (GstDlutGather),
    .create_op = gst_dlut_gather_create_op };
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  const char *caps = GST_ACCEL_VIDEO_CAPS "; " GST_ACCEL_ARRAY_CAPS;

  gst_accel_class_set_desc (element_class, &desc);
  sampling_add_properties (G_OBJECT_CLASS (klass), desc.properties_offset);
  sampling_add_index_properties (G_OBJECT_CLASS (klass), desc.properties_offset);
  gst_accel_aggregator_class_add_pad (element_class, "table", GST_PAD_SINK, caps);
  gst_accel_aggregator_class_add_pad (element_class, "index", GST_PAD_SINK,
      "application/x-array, format = (string) { F32, F64, S32, U32, U16 }");
  gst_accel_aggregator_class_add_pad (element_class, "src", GST_PAD_SRC, caps);
  GST_ACCEL_AGGREGATOR_CLASS (klass)->primary_input = INPUT_TABLE;
  GST_ACCEL_AGGREGATOR_CLASS (klass)->get_input_caps = gst_dlut_gather_get_input_caps;
}
