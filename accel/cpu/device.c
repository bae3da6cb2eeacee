/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/cpu/private.h"

#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
#define BASE_NAME "sse2"
#elif defined(__aarch64__)
#define BASE_NAME "neon"
#else
#define BASE_NAME "generic"
#endif

typedef struct {
  AccelDevice parent;
  AccelIsa isa;
} CpuDevice;

static const char *const isa_names[] = { BASE_NAME, "avx2", "avx512" };

static AccelIsa
detect_isa (void)
{
#ifdef __x86_64__
  if (!__builtin_cpu_supports ("avx2") || !__builtin_cpu_supports ("fma"))
    return ACCEL_ISA_BASE;
  if (__builtin_cpu_supports ("avx512f") && __builtin_cpu_supports ("avx512bw") &&
      __builtin_cpu_supports ("avx512dq") && __builtin_cpu_supports ("avx512vl"))
    return ACCEL_ISA_AVX512;
  return ACCEL_ISA_AVX2;
#else
  return ACCEL_ISA_BASE;
#endif
}

static gboolean
select_isa (AccelIsa *isa, GError **error)
{
  const char *forced = g_getenv ("ACCEL_CPU");
  AccelIsa best = detect_isa ();

  *isa = best;
  if (!forced || !*forced)
    return TRUE;
  for (*isa = ACCEL_ISA_BASE; *isa <= best; (*isa)++)
    if (g_ascii_strcasecmp (forced, isa_names[*isa]) == 0)
      return TRUE;
  return accel_fail (error, ACCEL_ERROR_NO_DEVICE,
      "ACCEL_CPU=%s is not an instruction set of this CPU: unset it, or name one from %s to %s",
      forced, isa_names[ACCEL_ISA_BASE], isa_names[best]);
}

static void
cpu_close (AccelDevice *device)
{
  g_free (device);
}

static gboolean
cpu_allocate (AccelBuffer *buffer, GError **error)
{
  buffer->host = accel_host_alloc (buffer->capacity, error);
  return buffer->host != NULL;
}

static void
cpu_release (AccelBuffer *buffer)
{
  free (buffer->host);
}

static gpointer
cpu_map (AccelBuffer *buffer, AccelAccess access, GError **error)
{
  return buffer->host;
}

static gboolean
cpu_copy (AccelClient *client, AccelSpan to, AccelSpan from, GError **error)
{
  if (from.size)
    memcpy (accel_span_get_data (to), accel_span_get_data (from), to.size);
  else
    memset (accel_span_get_data (to), 0, to.size);
  return TRUE;
}

static const AccelBackend cpu_backend = {
  .buffer_struct_size = sizeof (AccelBuffer),
  .dispatcher_struct_size = sizeof (AccelCpuDispatcher),
  .close = cpu_close,
  .allocate = cpu_allocate,
  .release = cpu_release,
  .map = cpu_map,
  .copy = cpu_copy,
  .init_dispatcher = accel_cpu_init_dispatcher,
  .dispatch = accel_cpu_dispatch,
};

AccelDevice *
accel_device_open_cpu (GError **error)
{
  AccelIsa isa = ACCEL_ISA_BASE;

  if (!select_isa (&isa, error))
    return NULL;

  CpuDevice *self = g_new0 (CpuDevice, 1);
  accel_device_init (&self->parent, &cpu_backend);
  self->isa = isa;
  self->parent.info = (AccelDeviceInfo){
    .backend = ACCEL_BACKEND_CPU,
    .backend_name = "cpu",
    .name = isa_names[isa],
    .is_cpu = TRUE,
    .unified_memory = TRUE,
    .has_doubles = TRUE,
    .compute_units = g_get_num_processors (),
    .max_work_items = 1,
    /* Local scratch that outgrows the caches is slower, but still works. */
    .fast_memory = G_MAXSSIZE,
    .max_buffer = G_MAXSSIZE,
  };
  return &self->parent;
}

AccelIsa
accel_cpu_get_isa (const AccelDevice *device)
{
  return ((const CpuDevice *) device)->isa;
}

AccelClient *
accel_cpu_get_client (AccelClient *client, GError **error)
{
  if (accel_client_is_cpu (client))
    return accel_client_ref (client);

  g_autoptr (AccelDevice) cpu = accel_device_open_cpu (error);
  return cpu ? accel_client_new (cpu, client->n_threads) : NULL;
}
