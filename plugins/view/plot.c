/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plugins/view/plot.h"

#include <math.h>
#include <pango/pangocairo.h>

/* The fraction of the height for data that the trace takes. */
#define TRACE_FRACTION 0.33
/* The trace's range exceeds the color range by this fraction at each end. */
#define TRACE_MARGIN 0.12

typedef struct {
  guint8 r, g, b;
} Color;

static const Color background = { 16, 17, 22 }, foreground = { 214, 216, 224 },
                   outline_color = { 110, 114, 128 };

static const Color trace_color = { 96, 204, 255 }, peak_color = { 255, 150, 60 };

typedef struct {
  GstVideoFrame *frame;
  PlotArea area, bar;
  double em; /* the height of text, in pixels */
  cairo_t *cr;
  PangoLayout *layout;
} Canvas;

typedef enum {
  SIDE_BOTTOM,
  SIDE_LEFT,
  SIDE_RIGHT
} Side;

static double
get_font_size (gint width, gint height)
{
  return round (CLAMP (MIN (width / 80.0, height / 45.0), 8, 64));
}

PlotArea
plot_get_area (gint width, gint height, gboolean with_trace)
{
  double em = get_font_size (width, height);
  gint left = (gint) (6 * em), right = (gint) (8 * em), top = (gint) (2.5 * em),
       bottom = (gint) (4 * em);

  if (with_trace)
    top += (gint) (TRACE_FRACTION * (height - top - bottom));
  return (PlotArea){ left, top, width - left - right, height - top - bottom };
}

static guint32
pack_pixel (const Canvas *canvas, Color color)
{
  union {
    guint8 bytes[4];
    guint32 word;
  } pixel = { .word = G_MAXUINT32 };

  pixel.bytes[GST_VIDEO_FRAME_COMP_POFFSET (canvas->frame, 0)] = color.r;
  pixel.bytes[GST_VIDEO_FRAME_COMP_POFFSET (canvas->frame, 1)] = color.g;
  pixel.bytes[GST_VIDEO_FRAME_COMP_POFFSET (canvas->frame, 2)] = color.b;
  return pixel.word;
}

/* Cairo treats each pixel as a native-endian ARGB word, whatever the frame's format. */
static void
set_color (const Canvas *canvas, Color color)
{
  guint32 pixel = pack_pixel (canvas, color);

  cairo_set_source_rgb (
      canvas->cr, (pixel >> 16 & 255) / 255.0, (pixel >> 8 & 255) / 255.0, (pixel & 255) / 255.0);
}

static guint32 *
get_pixel_address (const Canvas *canvas, gint x, gint y)
{
  guint8 *pixels = GST_VIDEO_FRAME_PLANE_DATA (canvas->frame, 0);

  return (guint32 *) (pixels + (gsize) y * GST_VIDEO_FRAME_PLANE_STRIDE (canvas->frame, 0)) + x;
}

static gboolean
apply_colormap (
    const Canvas *canvas, AccelCurve *curve, const float *levels, PlotArea area, GError **error)
{
  gsize row = area.width * sizeof (float), stride = GST_VIDEO_FRAME_PLANE_STRIDE (canvas->frame, 0);

  return accel_curve_run (curve,
      &(AccelMatrix){
          accel_host_span (levels, row * area.height), area.width, area.height, row, 0 },
      &(AccelMatrix){ accel_host_span (get_pixel_address (canvas, area.x, area.y),
                          stride * (area.height - 1) + row),
          .stride = stride },
      1, error);
}

static gboolean
draw_levels (const Canvas *canvas, const Plot *plot, AccelClient *client, GError **error)
{
  PlotArea bar = canvas->bar;
  g_autofree float *gradient = g_new (float, (gsize) bar.width *bar.height);
  guint8 colors[ACCEL_COLORMAP_SIZE][4];
  guint32 palette[ACCEL_COLORMAP_SIZE];
  double low = plot->level.to, high = plot->level.from != low ? plot->level.from : low + 1;

  accel_colormap_fill (plot->colormap, colors);
  for (guint i = 0; i < ACCEL_COLORMAP_SIZE; i++)
    palette[i] = pack_pixel (canvas, (Color){ colors[i][0], colors[i][1], colors[i][2] });
  for (gint y = 0; y < bar.height; y++)
    for (gint x = 0; x < bar.width; x++)
      gradient[y * bar.width + x] = (float) (high + (low - high) * y / (bar.height - 1));

  g_autoptr (AccelCurve) curve = accel_curve_new (client,
      &(AccelCurveDesc){ ACCEL_FORMAT_F32, .kind = ACCEL_CURVE_COLOURS, .entries = palette,
          .size = ACCEL_COLORMAP_SIZE, .low = low, .high = high, .fraction = ACCEL_FRACTION_ROUND,
          .border = ACCEL_BORDER_CLAMP },
      error);
  return curve && apply_colormap (canvas, curve, plot->image, canvas->area, error) &&
      apply_colormap (canvas, curve, gradient, bar, error);
}

/* @anchor_x and @anchor_y, in [0, 1], select the point of the text's box that is at @x, @y. */
static void
draw_text (const Canvas *canvas, const char *text, double x, double y, double anchor_x,
    double anchor_y, double angle)
{
  gint width = 0, height = 0;

  pango_layout_set_text (canvas->layout, text, -1);
  pango_layout_get_pixel_size (canvas->layout, &width, &height);
  cairo_save (canvas->cr);
  cairo_translate (canvas->cr, round (x), round (y));
  cairo_rotate (canvas->cr, angle);
  cairo_move_to (canvas->cr, round (-anchor_x * width), round (-anchor_y * height));
  pango_cairo_show_layout (canvas->cr, canvas->layout);
  cairo_restore (canvas->cr);
}

/* The smallest of 1, 2 and 5 times a power of ten that is at least @min_step. */
static double
round_up_step (double min_step)
{
  double power = pow (10, floor (log10 (min_step)));

  return power *
      (min_step <= power              ? 1
              : min_step <= 2 * power ? 2
              : min_step <= 5 * power ? 5
                                      : 10);
}

static void
draw_tick (const Canvas *canvas, PlotArea box, Side side, double fraction, const char *label)
{
  double em = canvas->em, length = round (em / 3);

  if (side == SIDE_BOTTOM) {
    double x = box.x + MIN (floor (fraction * box.width), box.width - 1),
           y = box.y + box.height + 1;

    cairo_rectangle (canvas->cr, x, y, 1, length);
    cairo_fill (canvas->cr);
    draw_text (canvas, label, x, y + em / 2, 0.5, 0, 0);
  } else {
    gboolean left = side == SIDE_LEFT;
    double x = left ? box.x - 1 : box.x + box.width + 1,
           y = box.y + MIN (floor (fraction * box.height), box.height - 1);

    cairo_rectangle (canvas->cr, x, y, left ? -length : length, 1);
    cairo_fill (canvas->cr);
    draw_text (canvas, label, x + (left ? -0.6 : 0.6) * em, y, left, 0.5, 0);
  }
}

static void
draw_axis (const Canvas *canvas, const PlotAxis *axis, PlotArea box, Side side)
{
  static const char *const prefixes[] = { "n", "µ", "m", "", "k", "M", "G", "T" };
  double em = canvas->em, span = fabs (axis->to - axis->from),
         max_magnitude = MAX (fabs (axis->from), fabs (axis->to));

  if (!(span > max_magnitude * 1e-12 && isfinite (span)))
    return;

  /* A narrow band keeps the smaller unit: 1089.5 MHz reads better than 1.0895 GHz. */
  double typical = MAX (span, max_magnitude / 10);
  gint thousands = axis->prefixed ? (gint) CLAMP (floor (log10 (typical) / 3), -3, 4) : 0;
  double scale = pow (1000, thousands), digits = log10 (max_magnitude / span) + 3;
  double min_spacing =
      side == SIDE_BOTTOM ? (3 + 0.7 * digits) * em / box.width : 3 * em / box.height;
  double step = round_up_step (span * min_spacing),
         first = ceil (MIN (axis->from, axis->to) / step);
  char format[8], label[G_ASCII_DTOSTR_BUF_SIZE];

  g_snprintf (
      format, sizeof format, "%%.%df", (gint) CLAMP (-floor (log10 (step / scale) + 1e-9), 0, 12));
  for (gint i = 0; (first + i) * step <= MAX (axis->from, axis->to); i++) {
    double value = (first + i) * step + 0.0;

    draw_tick (canvas, box, side, (value - axis->from) / (axis->to - axis->from),
        g_ascii_formatd (label, sizeof label, format, value / scale));
  }

  g_autofree char *title = *axis->unit
      ? g_strdup_printf ("%s (%s%s)", axis->name, prefixes[thousands + 3], axis->unit)
      : g_strdup (axis->name);
  if (side == SIDE_BOTTOM)
    draw_text (canvas, title, box.x + box.width / 2.0, box.y + box.height + 2.2 * em, 0.5, 0, 0);
  else
    draw_text (canvas, title,
        side == SIDE_LEFT ? 1.2 * em : GST_VIDEO_FRAME_WIDTH (canvas->frame) - 1.2 * em,
        box.y + box.height / 2.0, 0.5, 0.5, -G_PI_2);
}

static void
draw_outline (const Canvas *canvas, PlotArea box)
{
  cairo_rectangle (canvas->cr, box.x - 0.5, box.y - 0.5, box.width + 1, box.height + 1);
  cairo_stroke (canvas->cr);
}

/* Each column spans from its level to that of the previous column, so the curve is connected. */
static void
draw_curve (
    const Canvas *canvas, PlotArea box, const PlotAxis *axis, const float *levels, Color color)
{
  guint32 pixel = pack_pixel (canvas, color);

  for (gint x = 0, last = 0; x < box.width; x++) {
    double fraction = (axis->from - levels[x]) / (axis->from - axis->to);
    gint y = fraction < 1 ? (gint) (MAX (fraction, 0) * box.height) : box.height - 1;

    last = x == 0 ? y : last;
    for (gint row = MIN (y, last); row <= MAX (y, last); row++)
      *get_pixel_address (canvas, box.x + x, box.y + row) = pixel;
    last = y;
  }
}

static void
draw_trace (const Canvas *canvas, const Plot *plot, gint top)
{
  PlotArea box = { canvas->area.x, top, canvas->area.width,
    canvas->area.y - top - (gint) canvas->em };
  double margin = TRACE_MARGIN * (plot->level.from - plot->level.to);
  PlotAxis axis = plot->level;

  axis.from += margin;
  axis.to -= margin;
  set_color (canvas, outline_color);
  draw_outline (canvas, box);
  set_color (canvas, foreground);
  draw_axis (canvas, &axis, box, SIDE_LEFT);
  cairo_surface_flush (cairo_get_target (canvas->cr));
  draw_curve (canvas, box, &axis, plot->peaks, peak_color);
  draw_curve (canvas, box, &axis, plot->trace, trace_color);
}

static PangoLayout *
create_layout (const Canvas *canvas)
{
  PangoLayout *layout = pango_cairo_create_layout (canvas->cr);
  PangoFontDescription *font = pango_font_description_from_string ("Sans");
  cairo_font_options_t *options = cairo_font_options_create ();

  cairo_font_options_set_antialias (options, CAIRO_ANTIALIAS_GRAY);
  pango_cairo_context_set_font_options (pango_layout_get_context (layout), options);
  cairo_font_options_destroy (options);
  pango_font_description_set_absolute_size (font, canvas->em * PANGO_SCALE);
  pango_layout_set_font_description (layout, font);
  pango_font_description_free (font);
  return layout;
}

gboolean
plot_draw (const Plot *plot, AccelClient *client, GstVideoFrame *frame, GError **error)
{
  gint width = GST_VIDEO_FRAME_WIDTH (frame), height = GST_VIDEO_FRAME_HEIGHT (frame);
  cairo_surface_t *surface =
      cairo_image_surface_create_for_data (GST_VIDEO_FRAME_PLANE_DATA (frame, 0),
          CAIRO_FORMAT_ARGB32, width, height, GST_VIDEO_FRAME_PLANE_STRIDE (frame, 0));
  Canvas canvas = { frame, plot_get_area (width, height, plot->trace != NULL),
    .em = get_font_size (width, height), .cr = cairo_create (surface) };
  PlotArea area = canvas.area;
  gint top = plot_get_area (width, height, FALSE).y;

  canvas.bar = (PlotArea){ area.x + area.width + (gint) (1.2 * canvas.em), area.y,
    (gint) (1.2 * canvas.em), area.height };
  canvas.layout = create_layout (&canvas);
  set_color (&canvas, background);
  cairo_paint (canvas.cr);
  set_color (&canvas, outline_color);
  cairo_set_line_width (canvas.cr, 1);
  draw_outline (&canvas, area);
  draw_outline (&canvas, canvas.bar);
  set_color (&canvas, foreground);
  draw_text (&canvas, plot->title, area.x, top / 2.0, 0, 0.5, 0);
  draw_axis (&canvas, &plot->x, area, SIDE_BOTTOM);
  draw_axis (&canvas, &plot->y, area, SIDE_LEFT);
  draw_axis (&canvas, &plot->level, canvas.bar, SIDE_RIGHT);
  if (plot->trace)
    draw_trace (&canvas, plot, top);
  g_object_unref (canvas.layout);
  cairo_destroy (canvas.cr);
  cairo_surface_destroy (surface);
  return draw_levels (&canvas, plot, client, error);
}
