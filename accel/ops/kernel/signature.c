/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/kernel/signature.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FAIL ACCEL_SIGNATURE_FAIL
#define DIRECTIVE "^[ \\t]*#[ \\t]*pragma[ \\t]+accel\\b[ \\t]*(.*?)\\s*$"
#define FACTOR "(?:\\d+|[A-Za-z_]\\w*)"
#define SIZE "(" FACTOR "(?:\\s*[+*]\\s*" FACTOR ")*)"
#define SYNTAX "^(?:(scratch|state)\\s+(\\w+)\\s*\\[\\s*" SIZE "\\s*\\]|items\\s+" SIZE ")\\s*;?$"

static const struct {
  const char *name;
  AccelFormat format;
  guint bytes;
} types[] = { { "char", ACCEL_FORMAT_S8, 1 }, { "uchar", ACCEL_FORMAT_U8, 1 },
  { "short", ACCEL_FORMAT_S16, 2 }, { "ushort", ACCEL_FORMAT_U16, 2 },
  { "int", ACCEL_FORMAT_S32, 4 }, { "uint", ACCEL_FORMAT_U32, 4 }, { "long", ACCEL_N_FORMATS, 8 },
  { "ulong", ACCEL_N_FORMATS, 8 }, { "float", ACCEL_FORMAT_F32, 4 },
  { "double", ACCEL_FORMAT_F64, 8 } };

gint
accel_signature_find (const AccelSignature *self, const char *name)
{
  for (guint i = 0; i < self->n_slots; i++)
    if (g_str_equal (self->slots[i].arg.name, name))
      return (gint) i;
  return -1;
}

static gboolean
add_slot (
    AccelSignature *self, const char *space, const char *type, const char *name, GError **error)
{
  gsize letters = strspn (type, "abcdefghijklmnopqrstuvwxyz");
  char *suffix = NULL;
  guint lanes = MAX (strtoul (type + letters, &suffix, 10), 1), t = 0;
  gboolean pointer = !g_str_equal (space, "private");

  if (self->n_slots == ACCEL_KERNEL_MAX_ARGS)
    return FAIL (self, error, "the kernel has more than %d arguments", ACCEL_KERNEL_MAX_ARGS);
  while (t < G_N_ELEMENTS (types) &&
      (strlen (types[t].name) != letters || !g_str_has_prefix (type, types[t].name)))
    t++;
  if (t == G_N_ELEMENTS (types) || !g_str_equal (suffix, pointer ? "*" : "") || lanes == 3 ||
      (!pointer && lanes > 1))
    return FAIL (self, error,
        "the argument \"%s\" is of type %s. It must be a number such as float or int, or a "
        "pointer to those or to vectors of 2, 4, 8 or 16, without a typedef",
        name, type);

  gboolean constant = g_str_equal (space, "constant"), local = g_str_equal (space, "local");
  AccelArgKind kind = !pointer ? (g_str_equal (name, "items") ? ACCEL_ARG_OWN : ACCEL_ARG_NUMBER)
      : constant || g_str_equal (space, "const") ? ACCEL_ARG_INPUT
                                                 : ACCEL_ARG_OUTPUT;
  self->slots[self->n_slots++] =
      (AccelSlot){ { g_string_chunk_insert (self->strings, name),
                       g_string_chunk_insert_len (self->strings, type, suffix - type), kind,
                       types[t].format, lanes, FALSE },
        local ? ROLE_LOCAL_SCRATCH : ROLE_USER, types[t].bytes, *type != 'u', constant, NULL };
  return TRUE;
}

static gboolean
parse_size (
    AccelSignature *self, const char *text, gboolean is_state, GArray **size, GError **error)
{
  if (*size)
    return FAIL (self, error, "the size %s duplicates an earlier declaration: remove one", text);
  *size = g_array_new (FALSE, FALSE, sizeof (AccelFactor));
  for (char sign = '+'; sign; sign = *text++) {
    gsize length = strcspn (text, "+*");
    g_autofree char *word = g_strstrip (g_strndup (text, length));
    AccelFactor factor = { sign == '+', -1, g_ascii_strtod (word, NULL) };

    text += length;
    if (!g_ascii_isdigit (*word)) {
      if (accel_signature_find (self, word) < 0 &&
          !add_slot (self, "private", "ulong", word, error))
        return FALSE;
      factor.slot = accel_signature_find (self, word);

      AccelSlot *slot = &self->slots[factor.slot];
      slot->arg.sizes_state |= is_state;
      if (slot->arg.kind != ACCEL_ARG_NUMBER &&
          (!g_str_equal (word, "items") || is_state || size == &self->items))
        return FAIL (self, error, "\"%s\" cannot be part of this size", word);
    }
    g_array_append_val (*size, factor);
  }
  return TRUE;
}

static gboolean
parse_directive (AccelSignature *self, const char *text, GError **error)
{
  g_autoptr (GRegex) regex = g_regex_new (SYNTAX, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  if (!g_regex_match (regex, text, 0, &match))
    return FAIL (self, error,
        "\"#pragma accel %s\" is none of scratch NAME[SIZE], state NAME[SIZE] and items SIZE, "
        "where a size is like 2 * width + 1",
        text);

  g_auto (GStrv) tokens = g_match_info_fetch_all (match);
  if (!*tokens[1])
    return parse_size (self, tokens[4], FALSE, &self->items, error);

  gboolean state = g_str_equal (tokens[1], "state");
  gint index = accel_signature_find (self, tokens[2]);
  AccelSlot *slot = index < 0 ? NULL : &self->slots[index];
  if (!slot || slot->arg.kind != ACCEL_ARG_OUTPUT || (state && slot->role == ROLE_LOCAL_SCRATCH))
    return FAIL (self, error,
        "the %s \"%s\" must be an argument that points to writable %s memory, and be declared once",
        tokens[1], tokens[2], state ? "global" : "local or global");
  slot->arg.kind = ACCEL_ARG_OWN;
  slot->role = state                     ? ROLE_STATE
      : slot->role == ROLE_LOCAL_SCRATCH ? ROLE_LOCAL_SCRATCH
                                         : ROLE_GLOBAL_SCRATCH;
  return parse_size (self, tokens[3], state, &slot->size, error);
}

/* Other kernels of the source may have declarations too: those after the previous kernel apply. */
static char *
extract_kernel_preamble (const char *code, const char *name)
{
  g_autofree char *pattern = g_strdup_printf ("\\bvoid\\s+%s\\s*\\(", name);
  g_auto (GStrv) tokens = g_regex_split_simple ("\\b(?:__)?kernel\\b", code, G_REGEX_RAW, 0);

  for (char **token = tokens; *token && token[1]; token++)
    if (g_regex_match_simple (pattern, token[1], G_REGEX_RAW, 0))
      return g_strv_length (tokens) > 2 ? g_strdup (*token) : g_strdup (code);
  return g_strdup (code);
}

gboolean
accel_signature_init (AccelSignature *self, const char *origin, const char *arguments,
    const char *code, GError **error)
{
  g_auto (GStrv) words = g_strsplit (arguments, "\n", -1);
  g_autoptr (GRegex) regex = g_regex_new (DIRECTIVE, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
  g_autofree char *preamble = extract_kernel_preamble (code, words[0]);
  g_autoptr (GMatchInfo) match = NULL;

  self->strings = g_string_chunk_new (256);
  self->origin = g_string_chunk_insert (self->strings, origin);
  for (char **word = words + 1; word[0] && word[1] && word[2]; word += 3)
    if (!add_slot (self, word[0], word[1], word[2], error))
      return FALSE;
  self->n_passed = self->n_slots;
  for (g_regex_match (regex, preamble, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL)) {
    g_autofree char *bytes = g_match_info_fetch (match, 1), *text = g_utf8_make_valid (bytes, -1);

    if (!parse_directive (self, text, error))
      return FALSE;
  }
  for (const AccelSlot *slot = self->slots; slot < self->slots + self->n_passed; slot++)
    if (slot->role == ROLE_LOCAL_SCRATCH && !slot->size)
      return FAIL (self, error,
          "the local memory \"%s\" has no size: add #pragma accel scratch %s[SIZE] above the "
          "kernel",
          slot->arg.name, slot->arg.name);
  return TRUE;
}

void
accel_signature_clear (AccelSignature *self)
{
  for (guint i = 0; i < self->n_slots; i++)
    g_clear_pointer (&self->slots[i].size, g_array_unref);
  g_clear_pointer (&self->items, g_array_unref);
  g_clear_pointer (&self->strings, g_string_chunk_free);
}

double
accel_evaluate_size (const GArray *size, const double *numbers)
{
  double sum = 0, product = 0;

  for (guint i = 0; i < size->len; i++) {
    const AccelFactor *factor = &g_array_index (size, AccelFactor, i);

    sum += factor->starts_product ? product : 0;
    product = (factor->starts_product ? 1 : product) *
        (factor->slot < 0 ? factor->value : numbers[factor->slot]);
  }
  return ceil (sum + product);
}

gboolean
accel_slot_store (const AccelSlot *slot, gpointer to, double value)
{
  /* Past 53 bits, the double may not represent the intended integer exactly. */
  double limit = ldexp (1, MIN (8 * (int) slot->lane_bytes - slot->is_signed, 53));

  if (slot->arg.format == ACCEL_FORMAT_F32) {
    *(float *) to = (float) value;
    return !isfinite (value) || isfinite ((float) value);
  }
  if (slot->arg.format == ACCEL_FORMAT_F64) {
    *(double *) to = value;
    return TRUE;
  }
  if (value != floor (value) || value >= limit || value < (slot->is_signed ? -limit : 0))
    return FALSE;

  gint64 integer = (gint64) value;
  memcpy (to, (char *) &integer + (G_BYTE_ORDER == G_BIG_ENDIAN ? 8 - slot->lane_bytes : 0),
      slot->lane_bytes);
  return TRUE;
}
