/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-dlutwarp
 * @title: dlutwarp
 *
 * Undistorts video and arrays from a camera calibration, applies a homography, or converts a polar
 * scan to a Cartesian image, on the CPU or an OpenCL device.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc num-buffers=10 ! dlutwarp matrix="1 0.2 0, 0 1 0, 0 0 1" ! fakesink
 * ]|
 */
#include <math.h>

#include "gst/base/gstaccelbasetransform.h"
#include "gst/formats/gstaccelcalibration.h"
#include "gst/formats/gstacceltext.h"
#include "plugins/accel/elements.h"
#include "plugins/accel/sample/ops.h"

typedef struct {
  GstAccelFileProperty calibration, matrix;
  GstAccelLensModel model;
  AccelViewpoint view;
  gboolean polar;
  AccelScan scan;
  guint size[2];
  SamplingProperties sampling;
} Properties;

#define GST_TYPE_DLUT_WARP (gst_dlut_warp_get_type ())
G_DECLARE_FINAL_TYPE (GstDlutWarp, gst_dlut_warp, GST, DLUT_WARP, GstAccelBaseTransform)

struct _GstDlutWarp {
  GstAccelBaseTransform parent;
  Properties properties;
};

G_DEFINE_TYPE (GstDlutWarp, gst_dlut_warp, GST_TYPE_ACCEL_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (dlutwarp, "dlutwarp", GST_RANK_NONE, GST_TYPE_DLUT_WARP);

/* clang-format off */
static GST_ACCEL_DEFINE_ENUM (model_get_type, "GstDlutWarpModel",
    { GST_ACCEL_LENS_MODEL_AUTO, "From the calibration file", "auto" },
    { GST_ACCEL_LENS_MODEL_PINHOLE, "OpenCV's standard model", "pinhole" },
    { GST_ACCEL_LENS_MODEL_FISHEYE, "OpenCV's fisheye model", "fisheye" },
    { GST_ACCEL_LENS_MODEL_PINHOLE, "ROS's name for pinhole", "plumb_bob" },
    { GST_ACCEL_LENS_MODEL_PINHOLE, "ROS's name for pinhole with 8 coefficients", "rational_polynomial" },
    { GST_ACCEL_LENS_MODEL_FISHEYE, "ROS's name for fisheye", "equidistant" });

static GST_ACCEL_DEFINE_ENUM (fit_get_type, "GstDlutWarpFit",
    { ACCEL_FIT_CAMERA, "The file's projection, or else its camera matrix", "camera" },
    { ACCEL_FIT_ALL, "Keep every pixel of the input", "all" },
    { ACCEL_FIT_VALID, "Crop until no border shows", "valid" });

static GST_ACCEL_DEFINE_ENUM (angle_axis_get_type, "GstDlutWarpAngleAxis",
    { FALSE, "A row for each angle, and a column for each range", "rows" },
    { TRUE, "A column for each angle, and a row for each range", "columns" });
/* clang-format on */

static const char *const size_fields[] = { "width", "height" };

static gpointer
load_calibration (const char *name, const char *path, GstSample *data, GError **error)
{
  return gst_accel_calibration_load (path, error);
}

/* Six numbers are an affine map. Brackets may group them, as NumPy prints them. */
static gpointer
parse_matrix (const char *name, const char *text, GstSample *data, GError **error)
{
  g_auto (GStrv) tokens = g_strsplit_set (text, " \t\r\n,;[]()<>{}", -1);
  double values[9] = { [8] = 1 };
  gboolean valid = TRUE;
  guint count = 0;

  for (char **token = tokens; *token && valid; token++)
    if (**token)
      valid =
          count < 9 && gst_accel_text_number (*token, &values[count]) && isfinite (values[count++]);
  if (valid && (count == 6 || count == 9))
    return g_memdup2 (values, sizeof values);
  accel_fail (error, ACCEL_ERROR_INVALID,
      "Invalid matrix=\"%s\": it must be 9 or 6 numbers, row by row, such as \"1 0 0, 0 1 0, 0 0 "
      "1\"",
      text);
  return NULL;
}

/* An output @size of 0 follows from the other, or from the input. */
static gboolean
init_warp (AccelWarp *warp, const GstAccelOpRequest *request, const gint size[2], GError **error)
{
  const Properties *properties = request->properties;
  const GstAccelCalibration *calibration =
      gst_accel_file_property_get_value (&properties->calibration);
  const double *matrix = gst_accel_file_property_get_value (&properties->matrix);
  const AccelViewpoint *view = &properties->view;
  gint width = request->inputs->width, height = request->inputs->height;
  gint n_set = !!calibration + !!matrix + properties->polar;
  AccelLens lens;

  *warp =
      (AccelWarp){ size[properties->sampling.transpose], size[!properties->sampling.transpose] };
  if (n_set != 1)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Set exactly one of calibration, matrix and polar; %d are set", n_set);
  if (calibration)
    return gst_accel_calibration_get_lens (calibration, properties->model, &lens, error) &&
        accel_warp_from_lens (warp, &lens, view, width, height, error);
  if (view->fit != ACCEL_FIT_CAMERA || view->fov != 0 || view->pan != 0 || view->tilt != 0 ||
      view->roll != 0)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "fit, fov=%g, pan=%g, tilt=%g and roll=%g need a calibration: leave them at their defaults",
        view->fov, view->pan, view->tilt, view->roll);
  return matrix ? accel_warp_from_homography (warp, matrix, width, height, error)
                : accel_warp_from_scan (warp, &properties->scan, width, height, error);
}

/* A dimension that no property sets is downstream's fixed value, or else the nearest to the warp's
 * default that downstream allows. */
static gboolean
negotiate_warp (AccelWarp *warp, const GstAccelOpRequest *request, GError **error)
{
  const Properties *properties = request->properties;
  g_autoptr (GstStructure) allowed = gst_caps_get_size (request->allowed) > 0
      ? gst_structure_copy (gst_caps_get_structure (request->allowed, 0))
      : gst_structure_new_empty ("any");
  gint size[] = { (gint) properties->size[0], (gint) properties->size[1] };

  for (guint axis = 0; axis < 2; axis++)
    if (size[axis] == 0)
      gst_structure_get_int (allowed, size_fields[axis], &size[axis]);

  gboolean ok = init_warp (warp, request, size, error);
  for (guint axis = 0; ok && axis < 2; axis++) {
    gint preferred =
        (gint) (axis == (guint) properties->sampling.transpose ? warp->width : warp->height);
    gint nearest = preferred;

    if (size[axis] == 0 && gst_structure_has_field (allowed, size_fields[axis]) &&
        gst_structure_fixate_field_nearest_int (allowed, size_fields[axis], preferred) &&
        gst_structure_get_int (allowed, size_fields[axis], &nearest) && nearest != preferred) {
      size[axis] = nearest;
      ok = init_warp (warp, request, size, error);
    }
  }
  return ok;
}

static AccelOp *
gst_dlut_warp_create_op (
    const GstAccelOpRequest *request, GstAccelOutputInfo *output, GError **error)
{
  const Properties *properties = request->properties;
  SamplingProperties sampling = properties->sampling;
  AccelWarp warp;

  /* A full circle wraps along its angle axis only. */
  if (properties->polar && fabs (properties->scan.span) == 360) {
    if (properties->scan.swapped) {
      sampling.border_y = sampling_get_border (&sampling, 1, ACCEL_BORDER_CONSTANT);
      sampling.border = ACCEL_BORDER_WRAP;
    } else if (sampling.border_y == BORDER_AUTO) {
      sampling.border_y = ACCEL_BORDER_WRAP;
    }
  }
  return negotiate_warp (&warp, request, error)
      ? remap_op_new_from_warp (request, &sampling, &warp, output, error)
      : NULL;
}

static GstCaps *
gst_dlut_warp_transform_caps (gconstpointer snapshot, GstPadDirection direction, GstCaps *caps)
{
  const Properties *properties = snapshot;

  return sampling_transform_caps (direction, caps,
      CAPS_CHANGES_SIZE | (properties->sampling.transpose ? CAPS_CHANGES_ASPECT : 0));
}

static void
gst_dlut_warp_init (GstDlutWarp *self)
{
}

static void
gst_dlut_warp_class_init (GstDlutWarpClass *klass)
{
  static const GstAccelElementDesc desc = { "dlutwarp", "Warp", "Filter/Effect/Video",
    "Corrects lens distortion, applies homographies and converts polar scans",
    GST_ACCEL_PROPERTIES (GstDlutWarp), .create_op = gst_dlut_warp_create_op };
  static const GstAccelFileLoader calibration_loader = { load_calibration, g_free },
                                  matrix_loader = { parse_matrix, g_free };
  const char *caps = GST_ACCEL_VIDEO_CAPS "; " GST_ACCEL_ARRAY_CAPS;
  GParamFlags flags = GST_ACCEL_PARAM_PLAYING, controllable = GST_ACCEL_PARAM_CONTROLLABLE;

#define OFFSET(member) G_STRUCT_OFFSET (GstDlutWarp, properties.member)
  GstAccelPropertySpec specs[] = {
    { g_param_spec_string (
          "calibration", "Calibration", "A YAML or XML file from OpenCV or ROS", NULL, flags),
        OFFSET (calibration), .loader = &calibration_loader },
    { g_param_spec_enum ("model", "Model", "The lens model, if the file does not specify it",
          model_get_type (), GST_ACCEL_LENS_MODEL_AUTO, flags),
        OFFSET (model) },
    { g_param_spec_enum ("fit", "Fit", "How much of the undistorted image to show", fit_get_type (),
          ACCEL_FIT_CAMERA, flags),
        OFFSET (view.fit) },
    { g_param_spec_double (
          "fov", "Field of view", "Horizontal, in degrees (0 = from fit)", 0, 179, 0, controllable),
        OFFSET (view.fov) },
    { g_param_spec_double ("pan", "Pan", "Degrees to the right", -360, 360, 0, controllable),
        OFFSET (view.pan) },
    { g_param_spec_double ("tilt", "Tilt", "Degrees upward", -360, 360, 0, controllable),
        OFFSET (view.tilt) },
    { g_param_spec_double ("roll", "Roll", "Degrees clockwise", -360, 360, 0, controllable),
        OFFSET (view.roll) },
    { g_param_spec_string ("matrix", "Matrix",
          "A homography from input to output: 9 numbers row by row, or 6", NULL, flags),
        OFFSET (matrix), .loader = &matrix_loader },
    { g_param_spec_boolean (
          "polar", "Polar", "The input is a scan by angle and range", FALSE, flags),
        OFFSET (polar) },
    { g_param_spec_enum (
          "angle-axis", "Angle axis", "The layout of a scan", angle_axis_get_type (), FALSE, flags),
        OFFSET (scan.swapped) },
    { g_param_spec_double ("angle-start", "Start angle",
          "Degrees clockwise from the top to a scan's first line", -360, 360, 0, controllable),
        OFFSET (scan.start) },
    { g_param_spec_double ("angle-span", "Angle span",
          "Degrees clockwise from a scan's first line to its last (360 = a full circle)", -360, 360,
          360, controllable),
        OFFSET (scan.span) },
    { g_param_spec_double ("inner-radius", "Inner radius",
          "The range of a scan's first bin, in bins", 0, ACCEL_SAMPLER_MAX_SIDE, 0, controllable),
        OFFSET (scan.inner) },
    { g_param_spec_uint ("width", "Width",
          "Output width (0 = from downstream, the height or the input)", 0, ACCEL_SAMPLER_MAX_SIDE,
          0, flags),
        OFFSET (size[0]) },
    { g_param_spec_uint ("height", "Height",
          "Output height (0 = from downstream, the width or the input)", 0, ACCEL_SAMPLER_MAX_SIDE,
          0, flags),
        OFFSET (size[1]) },
  };
  gst_accel_class_add_properties (G_OBJECT_CLASS (klass), specs, G_N_ELEMENTS (specs), NULL);
  sampling_add_properties (G_OBJECT_CLASS (klass), OFFSET (sampling));
  gst_accel_class_set_desc (GST_ELEMENT_CLASS (klass), &desc);
  gst_accel_class_add_pads (GST_ELEMENT_CLASS (klass), caps, caps);
  klass->parent_class.transform_caps = gst_dlut_warp_transform_caps;
}
