/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Validates plans and tasks, prepares tables and indices, and dispatches the sampler. */
#include "accel/ops/sampler/sampler.h"

#include "accel/ops/sampler/bind.h"
#include "accel/ops/sampler/cpu.h"

#define TILE_SIZE_BITS 8
/* Enough for a work-item to have the loads of its whole column in flight. */
#define PACKED_REGISTERS 48

extern const char accel_sampler_source[];

/* Both take the spans of Bindings, in order. Their costs are per tile. */
static const AccelDispatchDesc sample_kernel = { "sample", accel_sampler_source,
  ACCEL_ISA_FUNCTIONS (accel_sample_kernel, run), .params_size = sizeof (SamplerArgs),
  .n_inputs = 4, .n_outputs = 1, .cost = 200 };
static const AccelDispatchDesc pack_kernel = {
  .cpu = ACCEL_ISA_FUNCTIONS (accel_index_kernels, pack_tiles),
  .n_inputs = 3,
  .n_outputs = 1,
  .cost = 500,
};

struct AccelSampler {
  AccelClient *client;
  AccelSamplerDesc desc;
  SamplerVariant variant;
  AccelDispatcher *dispatcher;
  AccelMatrix cells; /* the prepared table, which owns its buffer */
  AccelBuffer *packed; /* the prepared index */
  Axis packed_axes[2];
};

/* The memory of one task. @second is the index's y plane, or the ranges. */
typedef struct {
  AccelBinding table, index, second, packed, out;
} Bindings;

static void
bindings_clear (Bindings *bindings)
{
  accel_unbind (&bindings->table);
  accel_unbind (&bindings->index);
  accel_unbind (&bindings->second);
  accel_unbind (&bindings->packed);
  accel_unbind (&bindings->out);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Bindings, bindings_clear)

static gint32
get_value_type (const AccelFormatInfo *format)
{
  return format->most == 0 ? TYPE_FLOAT : format->least < 0 ? TYPE_SIGNED : TYPE_UNSIGNED;
}

#define BIT(format) (1U << ACCEL_FORMAT_##format)

static gboolean
check_desc (const AccelSamplerDesc *desc, GError **error)
{
  const guint entry_formats = BIT (S8) | BIT (U8) | BIT (S16) | BIT (U16) | BIT (U10_HIGH) |
      BIT (S32) | BIT (U32) | BIT (F32) | BIT (CF32);
  const guint index_formats = BIT (U16) | BIT (U32) | BIT (S32) | BIT (F32) | BIT (CF32);
  gboolean is_gain = desc->index_format == ACCEL_FORMAT_CF32;

  if (MAX (desc->format, desc->index_format) >= ACCEL_N_FORMATS ||
      desc->layout > ACCEL_INDEX_STEPS || desc->fraction > ACCEL_FRACTION_TRUNCATE ||
      MAX (desc->borders[0], desc->borders[1]) > ACCEL_BORDER_WRAP ||
      MAX (desc->sitings[0], desc->sitings[1]) > ACCEL_SITING_CENTERED)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Unknown enum value among format=%u, index_format=%u, layout=%u, fraction=%u, "
        "borders=%u,%u and sitings=%u,%u",
        desc->format, desc->index_format, desc->layout, desc->fraction, desc->borders[0],
        desc->borders[1], desc->sitings[0], desc->sitings[1]);

  const AccelFormatInfo *entry = accel_format_info (desc->format),
                        *index = accel_format_info (desc->index_format);
  guint entry_bytes = entry->bytes * MAX (desc->channels, 1);
  if (!(entry_formats >> desc->format & 1) || desc->channels > 4 ||
      (entry_bytes > 4 && entry_bytes != 8) || (desc->swapped && entry->bytes != 2))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Unsupported table entry: format=%s, channels=%u, swapped=%d; use up to 4 channels of S8, "
        "U8, S16, U16, U10, S32, U32, F32 or CF32 in 1, 2, 3, 4 or 8 bytes, and swap only 16-bit "
        "values",
        entry->name, desc->channels, desc->swapped);
  if (!(index_formats >> desc->index_format & 1) ||
      (is_gain && desc->format != ACCEL_FORMAT_CF32) ||
      desc->fraction_bits > ACCEL_SAMPLER_MAX_FRACTION_BITS)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Unsupported index: index_format=%s, fraction_bits=%u; use U16, U32, S32, F32, or CF32 "
        "with a CF32 table, and at most 16 fraction bits",
        index->name, desc->fraction_bits);
  if (desc->dimensions != 2 &&
      (desc->dimensions != 1 || desc->layout || desc->sitings[0] || desc->sitings[1] ||
          desc->prepared_index))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid dimensions=%u: must be 1 or 2, and 2 with layout, sitings or prepared_index",
        desc->dimensions);
  if ((desc->ranged || is_gain) && (desc->dimensions != 1 || index->most != 0))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "A ranged or CF32 index needs dimensions=1 and floats, not dimensions=%u, index_format=%s",
        desc->dimensions, index->name);
  return TRUE;
}

static SamplerVariant
select_variant (const AccelSamplerDesc *desc)
{
  const AccelFormatInfo *entry = accel_format_info (desc->format);
  const AccelFormatInfo *index = accel_format_info (desc->index_format);
  SamplerVariant variant = { .dimensions = (gint32) desc->dimensions,
    .value_type = get_value_type (entry),
    .value_bytes = (gint32) (entry->bytes / entry->parts),
    .entry_bytes = (gint32) (entry->bytes * MAX (desc->channels, 1)),
    .shift = g_bit_nth_lsf (entry->step, -1),
    .swapped = desc->swapped,
    .skip_mask = (gint32) desc->skip,
    .index_type = index->parts == 2 ? TYPE_MAGNITUDE : get_value_type (index),
    .index_bytes = (gint32) index->bytes,
    .layout = desc->layout,
    .fraction_bits = (gint32) desc->fraction_bits,
    .ranged = desc->ranged,
    .sitings = { desc->sitings[0], desc->sitings[1] },
    .borders = { desc->borders[0], desc->borders[1] },
    .interpolation = desc->fraction,
    .transpose = desc->transpose != FALSE,
    .has_cells = desc->prepared_table,
    .is_packed = desc->prepared_index };
  gboolean has_8bit_weights = variant.index_type >= TYPE_FLOAT || variant_is_chroma (&variant)
      ? variant.value_bytes == 1
      : variant.fraction_bits <= 8;

  variant.is_8bit = desc->format == ACCEL_FORMAT_U8 && has_8bit_weights;
  variant.packed_bits = desc->fraction != ACCEL_FRACTION_LINEAR ? 0 : has_8bit_weights ? 8 : 16;
  return variant;
}

AccelSampler *
accel_sampler_new (AccelClient *client, const AccelSamplerDesc *desc, GError **error)
{
  if (!check_desc (desc, error))
    return NULL;

  g_autoptr (AccelSampler) self = g_new (AccelSampler, 1);
  *self = (AccelSampler){ accel_client_ref (client), *desc, select_variant (desc) };

  AccelDispatchOptions options = { &self->variant, sizeof self->variant,
    .max_registers = desc->prepared_index && self->variant.is_8bit ? PACKED_REGISTERS : 0 };
  self->dispatcher = accel_dispatcher_new (
      client, &sample_kernel, g_getenv ("ACCEL_CL_ONE_SAMPLER") ? NULL : &options, error);
  return self->dispatcher ? g_steal_pointer (&self) : NULL;
}

void
accel_sampler_free (AccelSampler *plan)
{
  g_clear_pointer (&plan->dispatcher, accel_dispatcher_free);
  g_clear_pointer (&plan->cells.span.buffer, accel_buffer_unref);
  g_clear_pointer (&plan->packed, accel_buffer_unref);
  accel_client_unref (plan->client);
  g_free (plan);
}

static AccelMatrix
normalize_table (const SamplerVariant *variant, AccelMatrix table)
{
  if (variant->dimensions == 1) {
    table.height = 1;
    table.stride = 0;
  }
  return table;
}

static gboolean
check_table (const AccelMatrix *table, gsize cell_bytes, GError **error)
{
  return (MIN (table->width, table->height) > 0 &&
             MAX (table->width, table->height) <= ACCEL_SAMPLER_MAX_SIDE &&
             (double) table->stride * (table->height - 1) + (double) (table->width * cell_bytes) <=
                 G_MAXINT32) ||
      accel_fail (error, ACCEL_ERROR_INVALID,
          "Invalid table size: width=%u, height=%u; each must be in [1, 2^24], and the table "
          "smaller than 2 GiB",
          table->width, table->height);
}

gboolean
accel_sampler_prepare_table (AccelSampler *plan, const AccelMatrix *source, GError **error)
{
  const SamplerVariant *variant = &plan->variant;
  gsize bytes = variant->entry_bytes, cell = get_cell_size (variant);
  AccelMatrix table = normalize_table (variant, *source);
  /* A stride of an odd number of cache lines spreads a column over all cache sets and banks. */
  AccelMatrix cells = { .width = table.width,
    .height = table.height,
    .stride = ACCEL_ROUND_UP_ODD (table.width * cell, ACCEL_ALIGNMENT) };

  g_return_val_if_fail (variant->has_cells, FALSE);
  g_autoptr (AccelClient) host = accel_cpu_get_client (plan->client, error);
  if (!host || !check_table (&cells, cell, error))
    return FALSE;

  g_autoptr (AccelBuffer) buffer =
      accel_buffer_new (plan->client, cells.stride * cells.height, error);
  g_auto (AccelBinding) from = { 0 }, to = { 0 };
  if (!buffer ||
      !accel_bind_matrices (
          host, &table, table.width * bytes, 1, ACCEL_ACCESS_READ, &from, error) ||
      !accel_bind (host, accel_buffer_span (buffer), ACCEL_ACCESS_WRITE, &to, error))
    return FALSE;
  for (gint32 y = 0; y < (gint32) table.height; y++) {
    Taps taps_y = get_taps ((Position){ y, 0 }, (gint32) table.height, variant->borders[1]);
    guint8 *out = (guint8 *) accel_span_get_data (to.span) + y * cells.stride;

    for (gint32 x = 0; x < (gint32) table.width; x++) {
      Taps taps_x = get_taps ((Position){ x, 0 }, (gint32) table.width, variant->borders[0]);

      for (gsize i = 0; i < cell / bytes; i++, out += bytes)
        memcpy (out,
            (guint8 *) accel_span_get_data (from.span) +
                (i & 2 ? taps_y.second : y) * table.stride + (i & 1 ? taps_x.second : x) * bytes,
            bytes);
    }
  }
  g_clear_pointer (&plan->cells.span.buffer, accel_buffer_unref);
  plan->cells = cells;
  plan->cells.span = accel_buffer_span (accel_buffer_ref (buffer));
  return TRUE;
}

/* Tiles are closer to square where that keeps the table's or the output's rows in the cache. */
static guint32
choose_tile_bits (const SamplerVariant *variant, gint32 width, gint32 height)
{
  gint32 preferred =
      variant->dimensions == 2 || variant->transpose ? PACKED_WIDTH_BITS : TILE_SIZE_BITS;
  gint32 min_bits = TILE_SIZE_BITS - (height > 1 ? (gint32) g_bit_storage (height - 1) : 0);

  if (variant->is_packed)
    return PACKED_WIDTH_BITS;
  return MIN (MAX (preferred, min_bits), (gint32) g_bit_storage (width - 1));
}

static gboolean
init_axes (
    const AccelSampleTask *task, const AccelMatrix *table, SamplerParams *params, GError **error)
{
  const AccelSamplerDesc *desc = &task->plan->desc;
  const guint sizes[] = { table->width, table->height };
  const guint counts[] = { task->output.width, task->output.height };
  gboolean chroma = variant_is_chroma (&task->plan->variant), transposed = desc->transpose != FALSE;

  for (guint a = 0; a < 2; a++) {
    guint luma_count = chroma ? task->luma.output[a ^ transposed] : counts[a ^ transposed];
    guint luma_size = chroma ? task->luma.table[a] : sizes[a],
          subsampling = desc->sitings[a] ? 2 : 1;

    if (luma_count == 0 || luma_count > G_MAXINT32 / 16)
      return accel_fail (error, ACCEL_ERROR_INVALID,
          "Invalid output width or height: %u; must be in [1, 2^27 - 1]", luma_count);
    if (ACCEL_DIV_UP (luma_size, subsampling) != sizes[a] ||
        ACCEL_DIV_UP (luma_count, desc->sitings[a ^ transposed] ? 2 : 1) != counts[a ^ transposed])
      return accel_fail (error, ACCEL_ERROR_INVALID,
          "Chroma sizes do not match luma: table %u for %u, output %u for %u; a subsampled size is "
          "half, rounded up",
          sizes[a], luma_size, counts[a ^ transposed], luma_count);
    params->axes[a] = (Axis){ (gint32) sizes[a], desc->offsets[a], (gint32) counts[a ^ transposed],
      (gint32) luma_size, (gint32) luma_count };
  }
  return TRUE;
}

static gboolean
init_params (
    const AccelSampleTask *task, const AccelMatrix *table, SamplerParams *params, GError **error)
{
  const SamplerVariant *variant = &task->plan->variant;

  *params = (SamplerParams){ .table_step = table->step,
    .advance = task->advance,
    .index_stride = task->index.stride,
    .index_step = task->index.step,
    .out_stride = task->output.stride,
    .out_step = task->output.step,
    .table_stride = table->height > 1 ? table->stride : 0,
    .range = { task->range[0], task->range[1] } };
  memcpy (&params->fill, task->plan->desc.fill, variant->entry_bytes);
  if (!check_table (table, get_cell_size (variant), error) ||
      !init_axes (task, table, params, error))
    return FALSE;
  params->tile_bits = choose_tile_bits (variant, params->axes[0].count, params->axes[1].count);
  params->n_tile_columns = ACCEL_DIV_UP ((guint32) params->axes[0].count, 1U << params->tile_bits);
  params->n_tiles =
      params->n_tile_columns * ACCEL_DIV_UP (params->axes[1].count, TILE_SIZE >> params->tile_bits);
  /* Only the CPU kernel reads lists, which have 16 bits per axis. */
  params->has_list = variant->is_packed && accel_client_is_cpu (task->plan->client) &&
      MIN (params->axes[0].size, params->axes[1].size) > 1 &&
      MAX (params->axes[0].size, params->axes[1].size) <= G_MAXUINT16;
  return TRUE;
}

static gboolean
dispatch_tiles (AccelDispatcher *dispatcher, const SamplerArgs *args, const Bindings *b,
    gsize count, GError **error)
{
  gsize n_tiles = args->params.n_tiles;

  return accel_dispatcher_run (dispatcher, args,
      (AccelSpan[]){ b->table.span, b->index.span, b->second.span, b->packed.span, b->out.span },
      &(AccelGrid){ n_tiles, count, .work_item_columns = n_tiles * TILE_WORK_ITEMS }, error);
}

static gboolean
bind_index (AccelClient *client, const AccelSampleTask *task, const SamplerParams *params,
    gsize count, Bindings *bindings, GError **error)
{
  const SamplerVariant *variant = &task->plan->variant;
  gsize bytes = variant->index_bytes, value_bytes = MIN (bytes, sizeof (float));
  AccelMatrix index = { task->index.span, params->axes[0].luma_count, params->axes[1].luma_count,
    task->index.stride, task->index.step };
  gsize row_bytes = get_index_offset (variant, variant->dimensions - 1, index.width - 1) + bytes;

  if (variant->layout >= ACCEL_INDEX_ORIGIN) {
    index.width = index.height = 1;
    row_bytes = bytes * (variant->layout == ACCEL_INDEX_STEPS ? 4 : 2);
  }
  if (!accel_bind_values (client, &index, row_bytes, count, value_bytes, ACCEL_ACCESS_READ,
          &bindings->index, error))
    return FALSE;
  index.span = task->index.y;
  if (variant->layout == ACCEL_INDEX_PLANES)
    return accel_bind_values (
        client, &index, row_bytes, count, value_bytes, ACCEL_ACCESS_READ, &bindings->second, error);
  return !variant->ranged || task->ranges.size == 0 ||
      accel_bind_values (client, &(AccelMatrix){ task->ranges, 1, 1, 0, sizeof task->range },
          sizeof task->range, count, value_bytes, ACCEL_ACCESS_READ, &bindings->second, error);
}

gboolean
accel_sampler_prepare_index (const AccelSampleTask *task, GError **error)
{
  AccelSampler *self = task->plan;
  SamplerArgs args = { self->variant };

  g_return_val_if_fail (self->variant.is_packed, FALSE);
  g_autoptr (AccelClient) host = accel_cpu_get_client (self->client, error);
  if (!host ||
      !init_params (
          task, self->variant.has_cells ? &self->cells : &task->table, &args.params, error))
    return FALSE;

  gsize sample_bytes =
      (gsize) 2 * get_residual_size (&self->variant) + args.params.has_list * sizeof (guint32);
  g_autoptr (AccelBuffer) packed = accel_buffer_new (
      self->client, args.params.n_tiles * (sizeof (PackedTile) + TILE_SIZE * sample_bytes), error);
  g_autoptr (AccelDispatcher) packer =
      packed ? accel_dispatcher_new (host, &pack_kernel, NULL, error) : NULL;
  g_auto (Bindings) bindings = { 0 };
  if (!packer || !bind_index (host, task, &args.params, 1, &bindings, error) ||
      !accel_bind (host, accel_buffer_span (packed), ACCEL_ACCESS_WRITE, &bindings.packed, error) ||
      !dispatch_tiles (packer, &args, &bindings, 1, error))
    return FALSE;
  g_clear_pointer (&self->packed, accel_buffer_unref);
  self->packed = accel_buffer_ref (packed);
  memcpy (self->packed_axes, args.params.axes, sizeof self->packed_axes);
  return TRUE;
}

static gboolean
bind_task (const AccelSampleTask *task, const AccelMatrix *table, const SamplerParams *params,
    Bindings *bindings, GError **error)
{
  const AccelSampler *self = task->plan;
  const SamplerVariant *variant = &self->variant;
  double row_bytes = (double) table->width * get_cell_size (variant) +
      (double) task->advance * (params->axes[1].count - 1);

  if (task->advance % variant->value_bytes != 0 ||
      (task->advance && (variant->has_cells || variant->is_packed)) ||
      row_bytes > (double) table->span.size)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid table: advance=%zu, span size=%zu; its rows must fit the span, and advance must "
        "be a multiple of the value size, or 0 if prepared",
        task->advance, table->span.size);
  if (variant->is_packed &&
      (!self->packed || memcmp (self->packed_axes, params->axes, sizeof params->axes) != 0))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "The index is not prepared for a table of %ux%u and an output of %ux%u: call "
        "accel_sampler_prepare_index()",
        table->width, table->height, task->output.width, task->output.height);
  if (variant->is_packed)
    bindings->packed.span = accel_buffer_span (self->packed);
  return accel_bind_values (self->client, table, (gsize) row_bytes, table->step ? task->count : 1,
             variant->value_bytes, ACCEL_ACCESS_READ, &bindings->table, error) &&
      bind_index (self->client, task, params, task->count, bindings, error) &&
      accel_bind_values (self->client, &task->output,
          (gsize) task->output.width * variant->entry_bytes, task->count, variant->value_bytes,
          ACCEL_ACCESS_WRITE, &bindings->out, error);
}

static gboolean
run_task (const AccelSampleTask *task, GError **error)
{
  const AccelSampler *self = task->plan;
  AccelMatrix table =
      self->variant.has_cells ? self->cells : normalize_table (&self->variant, task->table);
  g_auto (Bindings) bindings = { 0 };
  SamplerArgs args; /* not zeroed, for short buffers */
  SamplerParams *params = &args.params;

  args.variant = self->variant;
  if (!init_params (task, &table, params, error) ||
      !bind_task (task, &table, params, &bindings, error))
    return FALSE;

  guint64 offsets = bindings.table.span.offset | params->table_stride | params->table_step |
      params->advance | bindings.out.span.offset | params->out_stride | params->out_step;
  params->aligned =
      args.variant.entry_bytes == 3 || (offsets & (args.variant.entry_bytes - 1)) == 0;
  return dispatch_tiles (self->dispatcher, &args, &bindings, task->count, error);
}

gboolean
accel_sampler_run (const AccelSampleTask *first, GError **error)
{
  for (const AccelSampleTask *task = first; task; task = task->next)
    if (task->count > 0 && !run_task (task, error))
      return FALSE;
  return TRUE;
}
