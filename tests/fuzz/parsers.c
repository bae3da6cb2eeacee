/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Passes bytes to one parser, which must accept or reject them cleanly. With libFuzzer,
 * FUZZ_EXTENSION names the parser. Otherwise this parses every file in the directories that are
 * its arguments. */
#include <glib/gstdio.h>
#include <math.h>

#include "accel/ops/kernel/signature.h"
#include "gst/formats/gstaccelcalibration.h"
#include "gst/formats/gstaccelcube.h"
#include "gst/formats/gstaccelrecording.h"

int LLVMFuzzerTestOneInput (const guint8 *data, gsize size);

static char *directory;

static gboolean
parse_array (const char *path, const char *text, GError **error)
{
  g_autoptr (GstAccelArray) array = gst_accel_array_load (path, error);

  if (array)
    g_assert_cmpuint (
        array->count, ==, array->items * array->channels * array->height * array->width);
  return array != NULL;
}

static gboolean
parse_cube (const char *path, const char *text, GError **error)
{
  g_autoptr (GstAccelCube) cube = gst_accel_cube_load (path, error);

  if (cube)
    g_assert_true (cube->tables[0].size > 1 || cube->tables[1].size > 1);
  return cube != NULL;
}

static gboolean
parse_calibration (const char *path, const char *text, GError **error)
{
  g_autofree GstAccelCalibration *calibration = gst_accel_calibration_load (path, error);
  AccelLens lens;

  return calibration &&
      gst_accel_calibration_get_lens (calibration, GST_ACCEL_LENS_MODEL_AUTO, &lens, error);
}

/* Every capture must lie within the file. */
static gboolean
parse_recording (const char *path, const char *text, GError **error)
{
  g_autoptr (GstAccelRecording) recording =
      gst_accel_recording_open (path, &(GstAccelRecordingOverrides){ 0 }, error);

  for (guint i = 0; recording && i < recording->captures->len; i++) {
    const GstAccelCapture *capture = gst_accel_recording_get_capture (recording, i);

    g_assert_cmpuint (capture->offset, <=, recording->file.size);
    g_assert_cmpuint (capture->length, <=,
        (recording->file.size - capture->offset) / gst_accel_recording_get_frame_size (recording));
  }
  return recording != NULL;
}

static gboolean
parse_wav (const char *path, const char *text, GError **error)
{
  return parse_array (path, text, NULL) | parse_recording (path, text, error);
}

static gboolean
parse_name (const char *path, const char *text, GError **error)
{
  GstAccelRecording recording = { .captures = g_array_set_size (
                                      g_array_new (FALSE, TRUE, sizeof (GstAccelCapture)), 1) };

  gst_accel_recording_parse_file_name (&recording, text);
  g_assert_true (isfinite (recording.rate) && recording.rate >= 0);
  g_array_unref (recording.captures);
  return TRUE;
}

/* The driver's description of the arguments, a form feed, and the source. */
static gboolean
parse_declarations (const char *path, const char *text, GError **error)
{
  g_autofree char *arguments = g_strconcat ("k", text, NULL);
  char *code = arguments + strcspn (arguments, "\f");
  AccelSignature signature = { 0 };

  if (*code)
    *code++ = '\0';

  /* Drivers describe in ASCII. */
  g_strcanon (arguments, G_CSET_a_2_z G_CSET_DIGITS "*\n", '_');
  gboolean ok = accel_signature_init (&signature, path, arguments, code, error);
  accel_signature_clear (&signature);
  return ok;
}

static const struct {
  const char *extension;
  gboolean (*parse) (const char *path, const char *text, GError **error);
} parsers[] = { { "npy", parse_array }, { "csv", parse_array }, { "pgm", parse_array },
  { "wav", parse_wav }, { "cube", parse_cube }, { "yaml", parse_calibration },
  { "sigmf-meta", parse_recording }, { "sigmf", parse_recording }, { "name", parse_name },
  { "signature", parse_declarations } };

static char *
write_input (const char *extension, gconstpointer data, gsize size)
{
  char *path = g_strconcat (directory, "/input.", extension, NULL);

  g_assert_true (
      g_file_set_contents_full (path, data, (gssize) size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  return path;
}

/* An error must name the file, in valid UTF-8. */
static gboolean
run_parser (const char *extension, gconstpointer data, gsize size)
{
  g_autofree char *path = write_input (extension, data, size), *text = g_strndup (data, size);
  g_autofree char *samples = g_str_equal (extension, "sigmf-meta")
      ? write_input ("sigmf-data", (char[256]){ 0 }, 256)
      : NULL;
  g_autoptr (GError) error = NULL;
  guint i = 0;

  while (!g_str_equal (parsers[i].extension, extension))
    g_assert_cmpuint (++i, <, G_N_ELEMENTS (parsers));

  gboolean ok = parsers[i].parse (path, text, &error);
  if (!ok &&
      !(error && strstr (error->message, directory) && g_utf8_validate (error->message, -1, NULL)))
    g_error ("Invalid error message: %s", error ? error->message : "none");
  g_unlink (path);
  if (samples)
    g_unlink (samples);
  return ok;
}

static void
initialize_fuzzer (void)
{
  directory = g_dir_make_tmp ("fuzz-XXXXXX", NULL);
  g_log_set_always_fatal (G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL);
}

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  if (!directory)
    initialize_fuzzer ();
  run_parser (g_getenv ("FUZZ_EXTENSION"), data, size);
  return 0;
}

#ifndef FUZZING
/* Every file in the first directory must be accepted. */
int
main (int argc, char **argv)
{
  initialize_fuzzer ();
  for (int i = 1; i < argc; i++) {
    g_autoptr (GDir) dir = g_dir_open (argv[i], 0, NULL);

    g_assert_nonnull (dir);
    for (const char *name = NULL; (name = g_dir_read_name (dir));) {
      g_autofree char *path = g_build_filename (argv[i], name, NULL), *data = NULL;
      gsize size = 0;

      g_print ("%s\n", path);
      g_assert_true (g_file_get_contents (path, &data, &size, NULL));
      g_assert_true (run_parser (strrchr (name, '.') + 1, data, size) || i > 1);
    }
  }
  return g_rmdir (directory);
}
#endif
