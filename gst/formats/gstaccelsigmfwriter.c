/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "config.h"

#include "gst/formats/gstaccelsigmfwriter.h"

#include <json-glib/json-glib.h>

#include "gst/formats/gstacceloutputfile.h"
#include "gst/formats/gstaccelsigmf.h"

#define SIGMF_VERSION "1.2.0"
/* The captures are last in the metadata, so each new one overwrites this. */
#define TRAILER "\n  ]\n}\n"

/* The metadata is committed first: replacing it is quick, so the data follows immediately. */
enum {
  META,
  DATA,
  N_FILES
};

struct GstAccelSigmfWriter {
  GstAccelOutputFile files[N_FILES];
  gboolean is_location[N_FILES]; /* only the file that the user named may be a symbolic link */
  gsize frame_size;
  gboolean has_captures, has_extension;
};

GstAccelSigmfWriter *
gst_accel_sigmf_writer_new (GstElement *sink, const char *location, GError **error)
{
  g_autoptr (GstAccelSigmfWriter) self = g_new0 (GstAccelSigmfWriter, 1);
  int length = (int) (strlen (location) -
      (gst_accel_path_has_extension (location, "sigmf-(meta|data)") ? strlen (".sigmf-meta") : 0));

  for (guint i = 0; i < N_FILES; i++) {
    g_autofree char *path =
        g_strdup_printf ("%.*s.sigmf-%s", length, location, i == META ? "meta" : "data");

    self->is_location[i] = g_str_equal (path, location);
    if (!gst_accel_output_file_init (&self->files[i], sink, path, error))
      return NULL;
  }
  return g_steal_pointer (&self);
}

void
gst_accel_sigmf_writer_free (GstAccelSigmfWriter *self)
{
  gst_accel_output_file_clear (&self->files[META]);
  gst_accel_output_file_clear (&self->files[DATA]);
  g_free (self);
}

/* A failure restores the trailer, in space that is already allocated. */
static gboolean
append_meta (GstAccelSigmfWriter *self, const char *prefix, JsonObject *object, const char *suffix,
    GError **error)
{
  GstAccelOutputFile *file = &self->files[META];
  g_autoptr (JsonNode) node = json_node_init_object (json_node_alloc (), object);
  g_autofree char *json = json_to_string (node, FALSE);
  g_autofree char *text = g_strconcat (prefix, json, suffix, TRAILER, NULL);
  guint64 offset = file->size - MIN (file->size, strlen (TRAILER));

  if (gst_accel_output_file_write (file, offset, text, strlen (text), 0, error))
    return TRUE;
  gst_accel_output_file_write (file, offset, TRAILER, file->size - offset, 0, NULL);
  return FALSE;
}

static void
declare_extension (JsonObject *global)
{
  JsonObject *extension = json_object_new ();
  JsonArray *extensions = json_array_new ();

  json_object_set_string_member (extension, "name", GST_ACCEL_SIGMF_EXTENSION);
  json_object_set_string_member (extension, "version", "1.0.0");
  json_object_set_boolean_member (extension, "optional", TRUE);
  json_array_add_object_element (extensions, extension);
  json_object_set_array_member (global, "core:extensions", extensions);
}

static void
add_extension_fields (JsonObject *capture, const GstAccelStreamInfo *stream)
{
  if (stream->bandwidth > 0)
    json_object_set_double_member (capture, GST_ACCEL_SIGMF_BANDWIDTH, stream->bandwidth);
  if (!gst_accel_stream_info_has_channel_frequencies (stream))
    return;

  JsonArray *list = json_array_sized_new (stream->channels);
  for (gint c = 0; c < stream->channels; c++)
    json_array_add_double_element (list, gst_accel_stream_info_get_channel_frequency (stream, c));
  json_object_set_array_member (capture, GST_ACCEL_SIGMF_CHANNEL_FREQUENCIES, list);
}

gboolean
gst_accel_sigmf_writer_open (GstAccelSigmfWriter *self, const GstAccelStreamInfo *stream,
    const char *description, GError **error)
{
  g_autoptr (JsonObject) global = json_object_new ();
  g_autofree char *datatype = gst_accel_format_get_sigmf_datatype (stream->format);
  g_autofree char *text = description ? g_utf8_make_valid (description, -1) : NULL;

  self->frame_size = gst_accel_stream_info_get_frame_size (stream);
  json_object_set_string_member (global, "core:datatype", datatype);
  json_object_set_string_member (global, "core:version", SIGMF_VERSION);
  json_object_set_double_member (global, "core:sample_rate", stream->rate);
  json_object_set_int_member (global, "core:num_channels", stream->channels);
  json_object_set_string_member (global, "core:recorder", PACKAGE " " VERSION);
  if (text)
    json_object_set_string_member (global, "core:description", text);
  /* The global object is written once, and several channels may get frequencies later. */
  self->has_extension =
      stream->media_type == GST_ACCEL_MEDIA_IQ && (stream->channels > 1 || stream->bandwidth > 0);
  if (self->has_extension)
    declare_extension (global);
  return gst_accel_output_file_open (&self->files[META], self->is_location[META], error) &&
      gst_accel_output_file_open (&self->files[DATA], self->is_location[DATA], error) &&
      append_meta (
          self, "{\n  \"global\": ", global, ",\n  \"annotations\": [],\n  \"captures\": [", error);
}

gboolean
gst_accel_sigmf_writer_add_capture (GstAccelSigmfWriter *self, guint64 global_index,
    const GstAccelStreamInfo *stream, GstClockTime date, GError **error)
{
  g_autoptr (JsonObject) capture = json_object_new ();
  const char *prefix = self->has_captures ? ",\n    " : "\n    ";

  json_object_set_int_member (
      capture, "core:sample_start", (gint64) (self->files[DATA].size / self->frame_size));
  json_object_set_int_member (capture, "core:global_index", (gint64) global_index);
  if (stream->center_frequency != 0)
    json_object_set_double_member (capture, "core:frequency", stream->center_frequency);
  if (self->has_extension)
    add_extension_fields (capture, stream);
  if (GST_CLOCK_TIME_IS_VALID (date)) {
    g_autoptr (GDateTime) utc = g_date_time_new_from_unix_utc ((gint64) (date / GST_SECOND));
    g_autofree char *seconds = g_date_time_format (utc, "%Y-%m-%dT%H:%M:%S");
    g_autofree char *text =
        g_strdup_printf ("%s.%06uZ", seconds, (guint) (date % GST_SECOND / GST_USECOND));

    json_object_set_string_member (capture, "core:datetime", text);
  }
  self->has_captures = TRUE;
  return append_meta (self, prefix, capture, "", error);
}

gboolean
gst_accel_sigmf_writer_add_samples (
    GstAccelSigmfWriter *self, gconstpointer data, gsize size, GError **error)
{
  GstAccelOutputFile *file = &self->files[DATA];

  if (gst_accel_output_file_write (file, file->size, data, size, self->frame_size, error))
    return gst_accel_output_file_commit (self->files, N_FILES, error);
  /* A partial first buffer is better than no recording, but does not replace one. */
  if (!self->files[META].has_previous && !file->has_previous)
    gst_accel_output_file_commit (self->files, N_FILES, NULL);
  return FALSE;
}

gboolean
gst_accel_sigmf_writer_sync (GstAccelSigmfWriter *self, GError **error)
{
  return gst_accel_output_file_commit (self->files, N_FILES, error) &&
      gst_accel_output_file_sync (&self->files[DATA], error) &&
      gst_accel_output_file_sync (&self->files[META], error);
}

gboolean
gst_accel_sigmf_writer_warn_if_exists (const GstAccelSigmfWriter *self)
{
  return gst_accel_output_file_warn_if_exists (&self->files[DATA]) ||
      gst_accel_output_file_warn_if_exists (&self->files[META]);
}
