/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <json-glib/json-glib.h>
#include <math.h>
#include <string.h>

#include "gst/base/gstaccelstreaminfo.h"
#include "gst/formats/gstaccelsigmf.h"
#include "gst/formats/gstacceltext.h"

/* The parser recurses for each level. */
#define MAX_DEPTH 100
#define MAX_VALUES 10000000
#define BYTES_PER_VALUE 300

typedef struct {
  const char *name;
  char scope[32]; /* of the current object, for messages */
  JsonObject *object;
  GError **error;
} Reader;

#define REJECT(reader, field, format, ...) \
  gst_accel_file_fail ((reader)->error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, (reader)->name, \
      "%s%s " format, field, (reader)->scope, ##__VA_ARGS__)

static JsonNode *
find_field (const Reader *self, const char *field)
{
  JsonNode *node = json_object_get_member (self->object, field);

  return node && !JSON_NODE_HOLDS_NULL (node) ? node : NULL;
}

static gboolean
is_finite_number (JsonNode *node)
{
  GType type = json_node_get_value_type (node);

  return (type == G_TYPE_DOUBLE || type == G_TYPE_INT64) && isfinite (json_node_get_double (node));
}

/* These leave @value unchanged if the field is absent. */
static gboolean
read_number (const Reader *self, const char *field, double *value)
{
  JsonNode *node = find_field (self, field);

  if (node && !is_finite_number (node))
    return REJECT (self, field, "must be a finite number");
  if (node)
    *value = json_node_get_double (node);
  return TRUE;
}

static gboolean
read_count (const Reader *self, const char *field, guint64 *value)
{
  JsonNode *node = find_field (self, field);
  double number = 0;

  if (!node || !read_number (self, field, &number))
    return !node;
  if (number < 0 || number != floor (number) || number >= 0x1p62)
    return REJECT (self, field, "must be an integer from 0 to 2^62, not %g", number);
  *value = json_node_get_int (node);
  return TRUE;
}

static gboolean
read_string (const Reader *self, const char *field, const char **value)
{
  JsonNode *node = find_field (self, field);

  if (node && json_node_get_value_type (node) != G_TYPE_STRING)
    return REJECT (self, field, "must be a string");
  *value = node ? json_node_get_string (node) : NULL;
  return TRUE;
}

static void
warn_required_extension (const Reader *reader, GstAccelRecording *self)
{
  JsonNode *node = find_field (reader, "core:extensions");
  JsonArray *extensions = node && JSON_NODE_HOLDS_ARRAY (node) ? json_node_get_array (node) : NULL;

  for (guint i = 0; extensions && i < json_array_get_length (extensions); i++) {
    JsonNode *entry = json_array_get_element (extensions, i);
    Reader inner = { reader->name,
      .object = JSON_NODE_HOLDS_OBJECT (entry) ? json_node_get_object (entry) : NULL };
    JsonNode *optional = inner.object ? find_field (&inner, "optional") : NULL;
    const char *name = NULL;

    if (optional && json_node_get_value_type (optional) == G_TYPE_BOOLEAN &&
        !json_node_get_boolean (optional) && read_string (&inner, "name", &name) && name) {
      g_autofree char *excerpt = gst_accel_text_excerpt (name);

      g_ptr_array_add (self->warnings,
          g_strdup_printf (
              "The recording needs the SigMF extension \"%s\". Its samples are read without it.",
              excerpt));
      return;
    }
  }
}

static gboolean
read_global (const Reader *reader, GstAccelRecording *self, GstAccelSigmfDataset *dataset,
    guint64 *first_index)
{
  const char *datatype = NULL, *name = NULL;
  guint64 channels = 1;

  if (!read_string (reader, "core:datatype", &datatype) ||
      !read_string (reader, "core:dataset", &name) ||
      !read_number (reader, "core:sample_rate", &self->rate) ||
      !read_count (reader, "core:num_channels", &channels) ||
      !read_count (reader, "core:trailing_bytes", &dataset->trailing_bytes) ||
      !read_count (reader, "core:offset", first_index))
    return FALSE;
  if (!datatype || !gst_accel_sample_format_parse (&self->sample_format, datatype))
    return REJECT (reader, "core:datatype",
        "must name a format, such as cf32_le or cu8, not \"%.40s\"", datatype ? datatype : "");
  if (find_field (reader, "core:sample_rate") && !(self->rate > 0))
    return REJECT (reader, "core:sample_rate", "must be above 0, not %g", self->rate);
  if (channels == 0 || channels > G_MAXUINT16)
    return REJECT (
        reader, "core:num_channels", "must be from 1 to 65535, not %" G_GUINT64_FORMAT, channels);
  if (name && (!*name || strpbrk (name, "/\\") || g_str_equal (name, "..")))
    return REJECT (reader, "core:dataset", "must be the name of a file in the same directory");
  self->channels = channels;
  dataset->name = g_strdup (name);
  warn_required_extension (reader, self);
  return TRUE;
}

/* A date is not needed to play the samples, so an invalid one is ignored. */
static GstClockTime
read_date (const Reader *reader)
{
  Reader silent_reader = *reader;
  const char *text = NULL;

  silent_reader.error = NULL;
  g_autoptr (GDateTime) date = read_string (&silent_reader, "core:datetime", &text) && text
      ? g_date_time_new_from_iso8601 (text, NULL)
      : NULL;
  if (!date || g_date_time_get_year (date) < 1970 || g_date_time_get_year (date) > 2500)
    return GST_CLOCK_TIME_NONE;
  return (guint64) g_date_time_to_unix (date) * GST_SECOND +
      g_date_time_get_microsecond (date) * GST_USECOND;
}

static gboolean
read_tuning (const Reader *reader, GstAccelRecording *self, GstAccelCapture *capture)
{
  JsonNode *node = find_field (reader, GST_ACCEL_SIGMF_CHANNEL_FREQUENCIES);
  JsonArray *list = node && JSON_NODE_HOLDS_ARRAY (node) ? json_node_get_array (node) : NULL;
  gboolean is_valid = list && json_array_get_length (list) == self->channels;

  for (guint c = 0; is_valid && c < self->channels; c++)
    is_valid = is_finite_number (json_array_get_element (list, c));
  if (node && !is_valid)
    return REJECT (reader, GST_ACCEL_SIGMF_CHANNEL_FREQUENCIES,
        "must have a finite number for each of core:num_channels=%u", self->channels);
  if (node) {
    GValue *array = gst_value_array_init (g_new0 (GValue, 1), self->channels);

    for (guint c = 0; c < self->channels; c++)
      gst_accel_array_append_frequencies (
          array, &(double){ json_array_get_double_element (list, c) }, 1);
    g_ptr_array_add (self->frequency_arrays, array);
    capture->channel_frequencies = array;
    capture->frequency = json_array_get_double_element (list, 0);
  }
  return read_number (reader, "core:frequency", &capture->frequency) &&
      read_number (reader, GST_ACCEL_SIGMF_BANDWIDTH, &capture->bandwidth) &&
      (capture->bandwidth >= 0 ||
          REJECT (
              reader, GST_ACCEL_SIGMF_BANDWIDTH, "must be 0 or more, not %g", capture->bandwidth));
}

/* Indices are relative to @first_index, core:offset, unless the first capture precedes it.
 */
static gboolean
read_captures (Reader *reader, GstAccelRecording *self, JsonArray *captures, guint64 first_index)
{
  gint64 n_lost = 0;

  for (guint i = 0; captures && i < json_array_get_length (captures); i++) {
    JsonNode *node = json_array_get_element (captures, i);
    GstAccelCapture capture = { 0 };

    g_snprintf (reader->scope, sizeof reader->scope, " of capture %u", i + 1);
    if (!JSON_NODE_HOLDS_OBJECT (node))
      return REJECT (reader, "the entry", "must be an object");
    reader->object = json_node_get_object (node);
    if (i > 0 && !find_field (reader, "core:sample_start"))
      return REJECT (reader, "core:sample_start", "is missing");
    if (!read_count (reader, "core:sample_start", &capture.start))
      return FALSE;

    guint64 index = capture.start;
    if (!read_count (reader, "core:global_index", &index) ||
        !read_count (reader, "core:header_bytes", &capture.header_bytes) ||
        !read_tuning (reader, self, &capture))
      return FALSE;
    first_index = i == 0 && capture.start < first_index ? 0 : first_index;
    if (i > 0 && capture.start < first_index + gst_accel_recording_get_capture (self, i - 1)->start)
      return REJECT (reader, "core:sample_start", "is before that of the previous capture");
    capture.jump = i > 0 ? (gint64) (index - capture.start) - n_lost : 0;
    n_lost = (gint64) (index - capture.start);
    capture.start -= first_index;
    capture.date = read_date (reader);
    g_array_append_val (self->captures, capture);
  }
  if (self->captures->len == 0 || gst_accel_recording_get_capture (self, 0)->start > 0)
    g_array_prepend_vals (self->captures, &(GstAccelCapture){ .date = GST_CLOCK_TIME_NONE }, 1);
  return TRUE;
}

/* json-glib aborts if an allocation fails, so its estimated memory use is allocated first. */
static gboolean
check_size (const Reader *reader, const char *text)
{
  gboolean quoted = FALSE;
  gsize n_values = 1, length = strlen (text);
  gint depth = 0;

  for (; *text && depth <= MAX_DEPTH; text++) {
    if (*text == '\\' && text[1]) {
      text++;
      continue;
    }
    quoted ^= *text == '"';
    if (quoted)
      continue;
    depth = MAX (depth + (*text == '[' || *text == '{') - (*text == ']' || *text == '}'), 0);
    n_values += *text == ',' || *text == '[' || *text == '{';
  }
  if (depth > MAX_DEPTH)
    return REJECT (reader, "the JSON", "is nested over %d deep", MAX_DEPTH);
  if (n_values > MAX_VALUES)
    return REJECT (reader, "the JSON", "has over %d values", MAX_VALUES);

  g_autofree gpointer reservation =
      accel_try_alloc (n_values + 4 * length / BYTES_PER_VALUE, BYTES_PER_VALUE, NULL);
  return reservation || REJECT (reader, "the JSON", "needs more memory than is available");
}

gboolean
gst_accel_sigmf_parse_meta (GstAccelRecording *self, const char *name, const char *text,
    GstAccelSigmfDataset *dataset, GError **error)
{
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autoptr (GError) cause = NULL;
  Reader reader = { name, .error = error };
  guint64 first_index = 0;

  if (!check_size (&reader, text))
    return FALSE;
  if (!json_parser_load_from_data (parser, text, -1, &cause))
    return REJECT (&reader, "the metadata", "is not valid JSON (%s)", cause->message);

  JsonNode *root = json_parser_get_root (parser);
  reader.object = root && JSON_NODE_HOLDS_OBJECT (root) ? json_node_get_object (root) : NULL;
  JsonNode *global = reader.object ? find_field (&reader, "global") : NULL,
           *captures = reader.object ? find_field (&reader, "captures") : NULL;
  if (!global || !JSON_NODE_HOLDS_OBJECT (global))
    return REJECT (&reader, "global", "is missing, or is not an object");
  if (captures && !JSON_NODE_HOLDS_ARRAY (captures))
    return REJECT (&reader, "captures", "must be an array");
  reader.object = json_node_get_object (global);
  return read_global (&reader, self, dataset, &first_index) &&
      read_captures (&reader, self, captures ? json_node_get_array (captures) : NULL, first_index);
}
