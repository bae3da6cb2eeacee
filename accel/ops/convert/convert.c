/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/convert/convert.h"

#include "accel/core/dispatch.h"
#include "accel/ops/convert/loop-nest.h"
#include "accel/ops/convert/samples.h"

G_STATIC_ASSERT (LOOP_NEST_AXES == ACCEL_CONVERT_AXES);

/* Values per chunk on the CPU, which keeps the intermediate arrays in the L1 cache. */
#define CHUNK_SIZE 1024
/* A shorter axis is inefficient as the inner loop. */
#define MIN_INNER_COUNT 16

struct AccelConvert {
  AccelClient *client;
  AccelConvertDesc desc;
  guint from_bytes, to_bytes;
  gboolean copy_bits; /* the bits are copied */
  gboolean use_double; /* floats would lose bits that both formats have */
  AccelDispatcher *dispatcher;
};

static void
convert_chunk (const AccelConvert *self, const guint8 *in, gsize in_stride, guint8 *out,
    gsize out_stride, gsize count)
{
  const AccelConvertDesc *desc = &self->desc;
  guint64 staged[CHUNK_SIZE];
  float floats[CHUNK_SIZE];
  gpointer result = out_stride == 1 ? (gpointer) out : staged;

  if (self->copy_bits && !desc->swap_from && !desc->swap_to) {
    accel_convert_restride (out, out_stride, in, in_stride, self->to_bytes, count);
    return;
  }
  guint64 gathered[CHUNK_SIZE];
  if (!desc->fill && (in_stride != 1 || desc->swap_from)) {
    accel_convert_restride (gathered, 1, in, in_stride, self->from_bytes, count);
    if (desc->swap_from)
      accel_convert_swap (gathered, self->from_bytes, count);
    in = (const guint8 *) gathered;
  }

  for (gsize i = 0; desc->fill && i < count; i++)
    floats[i] = desc->value;
  if (self->copy_bits) {
    accel_convert_restride (result, 1, in, 1, self->to_bytes, count);
  } else if (self->use_double ||
      (!desc->fill && desc->from == ACCEL_FORMAT_S16 && desc->to == ACCEL_FORMAT_S32)) {
    accel_convert_wide (desc->to, result, desc->from, in, count);
  } else if (!desc->fill && accel_format_info (desc->to)->storage == ACCEL_FORMAT_F32) {
    accel_convert_to_float (desc->from, result, in, count);
  } else {
    if (!desc->fill)
      accel_convert_to_float (desc->from, floats, in, count);
    accel_convert_from_float (desc->to, result, floats, count);
  }
  if (desc->swap_to)
    accel_convert_swap (result, self->to_bytes, count);
  if (result != out)
    accel_convert_restride (out, out_stride, result, 1, self->to_bytes, count);
}

/* A row of the grid lies along the first axis. */
static void
convert_row (const AccelDispatchArgs *args, gsize row, gsize begin, gsize end)
{
  const AccelConvert *self = args->specialization;
  const LoopNest *nest = args->params;
  guint8 *out = args->outputs[0];
  const guint8 *in = self->desc.fill ? out : args->inputs[0];
  guint64 from = 0, to = 0;

  loop_nest_add_offsets (nest, 1, row, &from, &to);
  for (gsize first = begin; first < end; first += CHUNK_SIZE)
    convert_chunk (self, in + from + first * nest->from[0], nest->from[0] / self->from_bytes,
        out + to + first * nest->to[0], nest->to[0] / self->to_bytes,
        MIN (end - first, CHUNK_SIZE));
}

extern const char accel_convert_source[];

static const AccelDispatchDesc convert_kernel = {
  .name = "convert",
  .source = accel_convert_source,
  .cpu_generic = convert_row,
  .params_size = sizeof (LoopNest),
  .n_inputs = 1,
  .n_outputs = 1,
  .granularity = CHUNK_SIZE,
  .cost = 0.3,
};

static void
swap_axes (LoopNest *nest, guint a, guint b)
{
  LoopNest old = *nest;

  for (guint i = 0, axis = a, other = b; i < 2; i++, axis = b, other = a) {
    nest->counts[axis] = old.counts[other];
    nest->from[axis] = old.from[other];
    nest->to[axis] = old.to[other];
  }
}

static void
define_real (GString *defines, const AccelConvert *self, const char *name, double value)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append_printf (defines, " -D%s=%s%s", name,
      g_ascii_formatd (text, sizeof text, "%.17e", self->use_double ? value : (float) value),
      self->use_double ? "" : "F");
}

static char *
format_defines (const AccelConvert *self)
{
  const AccelFormatInfo *from = accel_format_info (self->desc.from),
                        *to = accel_format_info (self->desc.to);
  GString *defines = g_string_new (NULL);

  accel_cl_define_type (defines, "FROM", self->desc.from);
  accel_cl_define_type (defines, "TO", self->desc.to);
  accel_cl_define (defines, "USE_DOUBLE", self->use_double);
  accel_cl_define (defines, "COPY_BITS", self->copy_bits);
  accel_cl_define (defines, "FILL", self->desc.fill);
  accel_cl_define (defines, "SWAP_FROM", self->desc.swap_from);
  accel_cl_define (defines, "SWAP_TO", self->desc.swap_to);
  define_real (defines, self, "FROM_BIAS", from->bias);
  define_real (defines, self, "FROM_SCALE", 1 / from->full_scale);
  define_real (defines, self, "TO_BIAS", to->bias);
  define_real (defines, self, "TO_SCALE", to->full_scale / (double) to->step);
  accel_cl_define (defines, "TO_MIN", to->least);
  accel_cl_define (defines, "TO_MAX", to->most / to->step);
  accel_cl_define (defines, "TO_STEP", to->step);
  return g_string_free (defines, FALSE);
}

static gboolean
exceeds_float_precision (AccelFormat format)
{
  return format == ACCEL_FORMAT_S32 || format == ACCEL_FORMAT_U32 || format == ACCEL_FORMAT_F64;
}

AccelConvert *
accel_convert_new (AccelClient *client, const AccelConvertDesc *desc, GError **error)
{
  const AccelFormatInfo *from = accel_format_info (desc->from), *to = accel_format_info (desc->to);

  g_return_val_if_fail (
      !(desc->swap_from && from->bytes == 3) && !(desc->swap_to && to->bytes == 3), NULL);

  g_autoptr (AccelConvert) self = g_new0 (AccelConvert, 1);
  self->client = accel_client_ref (client);
  self->desc = *desc;
  self->from_bytes = from->bytes / from->parts;
  self->to_bytes = to->bytes / to->parts;
  self->copy_bits = !desc->fill && accel_formats_match (desc->from, desc->to);
  self->use_double = !desc->fill && !self->copy_bits && exceeds_float_precision (desc->from) &&
      exceeds_float_precision (desc->to);
  if (self->use_double && !client->device->info.has_doubles) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "Conversion from %s to %s needs doubles, which %s does not support: use backend=cpu",
        from->name, to->name, client->device->info.name);
    return NULL;
  }

  g_autofree char *defines = accel_client_is_cpu (client) ? NULL : format_defines (self);
  self->dispatcher = accel_dispatcher_new (client, &convert_kernel,
      &(AccelDispatchOptions){ .specialization = self, .defines = defines }, error);
  return self->dispatcher ? g_steal_pointer (&self) : NULL;
}

void
accel_convert_free (AccelConvert *plan)
{
  g_clear_pointer (&plan->dispatcher, accel_dispatcher_free);
  accel_client_unref (plan->client);
  g_free (plan);
}

/* Sorts the axes by output stride, and merges those that are contiguous in both views. */
static LoopNest
plan_loop_nest (const gsize *counts, const gsize *from, const gsize *to)
{
  LoopNest sorted = { 0 }, nest = { .counts = { 1 } };

  for (guint axis = 0; axis < LOOP_NEST_AXES; axis++) {
    guint index = sorted.n_axes;

    if (counts[axis] == 1)
      continue;
    sorted.counts[index] = counts[axis];
    sorted.from[index] = from[axis];
    sorted.to[index] = to[axis];
    for (sorted.n_axes++; index > 0 && sorted.to[index] < sorted.to[index - 1]; index--)
      swap_axes (&sorted, index, index - 1);
  }
  for (guint axis = 0; axis < sorted.n_axes; axis++) {
    guint last = nest.n_axes - 1;

    if (axis > 0 && sorted.from[axis] == nest.from[last] * nest.counts[last] &&
        sorted.to[axis] == nest.to[last] * nest.counts[last]) {
      nest.counts[last] *= sorted.counts[axis];
      continue;
    }
    nest.counts[nest.n_axes] = sorted.counts[axis];
    nest.from[nest.n_axes] = sorted.from[axis];
    nest.to[nest.n_axes++] = sorted.to[axis];
  }
  return nest;
}

static gboolean
bind_view (const AccelConvert *self, const gsize *counts, const AccelView *view, gsize bytes,
    AccelAccess access, AccelBinding *binding, GError **error)
{
  gboolean aligned = bytes == 3 || view->span.offset % bytes == 0;
  double size = (double) bytes;

  for (guint axis = 0; axis < LOOP_NEST_AXES; axis++) {
    size += (double) (counts[axis] - 1) * (double) view->strides[axis];
    aligned &= counts[axis] == 1 || view->strides[axis] % bytes == 0;
  }
  if (!aligned || size > (double) view->span.size)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid view: it covers %.0f bytes of a span of %" G_GSIZE_FORMAT
        ", and its offset and strides must be multiples of %" G_GSIZE_FORMAT,
        size, view->span.size, bytes);
  return accel_bind (
      self->client, accel_span_slice (view->span, 0, (gsize) size), access, binding, error);
}

gboolean
accel_convert_run (AccelConvert *plan, const gsize counts[ACCEL_CONVERT_AXES],
    const AccelView *from, const AccelView *to, GError **error)
{
  static const gsize zero_strides[LOOP_NEST_AXES] = { 0 };
  g_auto (AccelBinding) in = { 0 }, out = { 0 };
  double values = 1;

  for (guint axis = 0; axis < LOOP_NEST_AXES; axis++)
    values *= (double) counts[axis];
  if (values == 0)
    return TRUE;
  if (values > G_MAXINT32)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Conversion of %.0f values exceeds the maximum of %d", values, G_MAXINT32);
  if ((!plan->desc.fill &&
          !bind_view (plan, counts, from, plan->from_bytes, ACCEL_ACCESS_READ, &in, error)) ||
      !bind_view (plan, counts, to, plan->to_bytes, ACCEL_ACCESS_WRITE, &out, error))
    return FALSE;

  LoopNest nest =
      plan_loop_nest (counts, plan->desc.fill ? zero_strides : from->strides, to->strides);
  nest.fill = plan->desc.value;
  /* The CPU vectorizes along the first axis. */
  for (guint axis = 1;
       accel_client_is_cpu (plan->client) && axis < nest.n_axes && nest.counts[0] < MIN_INNER_COUNT;
       axis++)
    if (nest.counts[axis] > nest.counts[0])
      swap_axes (&nest, 0, axis);
  return accel_dispatcher_run (plan->dispatcher, &nest, (AccelSpan[]){ in.span, out.span },
      &(AccelGrid){ .columns = nest.counts[0],
          .rows = (guint32) values / nest.counts[0],
          .work_item_columns = (gsize) values,
          .work_item_rows = 1 },
      error);
}
