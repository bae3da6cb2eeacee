/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/formats/gstaccelarray.h"

#include <string.h>

#include "gst/formats/gstaccelcsv.h"
#include "gst/formats/gstaccelnpy.h"
#include "gst/formats/gstacceltext.h"
#include "gst/formats/gstaccelwav.h"

#define MAX_PGM_MEBIBYTES 1024

static GstAccelArray *
create_array (const char *name)
{
  GstAccelArray *self = g_atomic_rc_box_new0 (GstAccelArray);

  self->name = g_strdup (name);
  return self;
}

GstAccelArray *
gst_accel_array_ref (const GstAccelArray *self)
{
  return g_atomic_rc_box_acquire ((GstAccelArray *) self);
}

static void
clear_array (gpointer self)
{
  g_free (((GstAccelArray *) self)->name);
  g_free (((GstAccelArray *) self)->data);
  g_free (((GstAccelArray *) self)->header);
}

void
gst_accel_array_unref (GstAccelArray *self)
{
  g_atomic_rc_box_release_full (self, clear_array);
}

/* Sets the shape, and allocates the data if it is NULL. */
static gboolean
set_shape (GstAccelArray *self, const GstAccelStreamInfo *stream, guint64 n_frames, GError **error)
{
  gsize frame_size = gst_accel_stream_info_get_frame_size (stream);

  if (frame_size == 0 || n_frames == 0 || n_frames > GST_ACCEL_MAX_FRAME_SIZE / frame_size)
    return GST_ACCEL_ARRAY_FAIL (self, error, "the array is empty or exceeds 2 GiB");
  *self = (GstAccelArray){ self->name, stream->format, n_frames, stream->channels, stream->height,
    stream->width, n_frames * frame_size / accel_format_info (stream->format)->bytes,
    self->data ? self->data : g_try_malloc_n (n_frames, frame_size), .header = self->header };
  return self->data ||
      GST_ACCEL_ARRAY_FAIL (self, error, "there is not enough memory for the array");
}

/* The next number of a PGM file's header or ASCII raster, or -1. */
static gint64
read_pgm_number (const char **cursor)
{
  char *end = NULL;

  for (*cursor += strspn (*cursor, " \t\r\n"); **cursor == '#';
       *cursor += strspn (*cursor, " \t\r\n"))
    *cursor += strcspn (*cursor, "\r\n");

  gint64 value = g_ascii_strtoll (*cursor, &end, 10);
  gboolean valid = g_ascii_isdigit (**cursor) && value <= G_MAXINT32;
  *cursor = end;
  return valid ? value : -1;
}

static gboolean
read_pgm (GstAccelArray *self, GError **error)
{
  gsize size = 0;
  g_autofree char *file = gst_accel_file_read (self->name, MAX_PGM_MEBIBYTES, &size, error);
  GstAccelStreamInfo stream = gst_accel_stream_info_make (GST_ACCEL_MEDIA_ARRAY, ACCEL_FORMAT_U16);

  if (!file)
    return FALSE;
  if (!g_str_has_prefix (file, "P5") && !g_str_has_prefix (file, "P2"))
    return GST_ACCEL_ARRAY_FAIL (self, error, "not a PGM image: expected P5 or P2 at the start");

  const char *cursor = file + 2;
  gboolean is_ascii = file[1] == '2';
  stream.width = (gint) read_pgm_number (&cursor);
  stream.height = (gint) read_pgm_number (&cursor);
  gint64 max_value = read_pgm_number (&cursor);
  if (stream.width <= 0 || stream.height <= 0 || max_value <= 0 || max_value > G_MAXUINT16 ||
      !*cursor)
    return GST_ACCEL_ARRAY_FAIL (self, error, "invalid header: width=%d, height=%d, maximum=%d",
        stream.width, stream.height, (gint) max_value);

  gsize bytes = max_value > G_MAXUINT8 && !is_ascii ? 2 : 1;
  if ((gsize) (file + size - ++cursor) / bytes / stream.width < (gsize) stream.height)
    return GST_ACCEL_ARRAY_FAIL (self, error, "the file is truncated");
  if (!set_shape (self, &stream, 1, error))
    return FALSE;
  for (gsize i = 0; i < self->count; i++) {
    gint64 value = is_ascii ? read_pgm_number (&cursor)
        : bytes == 2        ? (guint8) cursor[2 * i] << 8 | (guint8) cursor[2 * i + 1]
                            : (guint8) cursor[i];

    if (value < 0 || value > G_MAXUINT16)
      return GST_ACCEL_ARRAY_FAIL (self, error,
          "value %" G_GSIZE_FORMAT " is missing, or is not a number from 0 to 65535", i + 1);
    ((guint16 *) self->data)[i] = value;
  }
  return TRUE;
}

/* A row for each sample, and a column for each channel. */
static gboolean
read_wav (GstAccelArray *self, GError **error)
{
  GstAccelStreamInfo stream = gst_accel_stream_info_make (GST_ACCEL_MEDIA_ARRAY, ACCEL_FORMAT_F32);
  g_auto (GstAccelFile) file = { 0 };
  GstAccelWav wav;

  if (!gst_accel_file_open (&file, self->name, error) || !gst_accel_wav_read (&wav, &file, error))
    return FALSE;
  stream.width = (gint) wav.channels;
  stream.height = (gint) MIN (wav.size / wav.sample_format.bytes / wav.channels, G_MAXINT);
  if (!set_shape (self, &stream, 1, error))
    return FALSE;

  g_autofree gpointer values = g_try_malloc_n (self->count, wav.sample_format.bytes);
  if (!values)
    return GST_ACCEL_ARRAY_FAIL (self, error, "there is not enough memory for the array");
  if (!gst_accel_sample_format_read (
          &wav.sample_format, &file, wav.offset, self->count, values, error))
    return FALSE;
  accel_convert_to_float (gst_accel_sample_format_get_stream_format (&wav.sample_format),
      self->data, values, self->count);
  self->rate = wav.rate;
  return TRUE;
}

static gboolean
read_file (GstAccelArray *self, GError **error)
{
  GstAccelStreamInfo stream;
  guint64 n_frames = 0;

  if (gst_accel_path_has_extension (self->name, "pgm"))
    return read_pgm (self, error);
  if (gst_accel_path_has_extension (self->name, "wav"))
    return read_wav (self, error);
  if (gst_accel_path_is_csv (self->name)) {
    self->data = gst_accel_csv_read (self->name, &stream, &self->header, error);
    return self->data && set_shape (self, &stream, 1, error);
  }

  g_autoptr (GstAccelNpy) npy = gst_accel_npy_open (self->name, &stream, &n_frames, error);
  return npy && set_shape (self, &stream, n_frames, error) &&
      gst_accel_npy_read (npy, 0, n_frames, self->data, error);
}

GstAccelArray *
gst_accel_array_load (const char *path, GError **error)
{
  g_autoptr (GstAccelArray) self = create_array (path);

  return read_file (self, error) ? g_steal_pointer (&self) : NULL;
}

static gboolean
read_sample (GstAccelArray *self, GstBuffer *buffer, GstCaps *caps, GError **error)
{
  GstAccelStreamInfo stream;

  if (!buffer || !caps || !gst_caps_is_fixed (caps) ||
      gst_accel_media_type_from_structure (gst_caps_get_structure (caps, 0)) !=
          GST_ACCEL_MEDIA_ARRAY)
    return GST_ACCEL_ARRAY_FAIL (
        self, error, "the sample needs a buffer, and application/x-array caps");
  if (!gst_accel_stream_info_from_caps (&stream, caps, error)) {
    g_prefix_error (error, "%s: ", self->name);
    return FALSE;
  }

  gsize size = gst_buffer_get_size (buffer),
        frame_size = gst_accel_stream_info_get_frame_size (&stream);
  if (size % frame_size != 0)
    return GST_ACCEL_ARRAY_FAIL (self, error,
        "%" G_GSIZE_FORMAT
        " bytes is not a multiple of the frame size in the caps, %" G_GSIZE_FORMAT,
        size, frame_size);
  return set_shape (self, &stream, size / frame_size, error) &&
      (gst_buffer_extract (buffer, 0, self->data, size) == size ||
          GST_ACCEL_ARRAY_FAIL (self, error, "the buffer could not be read"));
}

GstAccelArray *
gst_accel_array_from_sample (const char *name, GstSample *sample, GError **error)
{
  g_autoptr (GstAccelArray) self = create_array (name);

  return read_sample (self, gst_sample_get_buffer (sample), gst_sample_get_caps (sample), error)
      ? g_steal_pointer (&self)
      : NULL;
}

double
gst_accel_array_get_value (const GstAccelArray *self, gsize index)
{
  switch (self->format) {
    case ACCEL_FORMAT_U8:
      return ((const guint8 *) self->data)[index];
    case ACCEL_FORMAT_S8:
      return ((const gint8 *) self->data)[index];
    case ACCEL_FORMAT_U16:
      return ((const guint16 *) self->data)[index];
    case ACCEL_FORMAT_S16:
      return ((const gint16 *) self->data)[index];
    case ACCEL_FORMAT_U32:
      return ((const guint32 *) self->data)[index];
    case ACCEL_FORMAT_S32:
      return ((const gint32 *) self->data)[index];
    case ACCEL_FORMAT_F64:
      return ((const double *) self->data)[index];
    default:
      return ((const float *) self->data)[index];
  }
}

gpointer
gst_accel_array_convert (const GstAccelArray *self, AccelFormat format, GError **error)
{
  gsize count = self->count * accel_format_info (self->format)->parts;
  gpointer converted = accel_try_alloc (count, sizeof (float), error);

  for (gsize i = 0; converted && i < count; i++) {
    if (format == ACCEL_FORMAT_F32)
      ((float *) converted)[i] = (float) gst_accel_array_get_value (self, i);
    else
      ((gint32 *) converted)[i] = (gint32) MIN (gst_accel_array_get_value (self, i), G_MAXINT32);
  }
  return converted;
}

gboolean
gst_accel_array_reject_shape (const GstAccelArray *self, const char *expected, GError **error)
{
  const gsize lengths[] = { self->items, self->channels, self->height, self->width };
  g_autoptr (GString) shape = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (lengths); i++)
    if (shape->len > 0 || lengths[i] > 1 || i == G_N_ELEMENTS (lengths) - 1)
      g_string_append_printf (shape, "%s%" G_GSIZE_FORMAT, shape->len ? ", " : "", lengths[i]);
  return GST_ACCEL_ARRAY_FAIL (self, error, "this is %s of shape (%s), and %s",
      accel_format_info (self->format)->name, shape->str, expected);
}

gboolean
gst_accel_array_check_header (
    const GstAccelArray *self, const char *rejected_pattern, const char *expected, GError **error)
{
  g_autofree char *excerpt = gst_accel_text_excerpt (self->header ? self->header : "");

  return !g_regex_match_simple (rejected_pattern, excerpt, 0, 0) ||
      GST_ACCEL_ARRAY_FAIL (
          self, error, "the header says \"%s\", and the columns must be %s", excerpt, expected);
}
