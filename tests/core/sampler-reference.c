/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/core/sampler-reference.h"

#include <math.h>
#include <string.h>

typedef struct {
  gint64 first, second;
  double fraction;
  gboolean outside;
} Neighbors;

static const AccelFormatInfo *
get_entry_info (const AccelSamplerDesc *desc)
{
  return accel_format_info (desc->format);
}

guint8 *
reference_get_index_address (const AccelSamplerDesc *desc, const AccelIndex *index, gsize matrix,
    guint axis, gsize x, gsize y)
{
  gsize bytes = accel_format_info (desc->index_format)->bytes, block = 32 / bytes;
  AccelSpan span = desc->layout == ACCEL_INDEX_PLANES && axis ? index->y : index->span;
  guint8 *row = span.host + span.offset + matrix * index->step + y * index->stride;

  if (desc->layout == ACCEL_INDEX_PLANES)
    return row + x * bytes;
  if (desc->layout == ACCEL_INDEX_BLOCKS)
    return row + x / block * 64 + (gsize) axis * 32 + x % block * bytes;
  return row + (x * desc->dimensions + axis) * bytes;
}

static double
load_index (AccelFormat format, gconstpointer address)
{
  return format == ACCEL_FORMAT_U16 ? *(const guint16 *) address
      : format == ACCEL_FORMAT_U32  ? *(const guint32 *) address
      : format == ACCEL_FORMAT_S32  ? *(const gint32 *) address
                                    : (double) *(const float *) address;
}

static double
get_position (const AccelSamplerDesc *desc, const AccelSampleTask *task, gsize matrix, guint axis,
    gsize x, gsize y)
{
  AccelFormat format = desc->index_format;
  gboolean record = desc->layout >= ACCEL_INDEX_ORIGIN;
  double one = 1 << desc->fraction_bits;
  double value = load_index (format,
      reference_get_index_address (
          desc, &task->index, matrix, axis, record ? 0 : x, record ? 0 : y));

  if (record) {
    double step = desc->layout == ACCEL_INDEX_STEPS
        ? load_index (format, reference_get_index_address (desc, &task->index, matrix, axis, 1, 0))
        : one;

    value += step * (double) (axis ? y : x);
    if (format == ACCEL_FORMAT_S32)
      value = (gint32) (gint64) value;
    else
      value = format == ACCEL_FORMAT_F32 ? (float) value : (double) (guint32) (gint64) value;
  }
  value += desc->offsets[axis];
  return (format == ACCEL_FORMAT_F32 ? (float) value : value) / one;
}

static Neighbors
find_neighbors (
    const AccelSamplerDesc *desc, double position, gboolean is_float, guint axis, gint64 size)
{
  double scale = get_entry_info (desc)->bytes == 1 ? 256 : 65536, last = (double) size - 1;
  gboolean wraps = desc->borders[axis] == ACCEL_BORDER_WRAP;

  if (is_float && get_entry_info (desc)->most)
    position = nearbyint (position * scale) / scale;
  if (desc->fraction != ACCEL_FRACTION_LINEAR)
    position = floor (position + (desc->fraction == ACCEL_FRACTION_ROUND ? 0.5 : 0));

  gboolean outside =
      !(position >= 0 && position <= last) && desc->borders[axis] < ACCEL_BORDER_CLAMP;
  if (wraps)
    position = isfinite (position) ? fmod (position, (double) size) : 0;
  else
    position = isnan (position) ? 0 : CLAMP (position, 0, last);

  gint64 first = ((gint64) floor (position) + size) % size;
  return (Neighbors){ first, wraps ? (first + 1) % size : MIN (first + 1, size - 1),
    position - floor (position), outside };
}

/* The luma position at a site between pixels, on the line through the two nearest. */
static double
interpolate_position (const AccelSamplerDesc *desc, const AccelSampleTask *task, gsize matrix,
    guint axis, const double site[2], const guint pixels[2])
{
  double period = desc->borders[axis] == ACCEL_BORDER_WRAP ? task->luma.table[axis] : 0;
  double values[4], weights[2];
  gsize ends[2][2];

  for (guint a = 0; a < 2; a++) {
    ends[a][0] = ends[a][1] = (gsize) site[a];
    if (site[a] != floor (site[a]) && pixels[a] > 1)
      ends[a][1] = ends[a][0] + 1 < pixels[a] ? ends[a][0] + 1 : ends[a][0] - 1;
    weights[a] = ends[a][1] > ends[a][0] ? 0.5 : -0.5;
  }
  for (guint i = 0; i < 4; i++)
    values[i] = get_position (desc, task, matrix, axis, ends[0][i % 2], ends[1][i / 2]);
  for (gsize i = 0; i < 3; i++) {
    double from = values[i % 2 * 2], delta = values[i % 2 * 2 + 1] - from;

    delta -= fabs (delta) > period / 2 ? copysign (period, delta) : 0;
    values[i % 2] = from + delta * weights[i / 2];
  }
  return values[0];
}

static Neighbors
locate_sample (const AccelSamplerDesc *desc, const AccelSampleTask *task, gsize matrix, guint axis,
    gsize x, gsize y)
{
  gint64 size = axis ? task->table.height : task->table.width;
  gboolean transposed = desc->transpose != FALSE;

  if (axis >= desc->dimensions)
    return (Neighbors){ 0 };
  if (!desc->sitings[0] && !desc->sitings[1])
    return find_neighbors (desc, get_position (desc, task, matrix, axis, x, y),
        desc->index_format == ACCEL_FORMAT_F32, axis, size);

  const guint pixels[] = { task->luma.output[transposed], task->luma.output[!transposed] };
  double site[2], inside[2];
  for (guint a = 0; a < 2; a++) {
    AccelSiting siting = desc->sitings[a ^ transposed];

    site[a] = (double) (a ? y : x) * (siting ? 2 : 1) + (siting == ACCEL_SITING_CENTERED ? 0.5 : 0);
    inside[a] = MIN (site[a], pixels[a] - 1);
  }

  double position = interpolate_position (desc, task, matrix, axis, site, pixels);
  if (desc->sitings[axis])
    position = (position - (desc->sitings[axis] == ACCEL_SITING_CENTERED ? 0.5 : 0)) / 2;

  Neighbors result = find_neighbors (desc, position, TRUE, axis, size);
  result.outside =
      find_neighbors (desc, interpolate_position (desc, task, matrix, axis, inside, pixels), TRUE,
          axis, task->luma.table[axis])
          .outside;
  return result;
}

static double
load_value (const AccelSamplerDesc *desc, const guint8 *address)
{
  const AccelFormatInfo *info = get_entry_info (desc);
  guint32 bits = 0;

  if (!info->most)
    return *(const float *) address;
  for (guint i = 0; i < info->bytes; i++)
    bits |= (guint32) address[desc->swapped ? 1 - i : i] << 8 * i;

  double value = bits > info->most && info->least ? bits + 2.0 * (double) info->least : bits;
  return floor (value / (double) info->step);
}

static void
store_value (const AccelSamplerDesc *desc, guint8 *address, double value)
{
  const AccelFormatInfo *info = get_entry_info (desc);

  if (!info->most)
    memcpy (address, &(float){ (float) value }, sizeof (float));
  for (guint i = 0; info->most && i < info->bytes; i++)
    address[desc->swapped ? 1 - i : i] = (guint64) ((gint64) value * info->step) >> 8 * i;
}

/* This is exact in doubles. */
static double
interpolate (const AccelSamplerDesc *desc, double a, double b, double fraction)
{
  double value = a + (b - a) * fraction;

  return get_entry_info (desc)->most ? floor (value + 0.5) : value;
}

static void
compute_sample (
    const AccelSamplerDesc *desc, const AccelSampleTask *task, gsize matrix, gsize x, gsize y)
{
  const AccelFormatInfo *info = get_entry_info (desc);
  const AccelMatrix *table = &task->table, *out = &task->output;
  gsize bytes = (gsize) info->bytes * MAX (desc->channels, 1);
  Neighbors along_x = locate_sample (desc, task, matrix, 0, x, y),
            along_y = locate_sample (desc, task, matrix, 1, x, y);
  const guint8 *start =
      table->span.host + table->span.offset + matrix * table->step + y * task->advance;
  guint8 entry[ACCEL_SAMPLER_MAX_ENTRY] = { 0 };

  if ((along_x.outside && desc->borders[0] == ACCEL_BORDER_KEEP) ||
      (along_y.outside && desc->borders[1] == ACCEL_BORDER_KEEP))
    return;
  for (gsize offset = 0; offset < bytes; offset += info->bytes / info->parts) {
    double rows[2];

    for (guint r = 0; r < 2; r++) {
      const guint8 *row = start + (r ? along_y.second : along_y.first) * table->stride + offset;

      rows[r] = interpolate (desc, load_value (desc, row + along_x.first * bytes),
          load_value (desc, row + along_x.second * bytes), along_x.fraction);
    }
    store_value (desc, entry + offset, interpolate (desc, rows[0], rows[1], along_y.fraction));
  }

  guint8 *to = out->span.host + out->span.offset + matrix * out->step +
      (desc->transpose ? x * out->stride + y * bytes : y * out->stride + x * bytes);
  for (gsize i = 0; i < bytes; i++)
    if (!(desc->skip >> i & 1))
      to[i] = along_x.outside || along_y.outside ? desc->fill[i] : entry[i];
}

void
reference_sample (const AccelSamplerDesc *desc, const AccelSampleTask *task)
{
  gsize width = desc->transpose ? task->output.height : task->output.width;
  gsize height = desc->transpose ? task->output.width : task->output.height;

  for (gsize i = 0; i < task->count * height * width; i++)
    compute_sample (desc, task, i / width / height, i % width, i / width % height);
}
