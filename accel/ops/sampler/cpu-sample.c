/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples a tile in stages that each stay in L1: find the entries, fetch them, blend, and store.
 *
 * Only the fetch is scalar. It copies a horizontal pair of entries with one load, which is faster
 * than gather instructions, and leaves every other stage a simple loop that vectorizes. */
#include "accel/ops/sampler/cpu.h"

#include "accel/cpu/simd-math.h"
#include "accel/ops/sampler/sampler.h"

#define TILE_BYTES (TILE_SIZE * ACCEL_SAMPLER_MAX_ENTRY)
/* Entries of three bytes are staged as four. */
#define SLOT(bytes) ((gsize) ((bytes) == 3 ? 4 : (bytes)))

/* Calls @function with the size of an entry as a constant. */
#define BY_SIZE(bytes, function, ...) \
  ((bytes) == 1          ? function (1, __VA_ARGS__) \
          : (bytes) == 2 ? function (2, __VA_ARGS__) \
          : (bytes) == 3 ? function (3, __VA_ARGS__) \
          : (bytes) == 4 ? function (4, __VA_ARGS__) \
                         : function (8, __VA_ARGS__))

/* Calls @function with the dimension count as a constant. */
#define BY_DIMENSIONS(dimensions, function, ...) \
  ((dimensions) == 1 ? function (1, __VA_ARGS__) : function (2, __VA_ARGS__))

typedef struct {
  CpuTile tile; /* its fractions become the weights */
  guint32 offsets[TILE_SIZE];
  gint32 right_offsets[TILE_SIZE], below_offsets[TILE_SIZE]; /* bytes to the neighbors */
  gint32 actions[TILE_SIZE];
  guint8 rows[2][2 * TILE_BYTES]; /* pairs of an entry and its right neighbor: top, bottom */
  guint8 result[TILE_BYTES];
  gboolean regular; /* all neighbors are adjacent */
  gint32 max_action;
} Workspace;

INLINE gint32
get_row_offset (const CpuSampler *context)
{
  return context->variant.has_cells ? 2 * context->variant.entry_bytes
                                    : (gint32) context->params.table_stride;
}

INLINE void
find_entries_nd (gint32 dimensions, const CpuSampler *context, Workspace *restrict s)
{
  const SamplerVariant variant = context->variant;
  gint32 width = context->params.axes[0].size, height = context->params.axes[1].size,
         count = s->tile.count;
  gint32 cell = get_cell_size (&variant), stride = (gint32) context->params.table_stride;
  gint32 irregular = 0, max_action = 0;
  gboolean has_neighbors = width > 1 && (dimensions == 1 || height > 1);
  CpuTile *tile = &s->tile;

  for (gint32 i = 0; i < count; i++) {
    Taps x = get_tile_taps (tile, 0, i, width, &variant);
    Taps y = { 0, 1, 0, ACTION_SAMPLE };

    if (dimensions == 2)
      y = get_tile_taps (tile, 1, i, height, &variant);

    gint32 action = MAX (x.action, y.action), used = -(action == ACTION_SAMPLE);
    s->offsets[i] = (x.first * cell + y.first * stride) & used;
    s->right_offsets[i] = (x.second - x.first) * cell & used;
    s->below_offsets[i] = (y.second - y.first) * stride & used;
    s->actions[i] = action;
    tile->fraction[0][i] = x.fraction;
    tile->fraction[1][i] = y.fraction;
    irregular |= ((x.second - x.first - 1) | (y.second - y.first - 1)) & used;
  }
  for (gint32 i = 0; i < count; i++)
    max_action = MAX (max_action, s->actions[i]);
  s->regular = variant.has_cells || (has_neighbors && !irregular);
  s->max_action = max_action;
}

static void
find_entries (const CpuSampler *context, Workspace *s)
{
  ACCEL_ISA_SYMBOL (accel_index_kernels).locate_tile (context, &s->tile);
  BY_DIMENSIONS (context->variant.dimensions, find_entries_nd, context, s);
}

INLINE gint32
load_residual (gint32 packed_bits, const guint8 *residuals, gint32 i, gint32 axis)
{
  guint32 pair = load_value (packed_bits > 8 ? 4 : 2, residuals, i), bits = MAX (packed_bits, 8);

  return (gint32) (axis ? pair >> bits : pair & ((1U << bits) - 1));
}

INLINE void
unpack_entries_sized (
    gint32 bits, const CpuSampler *context, gsize tile_index, Workspace *restrict s)
{
  const PackedTile packed = context->packed[tile_index];
  const guint8 *residuals = get_residuals (context, tile_index);
  guint32 cell = get_cell_size (&context->variant), stride = context->params.table_stride;
  guint32 base = packed.base[0] * cell + packed.base[1] * stride, mask = (1U << bits) - 1;
  gint32 start_x = packed.start[0], start_y = packed.start[1];

  for (gint32 row = 0; row < PACKED_HEIGHT; row++) {
    for (gint32 column = 0; column < PACKED_WIDTH; column++) {
      gint32 i = row * PACKED_WIDTH + column;
      gint32 x = start_x + column * packed.slope_x[0] + load_residual (bits, residuals, i, 0);
      gint32 y = start_y + column * packed.slope_x[1] + load_residual (bits, residuals, i, 1);

      s->offsets[i] = base + (x >> bits) * cell + (y >> bits) * stride;
      s->tile.fraction[0][i] = (gint32) ((x & mask) << (POSITION_BITS - bits));
      s->tile.fraction[1][i] = (gint32) ((y & mask) << (POSITION_BITS - bits));
    }
    start_x += packed.slope_y[0];
    start_y += packed.slope_y[1];
  }
  s->regular = TRUE;
  s->max_action = ACTION_SAMPLE;
}

static void
unpack_entries (const CpuSampler *context, gsize tile_index, Workspace *s)
{
  if (context->variant.packed_bits == 0)
    unpack_entries_sized (0, context, tile_index, s);
  else if (context->variant.packed_bits == 8)
    unpack_entries_sized (8, context, tile_index, s);
  else
    unpack_entries_sized (16, context, tile_index, s);
}

static void
load_listed_entries (const CpuSampler *context, gsize tile_index, Workspace *restrict s)
{
  const guint32 *entries = get_listed_entries (context, tile_index);
  const guint8 *residuals = get_residuals (context, tile_index);
  guint32 cell = get_cell_size (&context->variant), stride = context->params.table_stride;
  gint32 bits = context->variant.packed_bits, count = s->tile.count, max_action = ACTION_SAMPLE;

  for (gint32 i = 0; i < count; i++) {
    guint32 offset = (entries[i] & 0xffff) * cell + (entries[i] >> 16) * stride;

    s->actions[i] = entries[i] == LISTED_FILL ? ACTION_FILL : ACTION_SAMPLE;
    s->offsets[i] = entries[i] == LISTED_FILL ? 0 : offset;
    s->tile.fraction[0][i] = load_residual (bits, residuals, i, 0) << (POSITION_BITS - bits);
    s->tile.fraction[1][i] = load_residual (bits, residuals, i, 1) << (POSITION_BITS - bits);
    max_action |= s->actions[i];
  }
  s->regular = TRUE;
  s->max_action = max_action;
}

INLINE void
copy_pair (gint32 bytes, guint8 *to, const guint8 *from)
{
  if (bytes == 3)
    memcpy (to + 3, from + 2, 4);
  memcpy (to, from, bytes == 3 ? 4 : 2 * bytes);
}

INLINE void
fetch_sized (gint32 bytes, const CpuSampler *context, Workspace *restrict s,
    const guint8 *restrict table, gsize begin, gsize end)
{
  const guint8 *below = table + get_row_offset (context);
  const gsize slot = SLOT (bytes);

  if (context->variant.interpolation != ACCEL_FRACTION_LINEAR) {
#pragma GCC unroll 8
    for (gsize i = begin; i < end; i++)
      memcpy (s->result + i * slot, table + prevent_gather (s->offsets[i]), bytes);
  } else if (s->regular && context->variant.dimensions == 1) {
#pragma GCC unroll 8
    for (gsize i = begin; i < end; i++)
      copy_pair (bytes, s->rows[0] + 2 * i * slot, table + prevent_gather (s->offsets[i]));
  } else if (s->regular) {
#pragma GCC unroll 8
    for (gsize i = begin; i < end; i++) {
      gsize offset = prevent_gather (s->offsets[i]);

      copy_pair (bytes, s->rows[0] + 2 * i * slot, table + offset);
      copy_pair (bytes, s->rows[1] + 2 * i * slot, below + offset);
    }
  } else {
    for (gsize i = begin; i < end; i++) {
      const guint8 *first = table + prevent_gather (s->offsets[i]);

      for (gint32 row = 0; row < 2; row++, first += s->below_offsets[i]) {
        memcpy (s->rows[row] + 2 * i * slot, first, bytes);
        memcpy (s->rows[row] + (2 * i + 1) * slot, first + s->right_offsets[i], bytes);
      }
    }
  }
}

static void
fetch_tile (const CpuSampler *context, Workspace *s)
{
  const CpuTile *tile = &s->tile;
  const guint8 *table = context->table + tile->matrix * context->params.table_step;
  gsize length = context->params.advance ? tile->width : tile->count;

  for (gsize begin = 0, y = tile->y; begin < (gsize) tile->count; begin += length, y++)
    BY_SIZE (context->variant.entry_bytes, fetch_sized, context, s,
        table + y * context->params.advance, begin, begin + length);
}

/* The left (0) or right (1) entry of pair @i. Small pairs are one load, which saves a shuffle. */
INLINE guint32
load_pair_entry (gsize slot, const guint8 *pairs, gsize i, guint side)
{
  if (slot == 4 || G_BYTE_ORDER == G_BIG_ENDIAN)
    return load_value (slot, pairs, 2 * i + side);
  return load_value (2 * slot, pairs, i) >> (slot * side * 8) & ((1U << 8 * slot) - 1);
}

INLINE void
blend_8bit_tile (gint32 dimensions, gsize slot, Workspace *restrict s)
{
  const guint8 *top = s->rows[0], *bottom = s->rows[dimensions - 1];
  gsize count = ACCEL_ROUND_UP ((gsize) s->tile.count, 64);

  for (gsize i = 0; i < count; i++)
    store_value (slot, s->result, i,
        blend_8bit ((gint32) slot, load_pair_entry (slot, top, i, 0),
            load_pair_entry (slot, top, i, 1), load_pair_entry (slot, bottom, i, 0),
            load_pair_entry (slot, bottom, i, 1),
            (guint32) s->tile.fraction[0][i] >> (POSITION_BITS - 8),
            dimensions == 1 ? 0 : (guint32) s->tile.fraction[1][i] >> (POSITION_BITS - 8)));
}

/* Interpolates values of any @type, with @channels per entry. */
INLINE void
blend_values (gint32 dimensions, gint32 type, gsize bytes, gsize channels, Workspace *restrict s)
{
  gsize count = s->tile.count;

  for (gsize i = 0; i < count; i++) {
    UNROLL
    for (gsize c = 0; c < channels; c++) {
      gsize left = 2 * i * channels + c, right = left + channels;
      guint32 value = blend_value (type, (gint32) bytes, load_value (bytes, s->rows[0], left),
          load_value (bytes, s->rows[0], right), s->tile.fraction[0][i]);

      if (dimensions == 2)
        value = blend_value (type, (gint32) bytes, value,
            blend_value (type, (gint32) bytes, load_value (bytes, s->rows[1], left),
                load_value (bytes, s->rows[1], right), s->tile.fraction[0][i]),
            s->tile.fraction[1][i]);
      store_value (bytes, s->result, i * channels + c, value);
    }
  }
}

INLINE void
blend_typed (gint32 type, gsize bytes, const SamplerVariant *variant, Workspace *s)
{
  gsize slot = SLOT (variant->entry_bytes);

  if (slot == bytes)
    BY_DIMENSIONS (variant->dimensions, blend_values, type, bytes, 1, s);
  else if (slot == 2 * bytes || bytes == 4)
    BY_DIMENSIONS (variant->dimensions, blend_values, type, bytes, 2, s);
  else
    BY_DIMENSIONS (variant->dimensions, blend_values, type, bytes, 4, s);
}

INLINE void
blend_integers (gint32 type, const SamplerVariant *variant, Workspace *s)
{
  if (variant->value_bytes == 1)
    blend_typed (type, 1, variant, s);
  else if (variant->value_bytes == 2)
    blend_typed (type, 2, variant, s);
  else
    blend_typed (type, 4, variant, s);
}

static void
blend_any (const SamplerVariant *variant, Workspace *s)
{
  if (variant->value_type == TYPE_FLOAT)
    blend_typed (TYPE_FLOAT, 4, variant, s);
  else if (variant->value_type == TYPE_SIGNED)
    blend_integers (TYPE_SIGNED, variant, s);
  else
    blend_integers (TYPE_UNSIGNED, variant, s);
}

static void
blend_tile (const SamplerVariant *plan_variant, Workspace *s)
{
  const SamplerVariant variant = *plan_variant;
  gsize values = s->tile.count * SLOT (variant.entry_bytes) / 2;
  gboolean is_encoded = variant.swapped || variant.shift;

  if (variant.is_8bit) {
    if (variant.entry_bytes == 1)
      BY_DIMENSIONS (variant.dimensions, blend_8bit_tile, 1, s);
    else if (variant.entry_bytes == 2)
      BY_DIMENSIONS (variant.dimensions, blend_8bit_tile, 2, s);
    else
      BY_DIMENSIONS (variant.dimensions, blend_8bit_tile, 4, s);
    return;
  }
  for (gint32 row = 0; is_encoded && row < variant.dimensions; row++)
    for (gsize i = 0; i < 2 * values; i++)
      store_value (2, s->rows[row], i,
          decode_value (variant.swapped, variant.shift, load_value (2, s->rows[row], i)));
  blend_any (&variant, s);
  for (gsize i = 0; is_encoded && i < values; i++)
    store_value (2, s->result, i,
        encode_value (variant.swapped, variant.shift, load_value (2, s->result, i)));
}

static void
apply_gains (const CpuSampler *context, Workspace *s)
{
  const CpuTile *tile = &s->tile;

  for (gsize y = 0; y < (gsize) tile->height; y++) {
    const float *restrict in =
        (const float *) (context->index[0] + tile->matrix * context->params.index_step +
            (tile->y + y) * context->params.index_stride) +
        2 * (gsize) tile->x;
    float *restrict out = (float *) s->result + 2 * y * tile->width;

    for (gsize i = 0, floats = 2 * (gsize) tile->width; i < floats; i += LANES)
      vec_store_partial (out + i,
          vec_complex_multiply (
              vec_load_partial (in + i, floats - i), vec_load_partial (out + i, floats - i)),
          floats - i);
  }
}

/* Copies the tile from @staged to the output, or from the output if @is_load. */
INLINE void
copy_tile_sized (
    gint32 bytes, const CpuSampler *context, const CpuTile *tile, guint8 *staged, gboolean is_load)
{
  gsize x_step = context->variant.transpose ? context->params.out_stride : (gsize) bytes;
  gsize y_step = context->variant.transpose ? (gsize) bytes : context->params.out_stride;
  gsize slot = SLOT (bytes), width = tile->width, height = tile->height;
  guint8 *out =
      context->out + tile->matrix * context->params.out_step + tile->x * x_step + tile->y * y_step;

#define COPY(memory, local, size) \
  memcpy (is_load ? (local) : (memory), is_load ? (memory) : (local), size)
  if (context->variant.transpose) {
    for (gsize x = 0; x < width; x++)
      for (gsize y = 0; y < height; y++)
        COPY (out + x * x_step + y * bytes, staged + (y * width + x) * slot, bytes);
    return;
  }
  for (gsize y = 0; y < height; y++, out += y_step, staged += width * slot) {
    if (bytes == 3) {
      copy_3byte_entries (out, staged, width, is_load);
    } else if (width == PACKED_WIDTH) {
      COPY (out, staged, PACKED_WIDTH * slot);
    } else {
      COPY (out, staged, width * slot);
    }
  }
}

/* Merges the fill entry and the preserved bytes of the output into the result. */
INLINE void
merge_sized (gint32 bytes, const CpuSampler *context, Workspace *restrict s)
{
  const gsize slot = SLOT (bytes), word = MIN (slot, 4), words = slot / word, count = s->tile.count;
  guint8 skipped[ACCEL_SAMPLER_MAX_ENTRY], *old = s->rows[0];
  guint32 fill[2] = { 0 }, skip[2] = { 0 };

  for (gsize i = 0; i < sizeof skipped; i++)
    skipped[i] = context->variant.skip_mask >> i & 1 ? 0xff : 0;
  for (gsize w = 0; w < words; w++) {
    fill[w] = load_value (word, (const guint8 *) &context->params.fill, w);
    skip[w] = load_value (word, skipped, w);
  }
  if (context->variant.skip_mask || s->max_action == ACTION_KEEP)
    copy_tile_sized (bytes, context, &s->tile, old, TRUE);
  if (s->max_action == ACTION_SAMPLE)
    memset (s->actions, 0, sizeof s->actions);
  for (gsize i = 0; i < count; i++) {
    UNROLL
    for (gsize w = 0; w < words; w++) {
      guint32 sampled = load_value (word, s->result, i * words + w);
      guint32 entry = s->actions[i] == ACTION_FILL ? fill[w] : sampled;
      guint32 keep_mask = s->actions[i] == ACTION_KEEP ? G_MAXUINT32 : skip[w];

      store_value (word, s->result, i * words + w,
          (entry & ~keep_mask) | (load_value (word, old, i * words + w) & keep_mask));
    }
  }
}

static void
store_tile (const CpuSampler *context, Workspace *s)
{
  if (s->max_action != ACTION_SAMPLE || context->variant.skip_mask)
    BY_SIZE (context->variant.entry_bytes, merge_sized, context, s);
  BY_SIZE (context->variant.entry_bytes, copy_tile_sized, context, &s->tile, s->result, FALSE);
}

/* The tile's address in the output if its rows can be written there directly, or NULL. */
static guint8 *
get_direct_output (const CpuSampler *context, const CpuTile *tile)
{
  const SamplerVariant *variant = &context->variant;

  if (variant->skip_mask || variant->transpose || variant->entry_bytes == 3 ||
      tile->width != PACKED_WIDTH)
    return NULL;
  return context->out + tile->matrix * context->params.out_step +
      tile->y * context->params.out_stride + (gsize) tile->x * variant->entry_bytes;
}

static gboolean
is_bilinear_8bit (const CpuSampler *context)
{
  return context->variant.is_8bit && context->variant.dimensions == 2 &&
      context->variant.interpolation == ACCEL_FRACTION_LINEAR && !context->params.advance &&
      get_row_offset (context) >= 2 && G_BYTE_ORDER == G_LITTLE_ENDIAN;
}

static void
sample_bytes (const CpuSampler *context, gssize prefetch_offset, Workspace *s)
{
  const CpuTile *tile = &s->tile;
  guint8 *out = s->max_action == ACTION_SAMPLE ? get_direct_output (context, tile) : NULL;

  for (gsize i = tile->count; i % ACCEL_MAX_LANES != 0; i++)
    s->offsets[i] = 0;
  ACCEL_ISA_SYMBOL (accel_byte_kernels)
      .sample (&(CpuBilinear){ context->variant.entry_bytes, get_row_offset (context),
          context->table + tile->matrix * context->params.table_step, s->offsets,
          { tile->fraction[0], tile->fraction[1] }, tile->count, prefetch_offset,
          out ? out : s->result,
          out ? context->params.out_stride : PACKED_WIDTH * SLOT (context->variant.entry_bytes) });
  if (!out)
    store_tile (context, s);
}

static gboolean
sample_tile_vbmi (const CpuSampler *context, gsize tile_index, const CpuTile *tile)
{
#ifdef __AVX512F__
  guint8 *out = get_direct_output (context, tile);

  return out && tile->height == PACKED_HEIGHT && !context->variant.has_cells &&
      is_bilinear_8bit (context) && __builtin_cpu_supports ("avx512vbmi") &&
      accel_sample_tile_vbmi (
          context, tile_index, context->table + tile->matrix * context->params.table_step, out);
#else
  return FALSE;
#endif
}

static void
sample_tile (const CpuSampler *context, gsize tile_index, Workspace *s)
{
  const PackedTile *packed = context->variant.is_packed ? &context->packed[tile_index] : NULL;
  gint32 action = packed ? packed->action : ACTION_MIXED;
  gssize prefetch_offset = 0;

  if (action == ACTION_KEEP ||
      (action == ACTION_SAMPLE && sample_tile_vbmi (context, tile_index, &s->tile)))
    return;
  if (action == ACTION_FILL) {
    s->max_action = ACTION_FILL;
    for (gsize i = 0; i < TILE_SIZE; i++)
      s->actions[i] = ACTION_FILL;
    store_tile (context, s);
    return;
  }
  if (action == ACTION_SAMPLE) {
    unpack_entries (context, tile_index, s);
    prefetch_offset = get_prefetch_offset (context, packed);
  } else if (action == ACTION_LISTED) {
    load_listed_entries (context, tile_index, s);
  } else {
    find_entries (context, s);
  }
  if (s->regular && is_bilinear_8bit (context)) {
    sample_bytes (context, prefetch_offset, s);
    return;
  }
  fetch_tile (context, s);
  if (context->variant.interpolation == ACCEL_FRACTION_LINEAR)
    blend_tile (&context->variant, s);
  if (context->variant.index_type == TYPE_MAGNITUDE)
    apply_gains (context, s);
  store_tile (context, s);
}

static void
sample_tiles (const AccelDispatchArgs *args, gsize matrix, gsize begin, gsize end)
{
  const CpuSampler context = get_cpu_sampler (args, args->inputs[3]);
  guint32 n_columns = context.params.n_tile_columns;
  Workspace workspace;

  workspace.tile.matrix = matrix;
  for (guint32 i = begin; i < end; i++) {
    set_tile_bounds (&workspace.tile, &context.params, i % n_columns, i / n_columns);
    sample_tile (&context, i, &workspace);
  }
}

const AccelCpuKernel ACCEL_ISA_SYMBOL (accel_sample_kernel) = { sample_tiles };
