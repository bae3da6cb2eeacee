/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-dlutsample
 * @title: dlutsample
 *
 * Looks values up in a table, on the CPU or an OpenCL device. With `table` or `colormap` the stream
 * is the index: color grading, false color, waveshaping and predistortion. With `map` or `tiles`
 * it is the table: remapping and patch extraction.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc num-buffers=10 ! dlutsample colormap=turbo ! fakesink
 * ]|
 */
#include <math.h>

#include "gst/base/gstaccelbasetransform.h"
#include "plugins/accel/elements.h"
#include "plugins/accel/sample/ops.h"

/* The contents of a file property. `tiles=roi` has neither member. */
typedef struct {
  GstAccelArray *array;
  GstAccelCube *cube;
} Table;

typedef struct {
  GstAccelFileProperty table, map, map_y, tiles;
  gint colormap;
  LutProperties lut;
  guint tile_size[2];
} Properties;

#define GST_TYPE_DLUT_SAMPLE (gst_dlut_sample_get_type ())
G_DECLARE_FINAL_TYPE (GstDlutSample, gst_dlut_sample, GST, DLUT_SAMPLE, GstAccelBaseTransform)

struct _GstDlutSample {
  GstAccelBaseTransform parent;
  Properties properties;
};

G_DEFINE_TYPE (GstDlutSample, gst_dlut_sample, GST_TYPE_ACCEL_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (dlutsample, "dlutsample", GST_RANK_NONE, GST_TYPE_DLUT_SAMPLE);

/* clang-format off */
static GST_ACCEL_DEFINE_ENUM (table_units_get_type, "GstDlutTableUnits",
    { TABLE_UNITS_AUTO, "Code values if the entries are integers or far above 1", "auto" },
    { TABLE_UNITS_CODES, "The integer format's code values, such as 0 to 255", "codes" },
    { TABLE_UNITS_UNIT, "Normalized to a full scale of 1", "unit" });
/* clang-format on */

static void
free_table (gpointer table)
{
  g_clear_pointer (&((Table *) table)->array, gst_accel_array_unref);
  g_clear_pointer (&((Table *) table)->cube, gst_accel_cube_unref);
  g_free (table);
}

static gpointer
load_array (const char *name, const char *path, GstSample *data, GError **error)
{
  Table table = { .array = path ? gst_accel_array_load (path, error)
                                : gst_accel_array_from_sample (name, data, error) };

  return table.array ? g_memdup2 (&table, sizeof table) : NULL;
}

static gpointer
load_tiles (const char *name, const char *path, GstSample *data, GError **error)
{
  return path && g_ascii_strcasecmp (path, "roi") == 0 ? g_new0 (Table, 1)
                                                       : load_array (name, path, data, error);
}

static gpointer
load_table (const char *name, const char *path, GstSample *data, GError **error)
{
  gboolean is_cube_file = path && gst_accel_path_has_extension (path, "cube");
  Table *table = is_cube_file ? g_new0 (Table, 1) : load_array (name, path, data, error);

  if (!table || (!is_cube_file && !gst_accel_cube_matches_array_shape (table->array)))
    return table;
  table->cube = is_cube_file ? gst_accel_cube_load (path, error)
                             : gst_accel_cube_from_array (table->array, error);
  if (!table->cube)
    g_clear_pointer (&table, free_table);
  return table;
}

/* Whether the properties select a color map for a stream of @media_type. */
static gboolean
has_colormap (const Properties *properties, GstAccelMediaType media_type)
{
  const Table *table = gst_accel_file_property_get_value (&properties->table);

  return properties->colormap != GST_ACCEL_COLORMAP_NONE ||
      (table && !table->cube && curve_has_colors (table->array, media_type));
}

static AccelOp *
gst_dlut_sample_create_op (
    const GstAccelOpRequest *request, GstAccelOutputInfo *output, GError **error)
{
  const Properties *properties = request->properties;
  const SamplingProperties *sampling = &properties->lut.sampling;
  const Table *table = gst_accel_file_property_get_value (&properties->table);
  const Table *map = gst_accel_file_property_get_value (&properties->map);
  const Table *map_y = gst_accel_file_property_get_value (&properties->map_y);
  const Table *tiles = gst_accel_file_property_get_value (&properties->tiles);
  gint n_set = !!table + (properties->colormap != GST_ACCEL_COLORMAP_NONE) + !!map + !!tiles;

  if (n_set != 1 || (map_y && !map)) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "Set exactly one of table, colormap, map (with or without map-y) and tiles; %d are set%s",
        n_set, map_y && !map ? ", and map-y without map" : "");
    return NULL;
  }
  if (map)
    return remap_op_new_from_arrays (
        request, sampling, map->array, map_y ? map_y->array : NULL, output, error);
  if (tiles)
    return patch_extract_op_new (
        request, sampling, tiles->array, properties->tile_size, output, error);
  if (sampling->transpose || sampling->fraction_bits || sampling->offsets[0] ||
      sampling->offsets[1]) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "transpose=%d, fraction-bits=%u, offset-x=%d and offset-y=%d apply only to map and tiles: "
        "use gputranspose, or input-min and input-max",
        sampling->transpose, sampling->fraction_bits, sampling->offsets[0], sampling->offsets[1]);
    return NULL;
  }
  if (!table || has_colormap (properties, request->inputs->media_type))
    return colormap_op_new (request, &properties->lut, table ? table->array : NULL,
        properties->colormap, output, error);
  return table->cube ? lut3d_op_new (request, &properties->lut, table->cube, output, error)
                     : lut1d_op_new (request, &properties->lut, table->array, output, error);
}

static GstCaps *
gst_dlut_sample_transform_caps (gconstpointer snapshot, GstPadDirection direction, GstCaps *caps)
{
  const Properties *properties = snapshot;
  CapsChanges geometry =
      CAPS_CHANGES_SIZE | (properties->lut.sampling.transpose ? CAPS_CHANGES_ASPECT : 0);

  if (properties->map.loaded)
    return sampling_transform_caps (direction, caps, geometry);
  if (properties->tiles.loaded)
    return sampling_transform_caps (
        direction, caps, geometry | CAPS_CHANGES_RATE | CAPS_VIDEO_TO_ARRAY);
  if (has_colormap (properties, GST_ACCEL_MEDIA_VIDEO))
    return sampling_transform_caps (direction, caps, CAPS_CHANGES_COLOR | CAPS_ARRAY_TO_VIDEO);
  return properties->table.loaded ? sampling_transform_caps (direction, caps, 0)
                                  : gst_caps_new_any ();
}

/* Setting a limit resets auto-range, so that the limit takes effect. */
static void
reset_auto_range (GObject *object, GParamSpec *pspec)
{
  LutProperties *lut = &GST_DLUT_SAMPLE (object)->properties.lut;

  GST_OBJECT_LOCK (object);
  lut->auto_range = lut->auto_range_is_set = FALSE;
  GST_OBJECT_UNLOCK (object);
  gst_accel_base_transform_reconfigure (GST_ACCEL_BASE_TRANSFORM (object));
}

static void
gst_dlut_sample_init (GstDlutSample *self)
{
}

static void
add_file_property (GObjectClass *klass, const char *name, const char *data_name, const char *blurb,
    gsize offset, const GstAccelFileLoader *loader)
{
  GstAccelPropertySpec specs[] = {
    { g_param_spec_string (name, name, blurb, NULL, GST_ACCEL_PARAM_PLAYING), offset,
        .loader = loader },
    { g_param_spec_boxed (data_name, data_name, "The same in memory, with application/x-array caps",
          GST_TYPE_SAMPLE, GST_ACCEL_PARAM_PLAYING),
        offset, .loader = loader },
  };

  gst_accel_class_add_properties (klass, specs, G_N_ELEMENTS (specs), NULL);
}

static void
gst_dlut_sample_class_init (GstDlutSampleClass *klass)
{
  static const GstAccelElementDesc desc = { "dlutsample", "Table sampler",
    "Filter/Effect/Video/Audio", "Applies LUTs and color maps, remaps frames and extracts patches",
    GST_ACCEL_PROPERTIES (GstDlutSample), .create_op = gst_dlut_sample_create_op };
  static const GstAccelFileLoader table_loader = { load_table, free_table },
                                  map_loader = { load_array, free_table },
                                  tiles_loader = { load_tiles, free_table };
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  const char *caps = GST_ACCEL_VIDEO_CAPS "; " GST_ACCEL_ARRAY_CAPS "; " GST_ACCEL_AUDIO_CAPS
                                          "; " GST_ACCEL_IQ_CAPS;
  GParamFlags flags = GST_ACCEL_PARAM_PLAYING;

#define OFFSET(member) G_STRUCT_OFFSET (GstDlutSample, properties.member)
  GstAccelPropertySpec specs[] = {
    { g_param_spec_enum ("colormap", "Color map", "A built-in table from luma or values to RGBA",
          gst_accel_colormap_get_type (), GST_ACCEL_COLORMAP_NONE, flags),
        OFFSET (colormap) },
    { g_param_spec_enum ("table-units", "Table units",
          "The scale of a curve's or a color map's entries, for integer streams",
          table_units_get_type (), TABLE_UNITS_AUTO, flags),
        OFFSET (lut.table_units) },
    { g_param_spec_uint (
          "tile-width", "Tile width", "The width of a patch", 0, ACCEL_SAMPLER_MAX_SIDE, 0, flags),
        OFFSET (tile_size[0]) },
    { g_param_spec_uint ("tile-height", "Tile height", "The height of a patch", 0,
          ACCEL_SAMPLER_MAX_SIDE, 0, flags),
        OFFSET (tile_size[1]) },
    { g_param_spec_boolean ("auto-range", "Automatic range",
          "Span each frame's 1st to 99th percentile. Unless set, it is on for arrays of dB", FALSE,
          flags),
        OFFSET (lut.auto_range), OFFSET (lut.auto_range_is_set) },
  };
  GstAccelPropertySpec limits[] = {
    { g_param_spec_double ("input-min", "Input minimum",
          "The input of the first entry (-inf = from the format or the table)", -INFINITY,
          G_MAXFLOAT, -INFINITY, GST_ACCEL_PARAM_CONTROLLABLE),
        OFFSET (lut.input_min) },
    { g_param_spec_double ("input-max", "Input maximum",
          "The input of the last entry (inf = from the format or the table)", -G_MAXFLOAT, INFINITY,
          INFINITY, GST_ACCEL_PARAM_CONTROLLABLE),
        OFFSET (lut.input_max) },
  };
  add_file_property (object_class, "table", "table-data",
      "A .cube, .npy or .csv file that the stream's values index", OFFSET (table), &table_loader);
  add_file_property (object_class, "map", "map-data",
      "A .npy, .pgm or .csv file of positions to sample the stream at", OFFSET (map), &map_loader);
  add_file_property (object_class, "map-y", "map-y-data",
      "A file of y positions, if map has only x", OFFSET (map_y), &map_loader);
  add_file_property (object_class, "tiles", "tiles-data",
      "A .npy or .csv file of the patches to extract, or roi for each frame's regions of interest",
      OFFSET (tiles), &tiles_loader);
  gst_accel_class_add_properties (object_class, specs, G_N_ELEMENTS (specs), NULL);
  gst_accel_class_add_properties (object_class, limits, G_N_ELEMENTS (limits), reset_auto_range);
  sampling_add_properties (object_class, OFFSET (lut.sampling));
  sampling_add_index_properties (object_class, OFFSET (lut.sampling));
  gst_accel_class_set_desc (GST_ELEMENT_CLASS (klass), &desc);
  gst_accel_class_add_pads (GST_ELEMENT_CLASS (klass), caps, caps);
  klass->parent_class.transform_caps = gst_dlut_sample_transform_caps;
}
