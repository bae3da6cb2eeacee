/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/core/dispatch.h"

AccelDispatcher *
accel_dispatcher_new (AccelClient *client, const AccelDispatchDesc *desc,
    const AccelDispatchOptions *options, GError **error)
{
  static const AccelDispatchOptions defaults = { 0 };
  const AccelBackend *backend = client->device->backend;

  g_return_val_if_fail (MAX (desc->n_inputs, desc->n_outputs) <= ACCEL_DISPATCH_MAX_SPANS, NULL);

  g_autoptr (AccelDispatcher) self = g_malloc0 (backend->dispatcher_struct_size);
  *self = (AccelDispatcher){ accel_client_ref (client), desc, .max_work_group_size = 1 };
  if (!backend->init_dispatcher (self, options ? options : &defaults, error))
    return NULL;
  return g_steal_pointer (&self);
}

void
accel_dispatcher_free (AccelDispatcher *dispatcher)
{
  const AccelBackend *backend = dispatcher->client->device->backend;

  if (backend->clear_dispatcher)
    backend->clear_dispatcher (dispatcher);
  accel_client_unref (dispatcher->client);
  g_free (dispatcher);
}

void
accel_cl_define (GString *defines, const char *name, gint64 value)
{
  g_string_append_printf (defines, " -D%s=%" G_GINT64_FORMAT, name, value);
}

void
accel_cl_define_type (GString *defines, const char *name, AccelFormat format)
{
  static const char *const types[ACCEL_N_FORMATS] = {
    [ACCEL_FORMAT_U8] = "uchar",
    [ACCEL_FORMAT_U16] = "ushort",
    [ACCEL_FORMAT_U32] = "uint",
    [ACCEL_FORMAT_S8] = "char",
    [ACCEL_FORMAT_S16] = "short",
    [ACCEL_FORMAT_S24] = "int",
    [ACCEL_FORMAT_S32] = "int",
    [ACCEL_FORMAT_F32] = "float",
    [ACCEL_FORMAT_F64] = "ulong",
  };
  AccelFormat storage = accel_format_info (format)->storage;

  g_string_append_printf (
      defines, " -D%s=%s -D%s_%s", name, types[storage], name, accel_format_info (storage)->name);
}
