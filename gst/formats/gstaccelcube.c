/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/formats/gstaccelcube.h"

#include <math.h>
#include <string.h>

#include "gst/formats/gstacceltext.h"

/* Enough for a cube of the maximum size with ten digits per value. */
#define MAX_MEBIBYTES 768

#define SEPARATORS " \t;\""

typedef enum {
  KEY_1D_SIZE,
  KEY_3D_SIZE,
  KEY_1D_RANGE,
  KEY_3D_RANGE,
  KEY_DOMAIN_MIN,
  KEY_DOMAIN_MAX,

  N_KEYS
} Key;

static const struct {
  const char *name;
  guint n_values;
} keys[N_KEYS] = { { "LUT_1D_SIZE", 1 }, { "LUT_3D_SIZE", 1 }, { "LUT_1D_INPUT_RANGE", 2 },
  { "LUT_3D_INPUT_RANGE", 2 }, { "DOMAIN_MIN", 3 }, { "DOMAIN_MAX", 3 } };

typedef struct {
  const char *path;
  guint line;
  guint lines[N_KEYS]; /* the line of each keyword, or 0 */
  double values[N_KEYS][3];
  gboolean has_content; /* a keyword has been read */
  float *entries; /* for the expected row count */
  gsize n_rows;
} Reader;

static void
clear_reader (Reader *self)
{
  g_free (self->entries);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Reader, clear_reader)

#define PARSE_ERROR(reader, error, ...) \
  GST_ACCEL_TEXT_FAIL (error, (reader)->path, (reader)->line, __VA_ARGS__)

GstAccelCube *
gst_accel_cube_ref (const GstAccelCube *self)
{
  return g_atomic_rc_box_acquire ((GstAccelCube *) self);
}

static void
clear_cube (gpointer self)
{
  g_free (((GstAccelCube *) self)->entries);
}

void
gst_accel_cube_unref (GstAccelCube *self)
{
  g_atomic_rc_box_release_full (self, clear_cube);
}

static GstAccelCube *
allocate_cube (float *entries, guint curve_size, guint grid_size)
{
  GstAccelCube *self = g_atomic_rc_box_new0 (GstAccelCube);

  self->entries = entries;
  self->tables[0] = (AccelCubeTable){ curve_size, entries, .high = { 1, 1, 1 } };
  self->tables[1] =
      (AccelCubeTable){ grid_size, entries + (gsize) 3 * curve_size, .high = { 1, 1, 1 } };
  return self;
}

/* A comma is a decimal mark if other separators delimit the @expected count of numbers, and a
 * separator otherwise. */
static gboolean
read_numbers (const Reader *self, char *text, guint expected, double *values, GError **error)
{
  guint n_tokens = 0, count = 0;
  char *remainder = NULL;

  for (const char *cursor = text + strspn (text, SEPARATORS); *cursor;
       cursor += strspn (cursor, SEPARATORS), n_tokens++)
    cursor += strcspn (cursor, SEPARATORS);

  const char *separators =
      n_tokens == expected && !strstr (text, ", ") && *text != ',' ? SEPARATORS : SEPARATORS ",";
  for (const char *token = strtok_r (text, separators, &remainder); token;
       token = strtok_r (NULL, separators, &remainder), count++) {
    double value = 0;

    if (!gst_accel_text_number (token, &value) || !isfinite ((float) value)) {
      g_autofree char *excerpt = gst_accel_text_excerpt (token);

      return PARSE_ERROR (self, error, "\"%s\" is not a finite number", excerpt);
    }
    if (count < expected)
      values[count] = value;
  }
  return count == expected ||
      PARSE_ERROR (self, error, "expected %u numbers, found %u", expected, count);
}

static gsize
get_expected_row_count (const Reader *self)
{
  gsize grid_size = (gsize) self->values[KEY_3D_SIZE][0];

  return (gsize) self->values[KEY_1D_SIZE][0] + grid_size * grid_size * grid_size;
}

static gboolean
read_keyword (Reader *self, Key key, char *remainder, GError **error)
{
  guint max_size = key == KEY_1D_SIZE ? ACCEL_CUBE_MAX_CURVE : ACCEL_CUBE_MAX_SIDE;
  double *values = self->values[key];

  if (self->lines[key])
    return PARSE_ERROR (self, error, "%s is also on line %u", keys[key].name, self->lines[key]);
  if (key <= KEY_3D_SIZE && self->n_rows > 0)
    return PARSE_ERROR (self, error, "%s must come before the rows", keys[key].name);
  self->lines[key] = self->line;
  self->has_content = TRUE;
  if (!read_numbers (self, remainder, keys[key].n_values, values, error))
    return FALSE;
  return key > KEY_3D_SIZE || (*values >= 2 && *values <= max_size && *values == floor (*values)) ||
      PARSE_ERROR (self, error, "%s must be an integer from 2 to %u, not %g", keys[key].name,
          max_size, *values);
}

static gboolean
read_row (Reader *self, char *line, GError **error)
{
  double values[3] = { 0 };

  if (get_expected_row_count (self) == 0)
    return PARSE_ERROR (self, error, "a data row precedes LUT_1D_SIZE or LUT_3D_SIZE");
  if (self->n_rows == get_expected_row_count (self))
    return PARSE_ERROR (
        self, error, "there are more than the %zu expected rows", get_expected_row_count (self));
  if (!read_numbers (self, line, 3, values, error))
    return FALSE;
  if (!self->entries &&
      !(self->entries = accel_try_alloc (get_expected_row_count (self), sizeof (float[3]), error)))
    return FALSE;
  for (guint c = 0; c < 3; c++)
    self->entries[3 * self->n_rows + c] = (float) values[c];
  self->n_rows++;
  return TRUE;
}

static gboolean
token_equals (const char *text, gsize length, const char *token)
{
  return length == strlen (token) && g_ascii_strncasecmp (text, token, length) == 0;
}

/* Text before the rows is a title or a header, unless it resembles an unsupported keyword. */
static gboolean
read_line (Reader *self, char *line, GError **error)
{
  line[strcspn (line, "#")] = '\0';
  for (gsize end = strlen (line); end > 0 && strchr (SEPARATORS ",", line[end - 1]); end--)
    line[end - 1] = '\0';
  line += strspn (line, SEPARATORS);

  gsize length = strcspn (line, SEPARATORS ",");
  if (!*line || token_equals (line, length, "TITLE"))
    return TRUE;
  for (Key key = 0; key < N_KEYS; key++)
    if (token_equals (line, length, keys[key].name))
      return read_keyword (self, key, line + length, error);
  if (self->n_rows > 0 ||
      (self->has_content ? strspn (line, "+-.0123456789−") > 0
                         : !line[strspn (line, SEPARATORS ",+-.0123456789eE")]))
    return read_row (self, line, error);
  if (!g_regex_match_simple (
          "^(LUT_|DOMAIN_|nan\\b|inf\\b)", line, G_REGEX_CASELESS | G_REGEX_RAW, 0))
    return TRUE;

  g_autofree char *excerpt = gst_accel_text_excerpt (line);
  return PARSE_ERROR (
      self, error, "\"%s\" is neither a known keyword nor a row of finite numbers", excerpt);
}

/* DOMAIN_MIN and DOMAIN_MAX apply to the first table. */
static gboolean
resolve_domain (Reader *self, AccelCubeTable *table, Key range, gboolean is_first, GError **error)
{
  for (guint c = 0; c < 3; c++) {
    for (guint end = 0; end < 2; end++) {
      float *limit = end ? &table->high[c] : &table->low[c];
      Key key = is_first && self->lines[KEY_DOMAIN_MIN + end] ? KEY_DOMAIN_MIN + end : range;

      if (self->lines[key]) {
        *limit = (float) self->values[key][key == range ? end : c];
        self->line = self->lines[key];
      }
      if (self->lines[range] && *limit != (float) self->values[range][end])
        return PARSE_ERROR (self, error, "%s disagrees with %s on line %u", keys[key].name,
            keys[range].name, self->lines[range]);
    }
    if (!(table->high[c] > table->low[c]) ||
        !isfinite ((float) table->size / (table->high[c] - table->low[c])))
      return PARSE_ERROR (self, error, "the input maximum %g must exceed the minimum %g",
          (double) table->high[c], (double) table->low[c]);
  }
  return TRUE;
}

static GstAccelCube *
create_cube (Reader *self, GError **error)
{
  self->line = MAX (self->line, 1);

  if (self->n_rows == 0 || self->n_rows < get_expected_row_count (self)) {
    if (get_expected_row_count (self) == 0)
      PARSE_ERROR (self, error, "the file ends without LUT_1D_SIZE or LUT_3D_SIZE");
    else
      PARSE_ERROR (self, error, "the file ends after %zu of the %zu expected rows", self->n_rows,
          get_expected_row_count (self));
    return NULL;
  }

  g_autoptr (GstAccelCube) cube = allocate_cube (g_steal_pointer (&self->entries),
      (guint) self->values[KEY_1D_SIZE][0], (guint) self->values[KEY_3D_SIZE][0]);
  for (guint t = 0; t < 2; t++)
    if (cube->tables[t].size &&
        !resolve_domain (
            self, &cube->tables[t], KEY_1D_RANGE + t, t == 0 || !cube->tables[0].size, error))
      return NULL;
  return g_steal_pointer (&cube);
}

GstAccelCube *
gst_accel_cube_load (const char *path, GError **error)
{
  g_autofree char *text = gst_accel_text_read (path, MAX_MEBIBYTES, error);
  g_auto (Reader) reader = { .path = path };

  if (!text)
    return NULL;
  for (char *remainder = text; *remainder;) {
    reader.line++;
    if (!read_line (&reader, gst_accel_text_next_line (&remainder), error))
      return NULL;
  }
  return create_cube (&reader, error);
}

gboolean
gst_accel_cube_matches_array_shape (const GstAccelArray *array)
{
  return array->width == 3 && array->height > 1 && array->items == array->height &&
      array->channels == array->height && array->format != ACCEL_FORMAT_CF32;
}

GstAccelCube *
gst_accel_cube_from_array (const GstAccelArray *array, GError **error)
{
  const AccelFormatInfo *format = accel_format_info (array->format);

  if (array->height > ACCEL_CUBE_MAX_SIDE ||
      (format->most && array->format != ACCEL_FORMAT_U8 && array->format != ACCEL_FORMAT_U16)) {
    gst_accel_array_reject_shape (
        array, "a cube must be floating-point, U8 or U16, with a grid size of at most 256", error);
    return NULL;
  }

  float *entries = gst_accel_array_convert (array, ACCEL_FORMAT_F32, error);
  if (!entries)
    return NULL;

  g_autoptr (GstAccelCube) cube = allocate_cube (entries, 0, array->height);
  for (gsize i = 0; i < array->count; i++) {
    cube->entries[i] /= (float) format->full_scale;
    if (!isfinite (cube->entries[i])) {
      GST_ACCEL_ARRAY_FAIL (array, error, "value %zu is not a finite number", i + 1);
      return NULL;
    }
  }
  return g_steal_pointer (&cube);
}
