/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-arrayfilesrc
 * @title: arrayfilesrc
 *
 * Reads a NumPy .npy file of shape (frames, channels, height, width), or a table of numbers as
 * text.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 arrayfilesrc location=in.npy ! gputranspose \
 *   ! arrayfilesink location=out.npy
 * ]|
 */
#include <math.h>

#include "gst/base/gstaccelsource.h"
#include "gst/formats/gstaccelcsv.h"
#include "gst/formats/gstaccelnpy.h"
#include "plugins/files/elements.h"

#define BLOCK_SIZE (1 << 20)

GST_DEBUG_CATEGORY_STATIC (gst_array_file_src_debug);
#define GST_CAT_DEFAULT gst_array_file_src_debug

#define GST_TYPE_ARRAY_FILE_SRC (gst_array_file_src_get_type ())
G_DECLARE_FINAL_TYPE (GstArrayFileSrc, gst_array_file_src, GST, ARRAY_FILE_SRC, GstAccelSource)

struct _GstArrayFileSrc {
  GstAccelSource parent;
  char *location;
  double item_rate;

  GstAccelNpy *npy;
  double *table; /* the only frame of a text file */
  guint64 n_frames, index, stop;
};

G_DEFINE_TYPE (GstArrayFileSrc, gst_array_file_src, GST_TYPE_ACCEL_SOURCE)
GST_ELEMENT_REGISTER_DEFINE (arrayfilesrc, "arrayfilesrc", GST_RANK_NONE, GST_TYPE_ARRAY_FILE_SRC);

static GstClockTime
get_frame_time (const GstArrayFileSrc *self, guint64 index)
{
  double rate = self->parent.stream.rate;

  return rate > 0 ? (GstClockTime) gst_accel_frames_to_time ((gint64) index, rate)
                  : GST_CLOCK_TIME_NONE;
}

static gboolean
gst_array_file_src_open (GstAccelSource *source, GstAccelStreamInfo *stream, GError **error)
{
  GstArrayFileSrc *self = GST_ARRAY_FILE_SRC (source);
  g_autofree char *path = NULL;

  g_object_get (self, "location", &path, NULL);
  if (!path)
    return accel_fail (
        error, ACCEL_ERROR_INVALID, "location is not set: set it to a .npy or .csv file");
  self->n_frames = 1;
  if (gst_accel_path_is_csv (path))
    self->table = gst_accel_csv_read (path, stream, NULL, error);
  else
    self->npy = gst_accel_npy_open (path, stream, &self->n_frames, error);
  g_object_get (self, "item-rate", &stream->rate, NULL);
  return self->table || self->npy;
}

static void
gst_array_file_src_close (GstAccelSource *source)
{
  g_clear_pointer (&GST_ARRAY_FILE_SRC (source)->npy, gst_accel_npy_free);
  g_clear_pointer (&GST_ARRAY_FILE_SRC (source)->table, g_free);
}

/* A caps filter may add fields that the file lacks, such as an axis. */
static gboolean
gst_array_file_src_negotiate (GstBaseSrc *base)
{
  g_autoptr (GstCaps) file_caps = gst_pad_query_caps (base->srcpad, NULL);
  g_autoptr (GstCaps) caps = gst_pad_peer_query_caps (base->srcpad, file_caps);

  GST_INFO_OBJECT (base, "File: %" GST_PTR_FORMAT "; allowed: %" GST_PTR_FORMAT, file_caps, caps);
  if (gst_caps_is_empty (caps)) {
    g_autofree char *text = gst_caps_to_string (file_caps);

    GST_ELEMENT_ERROR (base, CORE, NEGOTIATION,
        ("Downstream does not accept the file's %s: add dspconvert", text), (NULL));
    return FALSE;
  }
  caps = gst_caps_fixate (caps);
  return gst_base_src_set_caps (base, caps);
}

/* Uses downstream's allocator, but not its pool, whose buffer size is fixed. */
static gboolean
gst_array_file_src_decide_allocation (GstBaseSrc *base, GstQuery *query)
{
  while (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_remove_nth_allocation_pool (query, 0);
  return GST_BASE_SRC_CLASS (gst_array_file_src_parent_class)->decide_allocation (base, query);
}

static gboolean
gst_array_file_src_is_seekable (GstBaseSrc *base)
{
  return GST_ACCEL_SOURCE (base)->stream.rate > 0;
}

static gboolean
gst_array_file_src_do_seek (GstBaseSrc *base, GstSegment *segment)
{
  GstArrayFileSrc *self = GST_ARRAY_FILE_SRC (base);
  double end = (double) self->n_frames, rate = self->parent.stream.rate / GST_SECOND;

  self->index = (guint64) MIN (floor (((double) segment->position + 0.5) * rate), end);
  self->stop =
      rate > 0 ? (guint64) MIN (ceil (((double) segment->stop - 0.5) * rate), end) : self->n_frames;
  segment->duration = get_frame_time (self, self->n_frames);
  return segment->rate > 0;
}

static GstFlowReturn
gst_array_file_src_create (GstPushSrc *base, GstBuffer **result)
{
  GstArrayFileSrc *self = GST_ARRAY_FILE_SRC (base);
  gsize frame_size = gst_accel_stream_info_get_frame_size (&self->parent.stream);
  g_autoptr (GstBuffer) buffer = NULL;
  GError *error = NULL;
  GstMapInfo map;

  if (self->index >= self->stop)
    return GST_FLOW_EOS;

  gsize n_frames = MIN (MAX (BLOCK_SIZE / frame_size, 1), self->stop - self->index);
  GstFlowReturn flow = gst_accel_source_allocate (&self->parent, &n_frames, &buffer, &map);
  if (flow != GST_FLOW_OK)
    return flow;
  if (self->table)
    memcpy (map.data, self->table, frame_size);
  else
    gst_accel_npy_read (self->npy, self->index, n_frames, map.data, &error);
  gst_buffer_unmap (buffer, &map);
  if (error) {
    gst_accel_post_error (GST_ELEMENT (self), error);
    return GST_ACCEL_FLOW_ERROR_POSTED;
  }

  /* No offsets: on spectra they count samples, and an inverse would trim to them. */
  GST_BUFFER_PTS (buffer) = get_frame_time (self, self->index);
  self->index += n_frames;
  if (GST_BUFFER_PTS_IS_VALID (buffer))
    GST_BUFFER_DURATION (buffer) = get_frame_time (self, self->index) - GST_BUFFER_PTS (buffer);
  *result = g_steal_pointer (&buffer);
  return GST_FLOW_OK;
}

static void
gst_array_file_src_init (GstArrayFileSrc *self)
{
}

static void
gst_array_file_src_class_init (GstArrayFileSrcClass *klass)
{
  GstAccelSourceClass *source_class = (GstAccelSourceClass *) klass;
  GstBaseSrcClass *src_class = GST_BASE_SRC_CLASS (klass);
  GstAccelPropertySpec specs[] = {
    { g_param_spec_string (
          "location", "Location", "The .npy or .csv file to read", NULL, GST_ACCEL_PARAM_READY),
        G_STRUCT_OFFSET (GstArrayFileSrc, location) },
    { g_param_spec_double ("item-rate", "Item rate",
          "Frames per second, for timestamps and seeking (0 = none)", 0, 1e15, 0,
          GST_ACCEL_PARAM_READY),
        G_STRUCT_OFFSET (GstArrayFileSrc, item_rate) },
  };

  gst_accel_class_add_properties (G_OBJECT_CLASS (klass), specs, G_N_ELEMENTS (specs), NULL);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Array file source",
      "Source/File", "Reads arrays from a .npy or .csv file", GST_ACCEL_AUTHOR);
  gst_accel_class_add_pads (GST_ELEMENT_CLASS (klass), NULL, GST_ACCEL_ARRAY_CAPS);

  GST_DEBUG_CATEGORY_INIT (GST_CAT_DEFAULT, "arrayfilesrc", 0, "Array file source");
  source_class->debug = GST_CAT_DEFAULT;
  source_class->open = gst_array_file_src_open;
  source_class->close = gst_array_file_src_close;
  src_class->negotiate = gst_array_file_src_negotiate;
  src_class->decide_allocation = gst_array_file_src_decide_allocation;
  src_class->is_seekable = gst_array_file_src_is_seekable;
  src_class->do_seek = gst_array_file_src_do_seek;
  GST_PUSH_SRC_CLASS (klass)->create = gst_array_file_src_create;
}
