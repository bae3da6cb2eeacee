/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/lut3d/lut3d.h"

#include "accel/cpu/cpu.h"
#include "accel/ops/lut3d/params.h"
#include "accel/ops/sampler/bind.h"

#define N_SPANS 7 /* the table, three input planes and three output planes */

extern const char accel_lut3d_source[];
ACCEL_ISA_DECLARE (AccelCpuKernel, accel_lut3d_kernel);

/* Its cost is per pixel. */
static const AccelDispatchDesc lut3d_kernel = { "apply_lut3d", accel_lut3d_source,
  ACCEL_ISA_FUNCTIONS (accel_lut3d_kernel, run), .params_size = sizeof (Lut3dParams), .n_inputs = 4,
  .n_outputs = 3, .cost = 1.2 };

struct AccelCube {
  AccelClient *client;
  Lut3dVariant variant;
  Lut3dParams params;
  AccelBuffer *table;
  AccelDispatcher *dispatcher;
};

static gboolean
init_variant (Lut3dVariant *variant, const AccelCubeDesc *desc, GError **error)
{
  gboolean valid = (desc->format == ACCEL_FORMAT_U8 || desc->format == ACCEL_FORMAT_U16 ||
                       desc->format == ACCEL_FORMAT_U10_HIGH || desc->format == ACCEL_FORMAT_F32) &&
      (desc->n_components == 3 || (desc->n_components == 1 && !desc->halved[0])) &&
      (desc->halved[0] || !desc->halved[1]) && desc->fraction <= ACCEL_FRACTION_TRUNCATE &&
      desc->border <= ACCEL_BORDER_WRAP;
  const AccelFormatInfo *info = accel_format_info (valid ? desc->format : ACCEL_FORMAT_U8);

  *variant = (Lut3dVariant){ (gint32) info->bytes, g_bit_nth_lsf (info->step, -1),
    desc->swapped != FALSE, (gint32) (info->most / info->step), (gint32) desc->n_components,
    .subsampled = { desc->halved[0] != FALSE, desc->halved[1] != FALSE },
    .interpolation = desc->fraction, .border = desc->border };
  for (guint c = 0; valid && c < desc->n_components; c++) {
    AccelComponent component = desc->components[c];

    valid = component.plane < 3 && component.step <= 4 && component.offset < component.step &&
        (component.step | component.offset) % info->bytes == 0;
    variant->planes[c] = (gint32) component.plane;
    variant->offsets[c] = (gint32) component.offset;
    variant->steps[c] = (gint32) component.step;
  }
  return valid ||
      accel_fail (error, ACCEL_ERROR_INVALID,
          "Unsupported 3-D LUT input: format=%u, n_components=%u, halved=%d,%d, fraction=%u, "
          "border=%u; see AccelCubeDesc and AccelComponent for the valid values",
          desc->format, desc->n_components, desc->halved[0], desc->halved[1], desc->fraction,
          desc->border);
}

static gboolean
is_scaled_rgb (const AccelCubeDesc *desc, float max_value)
{
  gboolean matches = max_value > 0;

  for (guint i = 0; matches && i < 12; i++) {
    float identity = i / 4 == i % 4 ? 1 : 0;

    matches = desc->from_rgb[i / 4][i % 4] == identity * max_value &&
        fabsf (desc->to_rgb[i / 4][i % 4] * max_value - identity) < 1e-6F;
  }
  return matches;
}

static gboolean
init_domain (Lut3dParams *params, guint table_index, const AccelCubeTable *table, guint max_size,
    GError **error)
{
  if (table->size == 1 || table->size > max_size)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid color table size=%u: must be in [2, %u]", table->size, max_size);
  params->sizes[table_index] = (gint32) table->size;
  for (guint c = 0; table->size && c < 3; c++) {
    params->lows[table_index][c] = table->low[c];
    params->scales[table_index][c] = (float) (table->size - 1) / (table->high[c] - table->low[c]);
    if (!isfinite (params->scales[table_index][c]))
      return accel_fail (error, ACCEL_ERROR_INVALID,
          "Invalid color table domain: low=%g, high=%g in channel %u; they must differ",
          table->low[c], table->high[c], c);
  }
  return TRUE;
}

static gsize
resolve_border (const AccelCube *self, gsize index, gsize size)
{
  return index < size ? index : self->variant.border == ACCEL_BORDER_WRAP ? 0 : size - 1;
}

static gboolean
prepare_tables (
    AccelCube *self, const AccelCubeTable *curves, const AccelCubeTable *cube, GError **error)
{
  gsize n = cube->size, grid_size = n ? n + 1 : 0;

  self->params.curves_offset = 4 * grid_size * grid_size * grid_size;
  self->table = accel_buffer_new (self->client,
      (self->params.curves_offset + (gsize) 6 * curves->size + 1) * sizeof (float), error);

  float *table = self->table ? accel_buffer_map (self->table, ACCEL_ACCESS_WRITE, error) : NULL;
  float *to = table;
  if (!table)
    return FALSE;
  for (gsize row = 0; row < grid_size * grid_size; row++) {
    const float *from = cube->entries +
        3 * n *
            (resolve_border (self, row % grid_size, n) +
                n * resolve_border (self, row / grid_size, n));

    for (gsize r = 0; r < grid_size; r++, to += 4) {
      memcpy (to, from + 3 * resolve_border (self, r, n), 3 * sizeof (float));
      to[3] = 0;
    }
  }
  for (gsize c = 0; c < 3; c++) {
    for (gsize i = 0; i < curves->size; i++, to += 2) {
      to[0] = curves->entries[3 * i + c];
      to[1] = curves->entries[3 * resolve_border (self, i + 1, curves->size) + c] - to[0];
    }
  }
  accel_buffer_unmap (self->table, table);
  return TRUE;
}

AccelCube *
accel_cube_new (AccelClient *client, const AccelCubeDesc *desc, const AccelCubeTable *curves,
    const AccelCubeTable *cube, GError **error)
{
  g_autoptr (AccelCube) self = g_new0 (AccelCube, 1);

  self->client = accel_client_ref (client);
  if (!init_variant (&self->variant, desc, error) ||
      !init_domain (&self->params, 0, curves, ACCEL_CUBE_MAX_CURVE, error) ||
      !init_domain (&self->params, 1, cube, ACCEL_CUBE_MAX_SIDE, error) ||
      !prepare_tables (self, curves, cube, error))
    return NULL;
  self->variant.is_rgb = is_scaled_rgb (desc, (float) self->variant.max_value);
  self->variant.has_curves = curves->size > 0;
  self->variant.has_cube = cube->size > 0;
  memcpy (self->params.to_rgb, desc->to_rgb, sizeof desc->to_rgb);
  memcpy (self->params.from_rgb, desc->from_rgb, sizeof desc->from_rgb);
  memcpy (self->params.fill, desc->fill, sizeof desc->fill);
  self->dispatcher = accel_dispatcher_new (client, &lut3d_kernel,
      &(AccelDispatchOptions){ &self->variant, sizeof self->variant }, error);
  return self->dispatcher ? g_steal_pointer (&self) : NULL;
}

void
accel_cube_free (AccelCube *plan)
{
  g_clear_pointer (&plan->dispatcher, accel_dispatcher_free);
  g_clear_pointer (&plan->table, accel_buffer_unref);
  accel_client_unref (plan->client);
  g_free (plan);
}

/* Binds each plane for the last of its components, which covers the most bytes. */
static gboolean
bind_planes (const AccelCube *self, Lut3dParams *params, gboolean output, const AccelMatrix *planes,
    gsize count, AccelBinding *bindings, GError **error)
{
  const Lut3dVariant *variant = &self->variant;

  for (gint32 c = variant->n_components - 1; c >= 0; c--) {
    gint32 p = variant->planes[c], x_shift = c > 0 && variant->subsampled[0],
           y_shift = c > 0 && variant->subsampled[1];
    AccelMatrix plane = planes[p];

    plane.width = (params->width + x_shift) >> x_shift;
    plane.height = (params->height + y_shift) >> y_shift;
    params->strides[output][p] = plane.stride;
    params->steps[output][p] = plane.step;
    params->aligned &= (plane.span.offset | plane.stride | plane.step) % 4 == 0;
    if (bindings[p].span.size == 0 &&
        !accel_bind_values (self->client, &plane, (gsize) plane.width * variant->steps[c], count,
            variant->value_bytes, output ? ACCEL_ACCESS_WRITE : ACCEL_ACCESS_READ, &bindings[p],
            error))
      return FALSE;
  }
  return TRUE;
}

gboolean
accel_cube_run (AccelCube *plan, const AccelMatrix *input, const AccelMatrix *output, gsize count,
    GError **error)
{
  const gint32 *shifts = plan->variant.subsampled;
  gsize n_bands = (input->height + shifts[1]) >> shifts[1];
  AccelGrid grid = { n_bands, count, (double) input->width * input->height * (double) count,
    .work_item_columns = n_bands * ((input->width + shifts[0]) >> shifts[0]) };
  Lut3dParams params = plan->params;
  AccelBinding bindings[N_SPANS] = { { accel_buffer_span (plan->table) } };
  AccelSpan spans[N_SPANS];

  if (count == 0)
    return TRUE;
  params.width = (gint32) input->width;
  params.height = (gint32) input->height;
  params.aligned = TRUE;

  gboolean ok = bind_planes (plan, &params, FALSE, input, count, bindings + 1, error) &&
      bind_planes (plan, &params, TRUE, output, count, bindings + 4, error);
  for (guint i = 0; i < N_SPANS; i++)
    spans[i] = bindings[i].span;
  ok = ok && accel_dispatcher_run (plan->dispatcher, &params, spans, &grid, error);
  for (guint i = 0; i < N_SPANS; i++)
    accel_unbind (&bindings[i]);
  return ok;
}
