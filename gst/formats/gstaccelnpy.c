/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/formats/gstaccelnpy.h"

#include <string.h>

#include "gst/formats/gstaccelfile.h"

#define MAGIC "\x93NUMPY"
#define MAGIC_SIZE 6
#define MAX_HEADER_SIZE 65536
#define N_AXES 4
#define NATIVE_ORDER (G_BYTE_ORDER == G_LITTLE_ENDIAN ? '<' : '>')

typedef struct {
  const char *code;
  AccelFormat format;
  guint bytes; /* in the file */
} DataType;

/* The first type of each format is the one that we write. */
static const DataType types[] = {
  { "u1", ACCEL_FORMAT_U8, 1 },
  { "i1", ACCEL_FORMAT_S8, 1 },
  { "u2", ACCEL_FORMAT_U16, 2 },
  { "i2", ACCEL_FORMAT_S16, 2 },
  { "u4", ACCEL_FORMAT_U32, 4 },
  { "i4", ACCEL_FORMAT_S32, 4 },
  { "f4", ACCEL_FORMAT_F32, 4 },
  { "f8", ACCEL_FORMAT_F64, 8 },
  { "c8", ACCEL_FORMAT_CF32, 8 },
  { "b1", ACCEL_FORMAT_U8, 1 },
  { "u8", ACCEL_FORMAT_U32, 8 },
  { "i8", ACCEL_FORMAT_S32, 8 },
  { "c16", ACCEL_FORMAT_CF32, 16 },
};

struct GstAccelNpy {
  GstAccelFile file;
  const DataType *type;
  gboolean is_swapped;
  guint64 shape[N_AXES], data_offset;
  gsize frame_elements;
  guint8 *fortran; /* all the data of a file in Fortran order, whose frames are interleaved */
};

#define REJECT(self, error, ...) GST_ACCEL_FILE_FAIL (&(self)->file, error, __VA_ARGS__)

static char *
read_header (GstAccelNpy *self, guint64 file_size, GError **error)
{
  guint8 start[MAGIC_SIZE + 6] = { 0 };

  if (!gst_accel_file_read_at (&self->file, start, MIN (sizeof start, file_size), 0, error))
    return NULL;

  guint version = start[MAGIC_SIZE], offset = MAGIC_SIZE + (version == 1 ? 4 : 6);
  gsize size = version == 1 ? GST_READ_UINT16_LE (start + 8) : GST_READ_UINT32_LE (start + 8);
  if (memcmp (start, "PK", 2) == 0) {
    REJECT (self, error,
        ".npz archives are not supported: unzip it, or save one array with numpy.save");
  } else if (memcmp (start, MAGIC, MAGIC_SIZE) != 0) {
    REJECT (self, error, "%s", file_size ? "not a .npy file" : "the file is empty");
  } else if (file_size < sizeof start) {
    REJECT (self, error, "the file is truncated");
  } else if (version < 1 || version > 3) {
    REJECT (self, error, "unsupported .npy version %u: expected 1 to 3", version);
  } else if (size > MAX_HEADER_SIZE) {
    REJECT (self, error, "the header exceeds the maximum of %d bytes", MAX_HEADER_SIZE);
  } else {
    g_autofree char *header = g_malloc0 (size + 1);

    self->data_offset = offset + size;
    return gst_accel_file_read_at (&self->file, header, size, offset, error)
        ? g_steal_pointer (&header)
        : NULL;
  }
  return NULL;
}

/* The header is a Python dict. Returns the group of @pattern in the value of @key, or NULL. */
static char *
find_value (const char *header, const char *key, const char *pattern)
{
  g_autofree char *full_pattern = g_strdup_printf ("['\"]%s['\"]\\s*:\\s*%s", key, pattern);
  g_autoptr (GRegex) regex = g_regex_new (full_pattern, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  return g_regex_match (regex, header, 0, &match) ? g_match_info_fetch (match, 1) : NULL;
}

static gboolean
parse_type (GstAccelNpy *self, const char *header, GError **error)
{
  g_autofree char *descr = find_value (header, "descr", "['\"]([<>|=][ -&(-~]+?)['\"]");

  if (!descr)
    return REJECT (
        self, error, "the header has no scalar dtype; arrays of records are not supported");
  for (guint i = 0; i < G_N_ELEMENTS (types); i++)
    if (g_str_equal (descr + 1, types[i].code))
      self->type = &types[i];
  self->is_swapped = strchr ("<>", descr[0]) && descr[0] != NATIVE_ORDER;
  return self->type ||
      REJECT (self, error, "unsupported dtype %s: convert the array with astype('float32')", descr);
}

static gboolean
parse_shape (GstAccelNpy *self, const char *header, GError **error)
{
  g_autofree char *text = find_value (header, "shape", "\\(([0-9L, ]*)\\)");
  g_auto (GStrv) lengths = text ? g_strsplit_set (text, "L, ", -1) : NULL;
  gint axis = N_AXES;

  if (!text)
    return REJECT (self, error, "the header has no valid shape");
  for (guint i = g_strv_length (lengths); i-- > 0;) {
    guint64 length = g_ascii_strtoull (lengths[i], NULL, 10);

    if (*lengths[i] && axis > 0)
      self->shape[--axis] = length;
    else if (*lengths[i] && length != 1)
      return REJECT (
          self, error, "the shape (%s) has more axes than (frames, channels, height, width)", text);
  }
  while (axis > 0)
    self->shape[--axis] = 1;

  double n_elements = (double) self->shape[1] * (double) self->shape[2] * (double) self->shape[3];
  if (n_elements == 0 || n_elements * self->type->bytes > GST_ACCEL_MAX_FRAME_SIZE)
    return REJECT (self, error, "the shape (%s) gives frames that are empty or exceed 2 GiB", text);
  self->frame_elements = (gsize) n_elements;
  return TRUE;
}

static gboolean
read_layout (GstAccelNpy *self, GError **error)
{
  g_autofree char *header = read_header (self, self->file.size, error);
  if (!header || !parse_type (self, header, error) || !parse_shape (self, header, error))
    return FALSE;

  g_autofree char *fortran = find_value (header, "fortran_order", "(True|False)");
  guint64 data_size = self->file.size - self->data_offset,
          frame_size = self->frame_elements * self->type->bytes;
  if (!fortran)
    return REJECT (self, error, "the header has no fortran_order");
  if (data_size / frame_size < self->shape[0])
    return REJECT (self, error,
        "the file is truncated: its shape needs %.0f bytes of data, and it has %" G_GUINT64_FORMAT,
        (double) frame_size * (double) self->shape[0], data_size);
  if (g_str_equal (fortran, "False") || self->shape[0] == 0)
    return TRUE;

  self->fortran = g_try_malloc_n (self->shape[0], frame_size);
  return self->fortran
      ? gst_accel_file_read_at (
            &self->file, self->fortran, self->shape[0] * frame_size, self->data_offset, error)
      : REJECT (self, error, "an array in Fortran order must fit in memory: save it in C order");
}

GstAccelNpy *
gst_accel_npy_open (const char *path, GstAccelStreamInfo *stream, guint64 *n_frames, GError **error)
{
  g_autoptr (GstAccelNpy) self = g_new0 (GstAccelNpy, 1);

  if (!gst_accel_file_open (&self->file, path, error) || !read_layout (self, error))
    return NULL;
  g_assert (self->type);
  *stream = gst_accel_stream_info_make (GST_ACCEL_MEDIA_ARRAY, self->type->format);
  stream->channels = (gint) self->shape[1];
  stream->height = (gint) self->shape[2];
  stream->width = (gint) self->shape[3];
  *n_frames = self->shape[0];
  return g_steal_pointer (&self);
}

void
gst_accel_npy_free (GstAccelNpy *self)
{
  gst_accel_file_clear (&self->file);
  g_free (self->fortran);

  g_free (self);
}

static void
gather_fortran (const GstAccelNpy *self, guint64 first, gsize count, guint8 *to)
{
  const guint64 *shape = self->shape;
  gsize bytes = self->type->bytes;

  for (gsize row = 0; row < count * shape[1] * shape[2]; row++, to += shape[3] * bytes) {
    gsize y = row % shape[2], channel = row / shape[2] % shape[1],
          frame = first + row / shape[2] / shape[1];

    accel_convert_restride (to, 1,
        self->fortran + (frame + shape[0] * (channel + shape[1] * y)) * bytes,
        shape[0] * shape[1] * shape[2], bytes, shape[3]);
  }
}

static gboolean
convert_from_64_bits (
    const GstAccelNpy *self, guint32 *to, const gint64 *from, gsize count, GError **error)
{
  const AccelFormatInfo *format = accel_format_info (self->type->format);

  if (format->parts == 2) {
    accel_convert_to_float (ACCEL_FORMAT_F64, (float *) to, from, count);
    return TRUE;
  }
  for (gsize i = 0; i < count; i++) {
    if (from[i] < format->least || from[i] > format->most)
      return REJECT (self, error,
          "the value %.0f does not fit 32 bits: convert the array with astype('float64')",
          format->least ? (double) from[i] : (double) (guint64) from[i]);
    to[i] = (guint32) from[i];
  }
  return TRUE;
}

gboolean
gst_accel_npy_read (GstAccelNpy *self, guint64 first, gsize count, gpointer to, GError **error)
{
  const AccelFormatInfo *format = accel_format_info (self->type->format);
  gsize frame_size = self->frame_elements * self->type->bytes,
        n_values = count * self->frame_elements * format->parts;
  gboolean is_64_bit = self->type->bytes > format->bytes;
  g_autofree gpointer scratch = is_64_bit ? g_try_malloc_n (count, frame_size) : NULL;
  gpointer raw = is_64_bit ? scratch : to;

  if (!raw)
    return REJECT (self, error, "out of memory for %" G_GSIZE_FORMAT " bytes", count * frame_size);
  if (self->fortran)
    gather_fortran (self, first, count, raw);
  else if (!gst_accel_file_read_at (
               &self->file, raw, count * frame_size, self->data_offset + first * frame_size, error))
    return FALSE;
  if (self->is_swapped)
    accel_convert_swap (raw, self->type->bytes / format->parts, n_values);
  return !is_64_bit || convert_from_64_bits (self, to, raw, n_values, error);
}

void
gst_accel_npy_make_header (
    const GstAccelStreamInfo *stream, guint64 n_frames, char header[GST_ACCEL_NPY_HEADER_SIZE])
{
  const gsize size = GST_ACCEL_NPY_HEADER_SIZE, start = MAGIC_SIZE + 4;
  const DataType *type = types;

  while (type->format != stream->format)
    type++;
  memcpy (header, MAGIC "\x01", MAGIC_SIZE + 2);
  GST_WRITE_UINT16_LE (header + MAGIC_SIZE + 2, size - start);

  gsize end = start +
      g_snprintf (header + start, size - start,
          "{'descr': '%c%s', 'fortran_order': False, 'shape': (%" G_GUINT64_FORMAT
          ", %d, %d, %d), }",
          type->bytes == 1 ? '|' : NATIVE_ORDER, type->code, n_frames, stream->channels,
          stream->height, stream->width);
  memset (header + end, ' ', size - end);
  header[size - 1] = '\n';
}
