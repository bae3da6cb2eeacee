/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Transforms a batch of pixels at a time, in stages that stay in L1. */
#include "accel/cpu/simd.h"

#include "accel/ops/lut3d/params.h"

#define BATCH_SIZE 256
#define WORD 4

typedef struct {
  Lut3dVariant variant;
  Lut3dParams params;
  const float *table;
  guint8 *planes[2][3]; /* of the input, then the output */
} CpuLut3d;

typedef float Channels[3][BATCH_SIZE];

/* Components are loaded and stored as words of their step, so that every loop has unit stride. */
typedef struct {
  _Alignas(
      ACCEL_ALIGNMENT) guint8 words[3][BATCH_SIZE * WORD + ACCEL_ALIGNMENT]; /* of each plane */
  Channels values, color;
  float chroma[2][BATCH_SIZE], sums[2][BATCH_SIZE];
  gint32 outside[BATCH_SIZE], corners[3][BATCH_SIZE];
  float weights[4][BATCH_SIZE], pairs[2 * BATCH_SIZE];
} Workspace;

INLINE guint32
get_component_shift (const Lut3dVariant *variant, gsize word, gint32 c)
{
  return 8 *
      (G_BYTE_ORDER == G_LITTLE_ENDIAN ? (gsize) variant->offsets[c] % word
                                       : word - variant->offsets[c] % word - variant->value_bytes);
}

INLINE void
convert_words (Lut3dVariant variant, gsize word, gint32 c, guint8 *restrict words,
    float *restrict values, gsize count, gboolean is_store)
{
  guint32 shift = get_component_shift (&variant, word, c),
          mask = G_MAXUINT32 >> (32 - 8 * variant.value_bytes);

  for (gsize i = 0; i < count; i++) {
    guint32 raw = load_value (word, words, i);

    if (is_store)
      store_value (word, words, i,
          (raw & ~(mask << shift)) | encode_component (&variant, values[i]) << shift);
    else
      values[i] = decode_component (&variant, raw >> shift & mask);
  }
}

INLINE void
convert_component (const Lut3dVariant *variant, gint32 c, Workspace *s, float *values, gsize count,
    gboolean is_store)
{
  guint8 *words = s->words[variant->planes[c]];

  count = ACCEL_ROUND_UP (count, LANES);
  if (variant->steps[c] == 1)
    convert_words (*variant, 1, c, words, values, count, is_store);
  else if (variant->steps[c] == 2)
    convert_words (*variant, 2, c, words, values, count, is_store);
  else
    convert_words (*variant, WORD, c, words, values, count, is_store);
}

static void
load_component (const Lut3dVariant *variant, gint32 c, Workspace *s, float *values, gsize count)
{
  convert_component (variant, c, s, values, count, FALSE);
}

static void
store_component (const Lut3dVariant *variant, gint32 c, Workspace *s, float *values, gsize count)
{
  convert_component (variant, c, s, values, count, TRUE);
}

INLINE void
apply_curves (const CpuLut3d *context, gint32 interpolation, gint32 border, Workspace *restrict s,
    gsize count)
{
  gint32 size = context->params.sizes[0];

  for (gsize c = 0; c < 3; c++) {
    const float *pairs = context->table + context->params.curves_offset + 2 * c * size;
    float low = context->params.lows[0][c], scale = context->params.scales[0][c];

    for (gsize i = 0; i < count; i++) {
      GridPosition position =
          get_grid_position (interpolation, border, (s->color[c][i] - low) * scale, size);

      s->corners[0][i] = position.entry;
      s->weights[0][i] = position.fraction;
      s->outside[i] |= position.outside;
    }
#pragma GCC unroll 8
    for (gsize i = 0; i < count; i++)
      memcpy (s->pairs + 2 * i, pairs + 2 * prevent_gather (s->corners[0][i]), 2 * sizeof (float));
    for (gsize i = 0; i < count; i++)
      s->color[c][i] = s->pairs[2 * i] + s->pairs[2 * i + 1] * s->weights[0][i];
  }
}

/* 4-byte RGB pixels are transformed directly from @in to @out. If these are NULL, the values are in
 * the workspace. */
typedef struct {
  const guint32 *in;
  guint32 *out;
} Words;

INLINE void
load_color (const Lut3dVariant *variant, const Lut3dParams *params, const guint32 *words,
    const Workspace *s, gsize i, float rgb[3])
{
  UNROLL
  for (gint32 c = 0; c < 3; c++)
    rgb[c] = words
        ? (float) (gint32) (words[i] >> get_component_shift (variant, WORD, c) & 0xff) *
            (1.0F / 0xff)
        : apply_matrix_row (params->to_rgb[c], s->values[0][i], s->values[1][i], s->values[2][i]);
}

INLINE void
find_corners (const CpuLut3d *context, gint32 interpolation, gint32 border, gboolean has_color,
    const guint32 *restrict words, Workspace *restrict s, gsize count)
{
  const Lut3dVariant variant = context->variant;
  const Lut3dParams params = context->params;
  gint32 size = params.sizes[1], grid_size = size + 1;

  for (gsize i = 0; i < count; i++) {
    float rgb[3] = { s->color[0][i], s->color[1][i], s->color[2][i] };
    GridPosition positions[3];

    if (!has_color)
      load_color (&variant, &params, words, s, i, rgb);
    UNROLL
    for (gsize c = 0; c < 3; c++)
      positions[c] = get_grid_position (
          interpolation, border, (rgb[c] - params.lows[1][c]) * params.scales[1][c], size);

    Tetrahedron corners = get_tetrahedron (
        positions[0].fraction, positions[1].fraction, positions[2].fraction, grid_size);
    gint32 first =
        positions[0].entry + grid_size * (positions[1].entry + grid_size * positions[2].entry);
    s->corners[0][i] = 4 * first;
    s->corners[1][i] = 4 * (first + corners.second);
    s->corners[2][i] = 4 * (first + corners.third);
    if (border < ACCEL_BORDER_CLAMP)
      s->outside[i] |= positions[0].outside | positions[1].outside | positions[2].outside;
    UNROLL
    for (gsize k = 0; k < 4; k++)
      s->weights[k][i] = corners.weights[k];
  }
}

#define QUAD_LANE_0(i) ((i) / 4 * 4)
#define QUAD_LANE_1(i) (QUAD_LANE_0 (i) + 1)
#define QUAD_LANE_2(i) (QUAD_LANE_0 (i) + 2)
#define QUAD_LANE_3(i) (QUAD_LANE_0 (i) + 3)

/* An entry is one 128-bit quad. Vector k holds the k-th of every four pixels, so that both its
 * weights and the transpose from pixels to channels are shuffles within quads. */
static void
blend_corners (const CpuLut3d *context, Words words, Workspace *restrict s, gsize count)
{
  gsize grid_size = context->params.sizes[1] + 1;
  const float *table = context->table,
              *opposite = table + 4 * (1 + grid_size + grid_size * grid_size);

  for (gsize i = 0; i < count; i += LANES) {
    Vec pixels[4] = { 0 };

    /* Pixels are used once, and must not evict the table from the cache. */
    if (words.in) {
      __builtin_prefetch (words.in + i + BATCH_SIZE, 0, 0);
      __builtin_prefetch (words.out + i + BATCH_SIZE, 1, 0);
    }

    UNROLL
    for (gsize corner = 0; corner < 4; corner++) {
      Vec w = vec_load (s->weights[corner] + i);
      const Vec weights[] = { SHUFFLE (w, w, QUAD_LANE_0), SHUFFLE (w, w, QUAD_LANE_1),
        SHUFFLE (w, w, QUAD_LANE_2), SHUFFLE (w, w, QUAD_LANE_3) };

      UNROLL
      for (gsize k = 0; k < 4; k++)
        pixels[k] += weights[k] *
            vec_gather_quads (
                corner == 3 ? opposite : table, (guint32 *) s->corners[corner % 3] + i + k, 4);
    }

    Vec low01 = SHUFFLE (pixels[0], pixels[1], QUAD_ZIP_LOW),
        low23 = SHUFFLE (pixels[2], pixels[3], QUAD_ZIP_LOW);
    Vec high01 = SHUFFLE (pixels[0], pixels[1], QUAD_ZIP_HIGH),
        high23 = SHUFFLE (pixels[2], pixels[3], QUAD_ZIP_HIGH);
    vec_store (s->color[0] + i, SHUFFLE (low01, low23, QUAD_PAIRS_LOW));
    vec_store (s->color[1] + i, SHUFFLE (low01, low23, QUAD_PAIRS_HIGH));
    vec_store (s->color[2] + i, SHUFFLE (high01, high23, QUAD_PAIRS_LOW));
  }
}

INLINE void
store_values (const CpuLut3d *context, gint32 border, Workspace *restrict s, gsize count)
{
  const Lut3dVariant variant = context->variant;
  const Lut3dParams params = context->params;
  float top = variant.max_value ? 1 : INFINITY, bottom = variant.max_value ? 0 : -INFINITY;

  for (gsize i = 0; i < count; i++) {
    gboolean outside = border < ACCEL_BORDER_CLAMP && s->outside[i];
    float rgb[3];

    UNROLL
    for (gsize c = 0; c < 3; c++) {
      rgb[c] = s->color[c][i];
      rgb[c] = outside ? params.fill[c] : rgb[c];
      rgb[c] = MIN (rgb[c], top);
      rgb[c] = MAX (rgb[c], bottom);
    }
    UNROLL
    for (gsize c = 0; c < 3; c++) {
      float value = apply_matrix_row (params.from_rgb[c], rgb[0], rgb[1], rgb[2]),
            old = s->values[c][i];

      s->values[c][i] = outside && border == ACCEL_BORDER_KEEP ? old : value;
    }
  }
}

INLINE void
store_words (const Lut3dVariant *variant, Words words, const Workspace *s, gsize count)
{
  guint32 shifts[3], keep_mask = G_MAXUINT32;

  for (gint32 c = 0; c < 3; c++) {
    shifts[c] = get_component_shift (variant, WORD, c);
    keep_mask ^= 0xffU << shifts[c];
  }
  for (gsize i = 0; i < count; i += LANES) {
    VecUint word = (VecUint) * (const UnalignedVecInt *) (words.in + i) & keep_mask;

    UNROLL
    for (gsize c = 0; c < 3; c++)
      word |= (VecUint) __builtin_convertvector(
                  vec_min (vec_max (vec_load (s->color[c] + i) * 0xff + 0.5F, (Vec){ 0 }),
                      vec_splat (0xff)),
                  VecInt)
          << shifts[c];
    *(UnalignedVecInt *) (words.out + i) = (VecInt) word;
  }
}

/* @count is a multiple of LANES. */
INLINE void
transform_pixels (const CpuLut3d *context, gint32 interpolation, gint32 border, Words words,
    Workspace *restrict s, gsize count)
{
  const Lut3dVariant variant = context->variant;
  const Lut3dParams params = context->params;
  gboolean has_color = variant.has_curves || !variant.has_cube;

  if (border < ACCEL_BORDER_CLAMP)
    memset (s->outside, 0, sizeof s->outside);
  for (gsize i = 0; has_color && i < count; i++) {
    float rgb[3];

    load_color (&variant, &params, words.in, s, i, rgb);
    UNROLL
    for (gsize c = 0; c < 3; c++)
      s->color[c][i] = rgb[c];
  }
  if (variant.has_curves)
    apply_curves (context, interpolation, border, s, count);
  if (!has_color)
    find_corners (context, interpolation, border, FALSE, words.in, s, count);
  else if (variant.has_cube)
    find_corners (context, interpolation, border, TRUE, NULL, s, count);
  if (variant.has_cube)
    blend_corners (context, words, s, count);
  if (words.in)
    store_words (&variant, words, s, count);
  else
    store_values (context, border, s, count);
}

INLINE gboolean
has_default_modes (const Lut3dVariant *variant)
{
  return variant->interpolation == ACCEL_FRACTION_LINEAR && variant->border == ACCEL_BORDER_CLAMP;
}

static void
transform_values (const CpuLut3d *context, Workspace *s, gsize count)
{
  count = ACCEL_ROUND_UP (count, LANES);
  if (has_default_modes (&context->variant))
    transform_pixels (context, ACCEL_FRACTION_LINEAR, ACCEL_BORDER_CLAMP, (Words){ 0 }, s, count);
  else
    transform_pixels (
        context, context->variant.interpolation, context->variant.border, (Words){ 0 }, s, count);
}

__attribute__ ((noinline, nonnull)) static void
transform_words (const CpuLut3d *context, const guint32 *restrict in, guint32 *restrict out,
    Workspace *restrict s, gsize count)
{
  transform_pixels (context, ACCEL_FRACTION_LINEAR, ACCEL_BORDER_CLAMP, (Words){ in, out }, s,
      count / LANES * LANES);
}

INLINE guint8 *
find_row (const CpuLut3d *context, gint32 c, gsize matrix, gsize x, gsize y, gboolean output)
{
  const Lut3dVariant *variant = &context->variant;
  gint32 plane = variant->planes[c], x_shift = c > 0 && variant->subsampled[0],
         y_shift = c > 0 && variant->subsampled[1];

  return context->planes[output][plane] + matrix * context->params.steps[output][plane] +
      (y >> y_shift) * context->params.strides[output][plane] + (x >> x_shift) * variant->steps[c];
}

/* Copies the words of @count pixels between the workspace and the plane of component @c. */
static void
copy_plane (const CpuLut3d *context, gint32 c, Workspace *s, gsize matrix, gsize x, gsize y,
    gsize count, gboolean is_store)
{
  const Lut3dVariant *variant = &context->variant;
  gint32 x_shift = c > 0 && variant->subsampled[0];
  gsize step = variant->steps[c], words = (count + x_shift) >> x_shift;
  guint8 *staged = s->words[variant->planes[c]],
         *row = find_row (context, c, matrix, x, y, is_store);

  /* Batches are too far apart in time for the hardware prefetcher to detect a stream. */
  for (gsize offset = BATCH_SIZE * step >> x_shift; offset < 2 * (BATCH_SIZE * step >> x_shift);
       offset += ACCEL_ALIGNMENT)
    __builtin_prefetch (row + offset);
  if (step == 3)
    copy_3byte_entries (row, staged, words, !is_store);
  else
    memcpy (is_store ? row : staged, is_store ? staged : row, words * step);
}

/* A plane is copied for its last component, which in packed 4:2:2 covers the most bytes. */
static void
copy_planes (const CpuLut3d *context, gboolean with_chroma, Workspace *s, gsize matrix, gsize x,
    gsize y, gsize count, gboolean is_store)
{
  const Lut3dVariant *variant = &context->variant;
  gint32 last = with_chroma ? variant->n_components - 1 : 0;

  for (gint32 c = 0; c <= last; c++)
    if (c == last || variant->planes[c] != variant->planes[c + 1])
      copy_plane (context, c, s, matrix, x, y, count, is_store);
}

/* Transforms @count pixels from column @x, in the one or two rows from @top that share their
 * chroma. */
static void
transform_batch (
    const CpuLut3d *context, Workspace *restrict s, gsize matrix, gsize x, gsize top, gsize count)
{
  const Lut3dVariant *variant = &context->variant;
  gsize rows = MIN ((gsize) 1 << variant->subsampled[1], context->params.height - top),
        cells = (count + 1) / 2;
  gboolean subsampled = variant->subsampled[0];

  if (variant->is_rgb && variant->value_bytes == 1 && variant->steps[0] == WORD &&
      context->params.aligned && count % LANES == 0 && has_default_modes (variant)) {
    transform_words (context, (guint32 *) find_row (context, 0, matrix, x, top, FALSE),
        (guint32 *) find_row (context, 0, matrix, x, top, TRUE), s, count);
    return;
  }
  for (gsize row = 0; row < rows; row++) {
    copy_planes (context, row == 0, s, matrix, x, top + row, count, FALSE);
    for (gint32 c = 0; c < (subsampled ? 1 : 3); c++)
      load_component (variant, MIN (c, variant->n_components - 1), s, s->values[c], count);
    for (gint32 c = 0; subsampled && c < 2; c++) {
      if (row == 0)
        load_component (variant, c + 1, s, s->chroma[c], cells);
      for (gsize i = 0; i < cells; i++)
        s->values[c + 1][2 * i] = s->values[c + 1][2 * i + 1] = s->chroma[c][i];
    }
    if (subsampled && count % 2)
      s->values[0][count] = s->values[0][count - 1];

    transform_values (context, s, count);
    for (gint32 c = 0; c < (subsampled ? 1 : variant->n_components); c++)
      store_component (variant, c, s, s->values[c], count);
    for (gint32 c = 0; subsampled && c < 2; c++) {
      float weight = 0.5F / (float) rows;

      for (gsize i = 0; i < cells; i++)
        s->sums[c][i] = (row ? s->sums[c][i] : 0) +
            weight * (s->values[c + 1][2 * i] + s->values[c + 1][2 * i + 1]);
      if (row == rows - 1)
        store_component (variant, c + 1, s, s->sums[c], cells);
    }
    copy_planes (context, row == rows - 1, s, matrix, x, top + row, count, TRUE);
  }
}

/* A band is the one or two rows that share their chroma. */
static void
transform_bands (const AccelDispatchArgs *args, gsize matrix, gsize begin, gsize end)
{
  CpuLut3d context = { *(const Lut3dVariant *) args->specialization,
    *(const Lut3dParams *) args->params, args->inputs[0] };
  gsize width = context.params.width;
  Workspace workspace = { 0 };

  memcpy (context.planes[0], args->inputs + 1, sizeof context.planes[0]);
  memcpy (context.planes[1], args->outputs, sizeof context.planes[1]);
  for (gsize band = begin; band < end; band++)
    for (gsize x = 0; x < width; x += BATCH_SIZE)
      transform_batch (&context, &workspace, matrix, x, band << context.variant.subsampled[1],
          MIN (BATCH_SIZE, width - x));
}

const AccelCpuKernel ACCEL_ISA_SYMBOL (accel_lut3d_kernel) = { transform_bands };
