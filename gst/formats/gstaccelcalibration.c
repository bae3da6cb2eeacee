/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/formats/gstaccelcalibration.h"

#include <math.h>
#include <string.h>

#include "gst/formats/gstacceldocument.h"
#include "gst/formats/gstacceltext.h"

#define FISHEYE_COEFFICIENTS 4

typedef enum {
  FIELD_CAMERA,
  FIELD_COEFFICIENTS,
  FIELD_RECTIFICATION,
  FIELD_R, /* the rectification only if there is a projection; otherwise it may be a pose */
  FIELD_PROJECTION,
  FIELD_WIDTH,
  FIELD_HEIGHT,
  FIELD_SIZE,
  FIELD_FISHEYE,
  FIELD_MODEL,
  N_FIELDS
} Field;

#define COUNT_BIT(n) (1U << (n))

/* Names are compared in lower case, by their letters and digits alone. */
static const struct {
  const char *names, *expected;
  guint count_mask;
} fields[N_FIELDS] = {
  { " cameramatrix k mtx intrinsicmatrix ", "9 numbers", COUNT_BIT (9) },
  { " distortioncoefficients distortioncoeffs distcoeffs distcoeff d dist ",
      "4, 5, 8, 12 or 14 numbers",
      COUNT_BIT (4) | COUNT_BIT (5) | COUNT_BIT (8) | COUNT_BIT (12) | COUNT_BIT (14) },
  { " rectificationmatrix ", "9 numbers", COUNT_BIT (9) },
  { " r ", "9 numbers", COUNT_BIT (9) },
  { " projectionmatrix p ", "12 or 9 numbers", COUNT_BIT (9) | COUNT_BIT (12) },
  { " imagewidth width ", "one number", COUNT_BIT (1) },
  { " imageheight height ", "one number", COUNT_BIT (1) },
  { " resolution imagesize ", "a width and a height", COUNT_BIT (2) },
  { " fisheyemodel ", "one number", COUNT_BIT (1) },
  { " distortionmodel ", "one name", COUNT_BIT (1) },
};

typedef struct {
  guint line, key_index, count; /* the line is 0 if the file lacks the field */
  char name[32];
  double values[ACCEL_LENS_COEFFICIENTS];
} FieldValue;

typedef struct {
  const char *path;
  FieldValue parsed[N_FIELDS];
} Reader;

static gboolean
matches_name (const char *name, const char *names)
{
  g_autoptr (GString) normalized = g_string_new (" ");

  for (const char *cursor = name; *cursor; cursor++)
    if (g_ascii_isalnum (*cursor))
      g_string_append_c (normalized, g_ascii_tolower (*cursor));
  return strstr (names, g_string_append_c (normalized, ' ')->str) != NULL;
}

static gboolean
read_value (
    const Reader *self, Field field, const char *text, guint line, double *value, GError **error)
{
  if (field != FIELD_MODEL && gst_accel_text_number (text, value) && isfinite (*value))
    return TRUE;
  *value = matches_name (text, " plumbbob rationalpolynomial radtan pinhole ")
      ? GST_ACCEL_LENS_MODEL_PINHOLE
      : matches_name (text, " equidistant fisheye ") ? GST_ACCEL_LENS_MODEL_FISHEYE
                                                     : GST_ACCEL_LENS_MODEL_AUTO;
  if (field == FIELD_MODEL && *value != GST_ACCEL_LENS_MODEL_AUTO)
    return TRUE;

  g_autofree char *excerpt = gst_accel_text_excerpt (text);
  return GST_ACCEL_TEXT_FAIL (error, self->path, line, "\"%s\" in %s is not %s", excerpt,
      self->parsed[field].name,
      field == FIELD_MODEL ? "plumb_bob, rational_polynomial, equidistant or fisheye"
                           : "a finite number");
}

/* A matrix has its values under "data". The "roi" of a ROS message has its own width and height. */
static gboolean
collect_value (gpointer user_data, const GstAccelDocumentKey *keys, guint depth, const char *text,
    guint line, GError **error)
{
  Reader *self = user_data;
  Field field = 0;

  depth -= depth > 0 && matches_name (keys[depth - 1].name, " data ");
  if (depth == 0 || (depth > 1 && matches_name (keys[depth - 2].name, " roi ")))
    return TRUE;

  const GstAccelDocumentKey *key = &keys[depth - 1];
  while (field < N_FIELDS && !matches_name (key->name, fields[field].names))
    field++;
  if (field == N_FIELDS)
    return TRUE;

  FieldValue *parsed = &self->parsed[field];
  double value = 0;
  if (parsed->line && parsed->key_index != key->index)
    return GST_ACCEL_TEXT_FAIL (error, self->path, key->line,
        "%s is also on line %u: a file must hold one camera", parsed->name, parsed->line);
  parsed->line = key->line;
  parsed->key_index = key->index;
  g_strlcpy (parsed->name, key->name, sizeof parsed->name);
  g_strcanon (parsed->name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_- ", '?');
  if (!read_value (self, field, text, line, &value, error))
    return FALSE;
  if (parsed->count < ACCEL_LENS_COEFFICIENTS)
    parsed->values[parsed->count] = value;
  parsed->count++;
  return TRUE;
}

static gboolean
check_fields (Reader *self, GError **error)
{
  static const char *const required[] = { "camera_matrix", "distortion_coefficients" };

  if (!self->parsed[FIELD_PROJECTION].line)
    self->parsed[FIELD_R] = (FieldValue){ 0 };
  for (Field field = 0; field < N_FIELDS; field++) {
    const FieldValue *parsed = &self->parsed[field];

    if (!parsed->line && field < G_N_ELEMENTS (required))
      return gst_accel_file_fail (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, self->path,
          "there is no %s: this is not a camera calibration from OpenCV or ROS", required[field]);
    if (parsed->line &&
        (parsed->count > ACCEL_LENS_COEFFICIENTS ||
            !(fields[field].count_mask & COUNT_BIT (parsed->count))))
      return GST_ACCEL_TEXT_FAIL (error, self->path, parsed->line, "%s has %u values; expected %s",
          parsed->name, parsed->count, fields[field].expected);
    for (guint i = 0; i < parsed->count && field >= FIELD_WIDTH && field <= FIELD_SIZE; i++)
      if (parsed->values[i] < 1 || parsed->values[i] > ACCEL_SAMPLER_MAX_SIDE ||
          parsed->values[i] != floor (parsed->values[i]))
        return GST_ACCEL_TEXT_FAIL (error, self->path, parsed->line,
            "%s must be an integer from 1 to 2^24, not %g", parsed->name, parsed->values[i]);
  }

  const FieldValue *camera = &self->parsed[FIELD_CAMERA];
  const double *k = camera->values;
  return (k[0] > 0 && k[4] > 0 && k[3] == 0 && k[6] == 0 && k[7] == 0 && k[8] == 1) ||
      GST_ACCEL_TEXT_FAIL (error, self->path, camera->line,
          "%s must be [fx, skew, cx, 0, fy, cy, 0, 0, 1], with fx and fy above 0", camera->name);
}

GstAccelCalibration *
gst_accel_calibration_load (const char *path, GError **error)
{
  Reader reader = { .path = path };
  const FieldValue *parsed = reader.parsed, *projection = &parsed[FIELD_PROJECTION];

  if (!gst_accel_document_parse (path, collect_value, &reader, error) ||
      !check_fields (&reader, error))
    return NULL;

  GstAccelCalibration *self = g_malloc0 (sizeof *self + strlen (path) + 1);
  AccelLens *lens = &self->lens;
  memcpy (self->path, path, strlen (path) + 1);
  memcpy (lens->camera, parsed[FIELD_CAMERA].values, sizeof lens->camera);
  memcpy (lens->coefficients, parsed[FIELD_COEFFICIENTS].values, sizeof lens->coefficients);
  memcpy (lens->rectification, parsed[parsed[FIELD_R].line ? FIELD_R : FIELD_RECTIFICATION].values,
      sizeof lens->rectification);
  for (guint i = 0; i < 9; i++)
    lens->projection[i] = projection->values[i / 3 * (projection->count / 3) + i % 3];
  lens->width = (guint) (parsed[FIELD_WIDTH].line ? parsed[FIELD_WIDTH].values[0]
                                                  : parsed[FIELD_SIZE].values[0]);
  lens->height = (guint) (parsed[FIELD_HEIGHT].line ? parsed[FIELD_HEIGHT].values[0]
                                                    : parsed[FIELD_SIZE].values[1]);
  self->n_coefficients = parsed[FIELD_COEFFICIENTS].count;
  self->coefficients_line = parsed[FIELD_COEFFICIENTS].line;
  self->model = (GstAccelLensModel) parsed[FIELD_MODEL].values[0];
  if (!self->model && parsed[FIELD_FISHEYE].line)
    self->model = parsed[FIELD_FISHEYE].values[0] != 0 ? GST_ACCEL_LENS_MODEL_FISHEYE
                                                       : GST_ACCEL_LENS_MODEL_PINHOLE;
  return self;
}

gboolean
gst_accel_calibration_get_lens (
    const GstAccelCalibration *self, GstAccelLensModel model, AccelLens *lens, GError **error)
{
  model = model ? model : self->model;
  *lens = self->lens;
  lens->fisheye = model == GST_ACCEL_LENS_MODEL_FISHEYE;
  if (!model && self->n_coefficients == FISHEYE_COEFFICIENTS)
    return GST_ACCEL_TEXT_FAIL (error, self->path, self->coefficients_line,
        "4 distortion coefficients are ambiguous without a distortion_model: set model to "
        "fisheye or pinhole");
  for (guint i = FISHEYE_COEFFICIENTS; lens->fisheye && i < self->n_coefficients; i++)
    if (lens->coefficients[i] != 0)
      return GST_ACCEL_TEXT_FAIL (error, self->path, self->coefficients_line,
          "the fisheye model has 4 distortion coefficients, but the file has %u",
          self->n_coefficients);
  return TRUE;
}
