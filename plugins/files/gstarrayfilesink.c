/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-arrayfilesink
 * @title: arrayfilesink
 *
 * Writes arrays as a NumPy .npy file of shape (frames, channels, height, width), or as .csv. The
 * file is valid after every buffer, so it opens however the pipeline ends.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 audiotestsrc num-buffers=10 ! gpufft output=db \
 *   ! arrayfilesink location=spectra.npy
 * ]|
 */
#include <gst/base/base.h>

#include "gst/base/gstaccelmappedbuffer.h"
#include "gst/formats/gstaccelcsv.h"
#include "gst/formats/gstaccelnpy.h"
#include "gst/formats/gstacceloutputfile.h"
#include "plugins/files/elements.h"

/* Memory for each input byte of a spectrum as CSV, in a string that grows by doubling. */
#define CSV_EXPANSION 32

GST_DEBUG_CATEGORY_STATIC (gst_array_file_sink_debug);
#define GST_CAT_DEFAULT gst_array_file_sink_debug

#define GST_TYPE_ARRAY_FILE_SINK (gst_array_file_sink_get_type ())
G_DECLARE_FINAL_TYPE (GstArrayFileSink, gst_array_file_sink, GST, ARRAY_FILE_SINK, GstBaseSink)

struct _GstArrayFileSink {
  GstBaseSink parent;
  char *location;

  GstAccelOutputFile file; /* opened for the first frame */
  gboolean is_csv, failed;
  GstAccelStreamInfo stream;
  guint64 n_frames;
  GstBuffer *partial_frame;
};

G_DEFINE_TYPE (GstArrayFileSink, gst_array_file_sink, GST_TYPE_BASE_SINK)
GST_ELEMENT_REGISTER_DEFINE (
    arrayfilesink, "arrayfilesink", GST_RANK_NONE, GST_TYPE_ARRAY_FILE_SINK);

/* Posts @error unless it is NULL. Returns whether the sink can continue. */
static gboolean
report_error (GstArrayFileSink *self, GError *error)
{
  self->failed |= error != NULL;
  if (error)
    gst_accel_post_error (GST_ELEMENT (self), error);
  return !self->failed;
}

static gboolean
gst_array_file_sink_stop (GstBaseSink *base)
{
  gst_accel_output_file_clear (&GST_ARRAY_FILE_SINK (base)->file);
  gst_clear_buffer (&GST_ARRAY_FILE_SINK (base)->partial_frame);
  return TRUE;
}

/* Like filesink, the sink continues its file after READY, unless location has changed. */
static gboolean
apply_location (GstArrayFileSink *self)
{
  g_autofree char *location = NULL;
  GError *error = NULL;

  g_object_get (self, "location", &location, NULL);
  if (!self->failed && self->n_frames > 0 && self->file.path &&
      g_strcmp0 (location, self->file.path) == 0)
    return TRUE;
  gst_array_file_sink_stop (&self->parent);
  self->stream = gst_accel_stream_info_make (GST_ACCEL_MEDIA_NONE, ACCEL_FORMAT_F32);
  self->n_frames = 0;
  self->failed = FALSE;
  if (!location)
    accel_fail (&error, ACCEL_ERROR_INVALID, "location is not set: set it to a .npy or .csv file");
  else if (gst_accel_output_file_init (&self->file, GST_ELEMENT (self), location, &error))
    self->is_csv = gst_accel_path_is_csv (location);
  return report_error (self, error);
}

/* A retune is compatible: only CSV stores frequencies, and it does so in every row. */
static gboolean
is_compatible (const GstArrayFileSink *self, const GstAccelStreamInfo *next)
{
  const GstAccelStreamInfo *current = &self->stream;

  return next->format == current->format && next->channels == current->channels &&
      next->height == current->height && next->width == current->width &&
      (!self->is_csv || (next->x.unit == current->x.unit && next->quantity == current->quantity));
}

static gboolean
gst_array_file_sink_set_caps (GstBaseSink *base, GstCaps *caps)
{
  GstArrayFileSink *self = GST_ARRAY_FILE_SINK (base);
  GstAccelStreamInfo stream;
  GError *error = NULL;

  GST_INFO_OBJECT (self, "Input caps: %" GST_PTR_FORMAT, caps);
  if (self->failed || !gst_accel_stream_info_from_caps (&stream, caps, &error))
    return report_error (self, error);
  if (self->n_frames == 0 || is_compatible (self, &stream))
    self->stream = stream;
  else
    gst_accel_file_fail (&error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, self->file.path,
        "the shape, format or quantity changed after %" G_GUINT64_FORMAT
        " frames, to %s of shape (%d, %d, %d): write those to another file",
        self->n_frames, accel_format_info (stream.format)->name, stream.channels, stream.height,
        stream.width);
  return report_error (self, error);
}

static gboolean
write_npy (GstArrayFileSink *self, const GstMapInfo *map, gsize n_frames, GError **error)
{
  char header[GST_ACCEL_NPY_HEADER_SIZE];

  gst_accel_npy_make_header (&self->stream, self->n_frames + n_frames, header);
  return gst_accel_output_file_write (
             &self->file, MAX (self->file.size, sizeof header), map->data, map->size, 0, error) &&
      gst_accel_output_file_write (&self->file, 0, header, sizeof header, 0, error);
}

static gboolean
write_csv (
    GstArrayFileSink *self, const GstMapInfo *map, gsize n_frames, GstClockTime pts, GError **error)
{
  const GstSegment *segment = &self->parent.segment;
  GstClockTime time = segment->format == GST_FORMAT_TIME
      ? gst_segment_to_stream_time (segment, GST_FORMAT_TIME, pts)
      : GST_CLOCK_TIME_NONE;
  double period = self->stream.rate > 0 ? 1 / self->stream.rate : 0;
  double start = GST_CLOCK_TIME_IS_VALID (time) ? (double) time / GST_SECOND
                                                : (double) self->n_frames * period;
  g_autoptr (GString) text = g_string_new (NULL);

  self->failed = !gst_accel_can_allocate (GST_ELEMENT (self), CSV_EXPANSION * map->size);
  if (self->failed)
    return FALSE;
  if (self->n_frames == 0)
    gst_accel_csv_append_header (text, &self->stream);
  for (gsize i = 0; i < n_frames; i++)
    gst_accel_csv_append_frame (
        text, &self->stream, map->data + i * (map->size / n_frames), start + (double) i * period);
  return gst_accel_output_file_write (&self->file, self->file.size, text->str, text->len, 0, error);
}

static gboolean
write_frames (GstArrayFileSink *self, const GstMapInfo *map, GstClockTime pts)
{
  gsize n_frames = map->size / gst_accel_stream_info_get_frame_size (&self->stream);
  GError *error = NULL;

  if ((self->file.fd >= 0 || gst_accel_output_file_open (&self->file, TRUE, &error)) &&
      (self->is_csv ? write_csv (self, map, n_frames, pts, &error)
                    : write_npy (self, map, n_frames, &error)) &&
      gst_accel_output_file_commit (&self->file, 1, &error))
    self->n_frames += n_frames;
  return report_error (self, error);
}

static GstFlowReturn
gst_array_file_sink_render (GstBaseSink *base, GstBuffer *input)
{
  GstArrayFileSink *self = GST_ARRAY_FILE_SINK (base);
  GstMapInfo map;

  if (self->failed || self->stream.media_type == GST_ACCEL_MEDIA_NONE)
    return self->failed ? GST_FLOW_ERROR : GST_FLOW_NOT_NEGOTIATED;

  g_autoptr (GstBuffer) buffer = gst_accel_buffer_align_to_frames (&self->partial_frame,
      gst_buffer_ref (input), gst_accel_stream_info_get_frame_size (&self->stream));
  if (!gst_accel_map_for_host (GST_ELEMENT (self), buffer, &map))
    return GST_FLOW_ERROR;

  gboolean ok = map.size == 0 || write_frames (self, &map, GST_BUFFER_PTS (buffer));
  gst_buffer_unmap (buffer, &map);
  return ok ? GST_FLOW_OK : GST_FLOW_ERROR;
}

static gboolean
gst_array_file_sink_event (GstBaseSink *base, GstEvent *event)
{
  GstArrayFileSink *self = GST_ARRAY_FILE_SINK (base);

  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP)
    gst_clear_buffer (&self->partial_frame);
  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS && !self->failed) {
    gst_accel_warn_partial_frame (GST_ELEMENT (self), &self->partial_frame);
    if (self->file.fd < 0 && !gst_accel_output_file_warn_if_exists (&self->file))
      write_frames (self, &(GstMapInfo){ 0 }, GST_CLOCK_TIME_NONE);
  }
  return GST_BASE_SINK_CLASS (gst_array_file_sink_parent_class)->event (base, event);
}

/* GstBaseSink calls start() before READY, in which location can still change. */
static GstStateChangeReturn
gst_array_file_sink_change_state (GstElement *element, GstStateChange transition)
{
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED &&
      !apply_location (GST_ARRAY_FILE_SINK (element)))
    return GST_STATE_CHANGE_FAILURE;
  return GST_ELEMENT_CLASS (gst_array_file_sink_parent_class)->change_state (element, transition);
}

static void
gst_array_file_sink_finalize (GObject *object)
{
  gst_accel_properties_reset (object);
  G_OBJECT_CLASS (gst_array_file_sink_parent_class)->finalize (object);
}

static void
gst_array_file_sink_init (GstArrayFileSink *self)
{
  gst_base_sink_set_sync (&self->parent, FALSE);
  gst_base_sink_set_last_sample_enabled (&self->parent, FALSE);
}

static void
gst_array_file_sink_class_init (GstArrayFileSinkClass *klass)
{
  GstBaseSinkClass *sink_class = GST_BASE_SINK_CLASS (klass);
  GstAccelPropertySpec location = { g_param_spec_string ("location", "Location",
                                        "The .npy or .csv file to write", NULL,
                                        GST_ACCEL_PARAM_READY),
    G_STRUCT_OFFSET (GstArrayFileSink, location) };

  GST_DEBUG_CATEGORY_INIT (GST_CAT_DEFAULT, "arrayfilesink", 0, "Array file sink");
  gst_accel_class_add_properties (G_OBJECT_CLASS (klass), &location, 1, NULL);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Array file sink", "Sink/File",
      "Writes arrays to a .npy or .csv file", GST_ACCEL_AUTHOR);
  gst_accel_class_add_pads (GST_ELEMENT_CLASS (klass), GST_ACCEL_ARRAY_CAPS, NULL);
  G_OBJECT_CLASS (klass)->finalize = gst_array_file_sink_finalize;
  GST_ELEMENT_CLASS (klass)->change_state = gst_array_file_sink_change_state;
  sink_class->stop = gst_array_file_sink_stop;
  sink_class->set_caps = gst_array_file_sink_set_caps;
  sink_class->render = gst_array_file_sink_render;
  sink_class->event = gst_array_file_sink_event;
}
