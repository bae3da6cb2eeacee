/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/formats/gstaccelcsv.h"

#include <math.h>
#include <string.h>

#include "gst/formats/gstacceltext.h"

#define MAX_MEBIBYTES 256
/* Only the first names of a header are used. */
#define MAX_HEADER_LENGTH 4096
#define SEPARATORS " \t,;\r\n"
/* Accountants' negatives, marks of a missing value, spreadsheets' errors and full-width digits. */
#define MALFORMED_NUMBER \
  "^(\\([0-9.,]+\\)|[0-9.,]+-|(?i)#?n/a|null|#[A-Z/0]+[!?]|-?\\xef\\xbc[\\x8d-\\x99].*)$"

typedef struct {
  const char *path;
  char separator; /* ' ' matches any sequence of spaces */
  guint line, columns, rows;
  guint dot_line, comma_line; /* the last with each decimal mark */
  const char *cells; /* of the current line: consecutive strings, stored in place */
  guint n_cells;
  double *values;
  gsize count;
  GString *header;
} Reader;

#define REJECT(reader, error, ...) \
  GST_ACCEL_TEXT_FAIL (error, (reader)->path, (reader)->line, __VA_ARGS__)

/* The first of @delimiters in @text that is not within quotes, or the text's end. */
static char *
find_unquoted (char *text, const char *delimiters)
{
  for (gboolean quoted = FALSE; *text && (quoted || !strchr (delimiters, *text)); text++)
    quoted ^= *text == '"';
  return text;
}

/* Returns the next line without its comment, and advances @remainder. */
static char *
read_line (char **remainder)
{
  char *line = gst_accel_text_next_line (remainder);

  /* A spreadsheet's "#N/A" or "#DIV/0!" is an invalid value, not a comment. */
  char *mark = find_unquoted (line, "#");
  if (*mark && !g_regex_match_simple ("^#(N/A|[A-Z/0]+[!?])", mark, G_REGEX_RAW, 0))
    *mark = '\0';
  return line;
}

static gboolean
is_blank (const char *line)
{
  return line[strspn (line, " \t\f\v,;\"")] == '\0';
}

static gboolean
matches_pattern (const char *pattern, const char *text)
{
  return g_regex_match_simple (pattern, text, G_REGEX_RAW, 0);
}

/* The last row is always data, so it sets the separator. One column of decimal commas looks like
 * two of integers, unless one of those would be written "-0" or "05". */
static char
find_separator (const char *text, char *copy)
{
  char *last = g_stpcpy (copy, text);

  for (char *remainder = copy; *remainder;) {
    char *line = read_line (&remainder);

    last = is_blank (line) ? last : line;
  }
  g_strstrip (last);
  if (matches_pattern ("^-?\\d+(,\\d+)?$", last) && !matches_pattern ("\\d[.]\\d|,\\d+,", text) &&
      matches_pattern ("(?<!\\S)(-0,\\d|-?\\d+,0\\d)", text))
    return ';';
  for (const char *mark = ";\t,"; *mark; mark++)
    if (*find_unquoted (last, (char[]){ *mark, '\0' }))
      return *mark;
  return ' ';
}

static void
split_cells (Reader *self, char *line)
{
  char *output = line;
  guint count = 0;

  self->cells = line;
  self->n_cells = 0;
  for (char *cell = line, *next = NULL; cell; cell = next) {
    char *end =
        find_unquoted (cell, self->separator == ' ' ? " \t" : (char[]){ self->separator, '\0' });

    next = *end ? end + 1 : NULL;
    *end = '\0';
    g_strstrip (g_strdelimit (cell, "\"", ' '));
    if (!*cell && self->separator == ' ')
      continue;
    count++;
    self->n_cells = *cell ? count : self->n_cells;

    gsize size = strlen (cell) + 1;
    output = (char *) memmove (output, cell, size) + size;
  }
}

static const char *
get_next_cell (const char *cell)
{
  return cell + strlen (cell) + 1;
}

static gboolean
is_value (const char *cell)
{
  double unused = 0;

  return gst_accel_text_number (cell, &unused) || matches_pattern (MALFORMED_NUMBER, cell);
}

/* A title may hold a number, as "Run 5" does, but a malformed first row is not a title. */
static gboolean
is_heading (const Reader *self)
{
  const char *first = self->cells, *cell = first;
  gboolean values = FALSE;

  for (guint i = 0; i < self->n_cells && !values; i++, cell = get_next_cell (cell))
    values = is_value (cell);
  return !values || (self->separator == ' ' && g_ascii_isalpha (*first) && !is_value (first));
}

static void
store_header (Reader *self)
{
  const char *cell = self->cells;

  g_string_truncate (self->header, 0);
  for (guint i = 0; i < self->n_cells && self->header->len < MAX_HEADER_LENGTH;
       i++, cell = get_next_cell (cell))
    g_string_append_printf (self->header, "%s%.*s", i ? "," : "", MAX_HEADER_LENGTH, cell);
}

static gboolean
add_row (Reader *self, GError **error)
{
  const char *cell = self->cells;

  for (guint i = 0; i < self->n_cells; i++, cell = get_next_cell (cell)) {
    double value = 0;

    if (!gst_accel_text_number (cell, &value)) {
      g_autofree char *excerpt = gst_accel_text_excerpt (cell);

      return REJECT (self, error, "\"%s\" in column %u is not a number", excerpt, i + 1);
    }
    self->dot_line = strchr (cell, '.') ? self->line : self->dot_line;
    self->comma_line = strchr (cell, ',') ? self->line : self->comma_line;
    if (self->dot_line && self->comma_line)
      return REJECT (self, error,
          "numbers have commas (line %u) and points (line %u): save them without thousands "
          "separators",
          self->comma_line, self->dot_line);
    self->values[self->count++] = value;
  }
  if (self->rows++ == 0)
    self->columns = self->n_cells;
  return self->n_cells == self->columns ||
      REJECT (self, error, "there are %u values, and the rows above have %u", self->n_cells,
          self->columns);
}

static gboolean
read_rows (Reader *self, char *text, GError **error)
{
  char *copy = accel_try_alloc (strlen (text) + 1, 1, error);

  if (!copy)
    return FALSE;
  self->separator = find_separator (text, copy);
  g_free (copy);
  while (*text) {
    char *line = read_line (&text);

    self->line++;
    if (is_blank (line))
      continue;
    split_cells (self, line);
    if (self->rows == 0 && is_heading (self))
      store_header (self);
    else if (!add_row (self, error))
      return FALSE;
  }
  return self->rows > 0 || REJECT (self, error, "%s", "the file ends without a row of numbers");
}

/* An upper bound on the count of values. */
static gsize
count_words (const char *text)
{
  gsize count = 0;

  for (; *(text += strspn (text, SEPARATORS)); text += strcspn (text, SEPARATORS))
    count++;
  return count;
}

gboolean
gst_accel_path_is_csv (const char *path)
{
  return gst_accel_path_has_extension (path, "csv|tsv|txt");
}

double *
gst_accel_csv_read (const char *path, GstAccelStreamInfo *stream, char **header, GError **error)
{
  g_autofree char *text = gst_accel_text_read (path, MAX_MEBIBYTES, error);
  g_autofree double *values =
      text ? accel_try_alloc (count_words (text), sizeof (double), error) : NULL;
  g_autoptr (GString) names = g_string_new (NULL);
  Reader reader = { path, .values = values, .header = names };

  if (!values || !read_rows (&reader, text, error))
    return NULL;
  if (header)
    *header = g_ascii_strdown (names->str, -1);
  *stream = gst_accel_stream_info_make (GST_ACCEL_MEDIA_ARRAY, ACCEL_FORMAT_F64);
  stream->height = (gint) reader.rows;
  stream->width = (gint) reader.columns;
  return g_steal_pointer (&values);
}
