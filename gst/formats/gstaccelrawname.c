/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parses the file names of rtl_433, gqrx, GNU Radio, osmocom, URH and SDR#. */
#include <math.h>
#include <string.h>

#include "gst/formats/gstaccelrecording.h"
#include "gst/formats/gstacceltext.h"

#define START "(?<![^-_ ])"
#define END "(?=[-_ .]|$)"
#define DECIMAL "(\\d+(?:[.,]\\d+)?)"
/* URH writes a decimal point as an underscore. */
#define URH_DECIMAL "(\\d+(?:[._,]\\d+)?)"
#define SCIENTIFIC "(\\d+(?:\\.\\d+)?e[-+]?\\d+)()"

static const struct {
  const char *extensions, *format;
} formats[] = { { "cu8|complex16u", "cu8" }, { "cs8|ci8|sc8|complex16s", "cs8" },
  { "cs16|ci16|sc16|complex32s", "cs16" }, { "cu16|complex32u", "cu16" },
  { "cf32|fc32|cfile|complex", "cf32" }, { "cf64|fc64", "cf64" } };

/* The first matching convention applies. Each pattern captures a number and its SI prefix. */
static const struct {
  const char *pattern, *frequency, *rate, *format;
} conventions[] = {
  { "^gqrx_\\d{8}_\\d{6}_\\d+_\\d+_fc\\b", "^gqrx_\\d+_\\d+_(\\d+)()", "_(\\d+)()_fc\\b", "cf32" },
  { "-s" SCIENTIFIC "\\b", "-f" SCIENTIFIC, "-s" SCIENTIFIC, NULL },
  { "-" URH_DECIMAL "[kmg]?sps\\b.*\\.complex", "-" URH_DECIMAL "([kmg]?)hz-[\\d._,]+[kmg]?sps",
      "-" URH_DECIMAL "([kmg]?)sps", NULL },
  { "", START DECIMAL "(m(?=[-_ .])|[kmg]?hz)" END, START DECIMAL "(k(?=[-_ .])|[kmg]?sps)" END,
      NULL },
};

/* 0 unless @name has exactly one such value. */
static double
find_number (const char *pattern, const char *name)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  double result = 0;

  for (g_regex_match (regex, name, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL)) {
    g_autofree char *digits = g_strdelimit (g_match_info_fetch (match, 1), "_", '.');
    g_autofree char *prefix = g_match_info_fetch (match, 2);
    /* As an exponent, the prefix leaves 433.92M exact. */
    g_autofree char *text = g_strconcat (digits,
        *prefix == 'k'       ? "e3"
            : *prefix == 'm' ? "e6"
            : *prefix == 'g' ? "e9"
                             : "",
        NULL);
    double value = 0;

    if (!gst_accel_text_number (text, &value) || !isfinite (value) ||
        (result != 0 && value != result))
      return 0;
    result = value;
  }
  return result;
}

void
gst_accel_recording_parse_file_name (GstAccelRecording *self, const char *path)
{
  g_autofree char *base = g_path_get_basename (path);
  g_autofree char *name = g_ascii_strdown (base, -1);
  guint convention = 0;

  while (!g_regex_match_simple (conventions[convention].pattern, name, G_REGEX_RAW, 0))
    convention++;
  if (conventions[convention].format)
    gst_accel_sample_format_parse (&self->sample_format, conventions[convention].format);
  for (guint i = 0; i < G_N_ELEMENTS (formats); i++)
    if (gst_accel_path_has_extension (name, formats[i].extensions))
      gst_accel_sample_format_parse (&self->sample_format, formats[i].format);
  self->rate = find_number (conventions[convention].rate, name);
  gst_accel_recording_get_capture (self, 0)->frequency =
      find_number (conventions[convention].frequency, name);
}
