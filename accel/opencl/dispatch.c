/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Specializes a described kernel, and launches it on a grid. */
#include "accel/opencl/private.h"

gboolean
accel_cl_init_dispatcher (
    AccelDispatcher *dispatcher, const AccelDispatchOptions *options, GError **error)
{
  AccelClDispatcher *self = (AccelClDispatcher *) dispatcher;
  AccelClient *client = dispatcher->client;
  g_autoptr (GString) source = g_string_new (NULL), defines = g_string_new (options->defines);

  if (options->specialization_size > 0) {
    g_string_append (source, "#define SPECIALIZATION {");
    for (gsize i = 0; i < options->specialization_size / sizeof (gint32); i++)
      g_string_append_printf (source, "%d,", ((const gint32 *) options->specialization)[i]);
    g_string_append (source, "}\n");
  }
  g_string_append (source, dispatcher->desc->source);
  if (options->max_registers && ACCEL_CL_DEVICE (client->device)->has_register_option)
    g_string_append_printf (defines, " -cl-nv-maxrregcount=%u", options->max_registers);

  self->work_group_size = options->work_group_size;
  self->kernel =
      accel_cl_kernel_new (client, source->str, defines->str, dispatcher->desc->name, error);
  if (!self->kernel)
    return FALSE;
  dispatcher->max_work_group_size = accel_cl_kernel_get_max_work_items (client, self->kernel);
  return TRUE;
}

void
accel_cl_clear_dispatcher (AccelDispatcher *dispatcher)
{
  g_clear_pointer (&((AccelClDispatcher *) dispatcher)->kernel, clReleaseKernel);
}

gboolean
accel_cl_dispatch (AccelDispatcher *dispatcher, gconstpointer params, const AccelSpan *spans,
    const AccelGrid *grid, GError **error)
{
  const AccelClDispatcher *self = (const AccelClDispatcher *) dispatcher;
  const AccelDispatchDesc *desc = dispatcher->desc;
  gsize columns = grid->work_item_columns ? grid->work_item_columns : grid->columns;
  gsize rows = grid->work_item_rows ? grid->work_item_rows : grid->rows;
  guint n_spans = desc->n_inputs + desc->n_outputs;
  AccelClArg args[1 + 2 * ACCEL_DISPATCH_MAX_SPANS];

  args[0] = (AccelClArg){ .value = params, .size = desc->params_size };
  for (guint i = 0; i < n_spans; i++)
    args[1 + i] = i < desc->n_inputs ? ACCEL_CL_READ (spans[i]) : ACCEL_CL_WRITE (spans[i]);
  return accel_cl_launch_grid (dispatcher->client, self->kernel, columns, rows,
      self->work_group_size
          ? self->work_group_size
          : accel_cl_select_work_group_size (dispatcher->max_work_group_size, columns, rows),
      args, 1 + n_spans, error);
}
