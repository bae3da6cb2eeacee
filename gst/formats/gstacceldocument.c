/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "config.h"

#include "gst/formats/gstacceldocument.h"

#include <string.h>
#ifdef HAVE_YAML
#include <yaml.h>
#endif

#include "gst/formats/gstacceltext.h"

#define MAX_MEBIBYTES 16
#define MAX_DEPTH 32

typedef struct {
  const char *path;
  GstAccelDocumentFunc func;
  gpointer user_data;
  GstAccelDocumentKey keys[MAX_DEPTH];
  guint depth, n_keys;
} Parser;

static gboolean
push_key (Parser *self, const char *name, guint line, GError **error)
{
  if (self->depth == MAX_DEPTH)
    return GST_ACCEL_TEXT_FAIL (
        error, self->path, line, "the nesting exceeds the maximum depth of %d", MAX_DEPTH);
  self->keys[self->depth++] = (GstAccelDocumentKey){ g_strdup (name), line, self->n_keys++ };
  return TRUE;
}

static void
pop_key (Parser *self)
{
  g_free (self->keys[--self->depth].name);
}

static guint
get_line (GMarkupParseContext *context)
{
  gint line = 0;

  g_markup_parse_context_get_position (context, &line, NULL);
  return line;
}

static void
handle_xml_start (GMarkupParseContext *context, const char *name, const char **attributes,
    const char **values, gpointer self, GError **error)
{
  push_key (self, name, get_line (context), error);
}

static void
handle_xml_end (GMarkupParseContext *context, const char *name, gpointer self, GError **error)
{
  pop_key (self);
}

/* GMarkup is at the end of @text, which is a list of tokens. */
static void
handle_xml_text (GMarkupParseContext *context, const char *text, gsize length, gpointer user_data,
    GError **error)
{
  Parser *self = user_data;
  g_autofree char *copy = g_strdelimit (g_strndup (text, length), "\"", ' ');
  guint line = get_line (context);

  for (const char *cursor = copy; *cursor; cursor++)
    line -= *cursor == '\n';
  for (char *remainder = copy; *remainder; line++) {
    char *tokens = gst_accel_text_next_line (&remainder), *next = NULL;

    for (const char *token = strtok_r (tokens, " \t", &next); token;
         token = strtok_r (NULL, " \t", &next))
      if (!self->func (self->user_data, self->keys, self->depth, token, line, error))
        return;
  }
}

static gboolean
parse_xml (Parser *self, const char *text, GError **error)
{
  static const GMarkupParser parser = { handle_xml_start, handle_xml_end, .text = handle_xml_text };
  g_autoptr (GMarkupParseContext) context = g_markup_parse_context_new (&parser, 0, self, NULL);
  g_autoptr (GError) cause = NULL;

  if (g_markup_parse_context_parse (context, text, -1, &cause) &&
      g_markup_parse_context_end_parse (context, &cause))
    return TRUE;
  if (cause->domain == G_MARKUP_ERROR)
    return GST_ACCEL_TEXT_FAIL (
        error, self->path, get_line (context), "this is not valid XML (%s)", cause->message);
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

#ifdef HAVE_YAML
typedef enum {
  IN_LIST,
  BEFORE_KEY,
  BEFORE_VALUE,
} YamlState;

/* @states is a stack with a YamlState for each open list or mapping. */
static gboolean
handle_yaml_event (Parser *self, GByteArray *states, const yaml_event_t *event, GError **error)
{
  guint line = event->start_mark.line + 1;
  gboolean is_scalar = event->type == YAML_SCALAR_EVENT,
           is_mapping = event->type == YAML_MAPPING_START_EVENT;
  gboolean opens_collection = is_mapping || event->type == YAML_SEQUENCE_START_EVENT;
  const char *text = is_scalar ? (const char *) event->data.scalar.value : "*";

  if (event->type == YAML_MAPPING_END_EVENT || event->type == YAML_SEQUENCE_END_EVENT) {
    g_byte_array_set_size (states, states->len - 1);
  } else if (!is_scalar && !opens_collection && event->type != YAML_ALIAS_EVENT) {
    return TRUE;
  } else if (states->data[states->len - 1] == BEFORE_KEY) {
    states->data[states->len - 1] = BEFORE_VALUE;
    return is_scalar ? push_key (self, text, line, error)
                     : GST_ACCEL_TEXT_FAIL (error, self->path, line, "a key must be a scalar");
  } else if (opens_collection) {
    g_byte_array_append (states, &(guint8){ is_mapping ? BEFORE_KEY : IN_LIST }, 1);
    return states->len <= MAX_DEPTH ||
        GST_ACCEL_TEXT_FAIL (
            error, self->path, line, "the nesting exceeds the maximum depth of %d", MAX_DEPTH);
  } else if (!self->func (self->user_data, self->keys, self->depth, text, line, error)) {
    return FALSE;
  }
  if (states->data[states->len - 1] == BEFORE_VALUE) {
    states->data[states->len - 1] = BEFORE_KEY;
    pop_key (self);
  }
  return TRUE;
}

static gboolean
parse_yaml (Parser *self, char *text, GError **error)
{
  g_autoptr (GByteArray) states =
      g_byte_array_append (g_byte_array_new (), &(guint8){ IN_LIST }, 1);
  gboolean ok = TRUE;
  yaml_parser_t parser;
  yaml_event_t event;

  /* OpenCV's "%YAML:1.0" is no valid directive, and YAML has no tabs for indentation. */
  for (char *cursor = text; (cursor = strchr (cursor, '%')); cursor++)
    if (g_ascii_strncasecmp (cursor, "%YAML", strlen ("%YAML")) == 0)
      *cursor = '#';
  g_strdelimit (text, "\t", ' ');
  if (!yaml_parser_initialize (&parser))
    return GST_ACCEL_TEXT_FAIL (error, self->path, 1, "there is not enough memory");
  yaml_parser_set_input_string (&parser, (const guint8 *) text, strlen (text));
  for (gboolean is_done = FALSE; ok && !is_done; yaml_event_delete (&event)) {
    ok = yaml_parser_parse (&parser, &event)
        ? handle_yaml_event (self, states, &event, error)
        : GST_ACCEL_TEXT_FAIL (error, self->path, parser.problem_mark.line + 1,
              "this is not valid YAML (%s)", parser.problem);
    is_done = event.type == YAML_STREAM_END_EVENT;
  }
  yaml_parser_delete (&parser);
  return ok;
}
#else
static gboolean
parse_yaml (Parser *self, char *text, GError **error)
{
  return GST_ACCEL_TEXT_FAIL (
      error, self->path, 1, "this build has no libyaml, and reads only XML");
}
#endif

gboolean
gst_accel_document_parse (
    const char *path, GstAccelDocumentFunc func, gpointer user_data, GError **error)
{
  g_autofree char *raw = gst_accel_text_read (path, MAX_MEBIBYTES, error);
  /* A comment or a name in another encoding must not stop the numbers from being read. */
  g_autofree char *text = raw ? g_utf8_make_valid (raw, -1) : NULL;
  Parser parser = { path, func, .user_data = user_data };

  if (!text)
    return FALSE;

  gboolean ok = text[strspn (text, " \t\r\n")] == '<' ? parse_xml (&parser, text, error)
                                                      : parse_yaml (&parser, text, error);
  while (parser.depth > 0)
    pop_key (&parser);
  return ok;
}
