/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds, opens and shares OpenCL devices. */
#include "accel/opencl/private.h"

#include <string.h>

#define MAX_PLATFORMS 16
#define MAX_DEVICES 64
#define MAX_DIMENSIONS 16

static GRecMutex open_lock; /* a device that fails to open is closed under it */
static GSList *open_devices; /* not owned */

static char *
query_string (cl_device_id id, cl_device_info key)
{
  gsize size = 0;

  clGetDeviceInfo (id, key, 0, NULL, &size);
  char *text = g_malloc0 (size + 1);
  clGetDeviceInfo (id, key, size, text, NULL);
  return g_strstrip (text);
}

#define QUERY(id, key, Type) \
  ({ \
    Type value_ = 0; \
    clGetDeviceInfo (id, key, sizeof (Type), &value_, NULL); \
    value_; \
  })

static gboolean
is_cpu (cl_device_id id)
{
  return (QUERY (id, CL_DEVICE_TYPE, cl_device_type) & CL_DEVICE_TYPE_CPU) != 0;
}

/* Kernels need OpenCL 1.2, the host's byte order, and 64-bit integers, which the embedded profile
 * makes optional. */
static gboolean
is_usable (cl_device_id id)
{
  g_autofree char *version = query_string (id, CL_DEVICE_VERSION),
                  *profile = query_string (id, CL_DEVICE_PROFILE),
                  *extensions = query_string (id, CL_DEVICE_EXTENSIONS);

  return QUERY (id, CL_DEVICE_AVAILABLE, cl_bool) &&
      QUERY (id, CL_DEVICE_COMPILER_AVAILABLE, cl_bool) && strcmp (version, "OpenCL 1.2") >= 0 &&
      !QUERY (id, CL_DEVICE_ENDIAN_LITTLE, cl_bool) == (G_BYTE_ORDER == G_BIG_ENDIAN) &&
      (g_str_equal (profile, "FULL_PROFILE") || strstr (extensions, "cles_khr_int64"));
}

/* Our work-groups lie along the first dimension, which has a limit of its own. */
static gsize
query_max_work_items (cl_device_id id)
{
  gsize sizes[MAX_DIMENSIONS] = { G_MAXSIZE };

  clGetDeviceInfo (id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sizes, sizes, NULL);
  return MIN (QUERY (id, CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t), sizes[0]);
}

/* Every usable device, CPUs last. */
static GPtrArray *
list_devices (void)
{
  GPtrArray *devices = g_ptr_array_new ();
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint n_platforms = 0;
  gint n_accelerators = 0;

  if (clGetPlatformIDs (MAX_PLATFORMS, platforms, &n_platforms) != CL_SUCCESS)
    return devices;
  for (guint p = 0; p < MIN (n_platforms, MAX_PLATFORMS); p++) {
    cl_device_id ids[MAX_DEVICES];
    cl_uint n_ids = 0;

    if (clGetDeviceIDs (platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &n_ids) != CL_SUCCESS)
      continue;
    for (guint i = 0; i < MIN (n_ids, MAX_DEVICES); i++)
      if (is_usable (ids[i]))
        g_ptr_array_insert (devices, is_cpu (ids[i]) ? -1 : n_accelerators++, ids[i]);
  }
  return devices;
}

static gboolean
is_selected (const char *selector, guint index, const char *name)
{
  guint64 requested = 0;

  if (g_ascii_string_to_unsigned (selector, 10, 0, MAX_DEVICES, &requested, NULL))
    return requested == index;

  g_autofree char *substring = g_ascii_strdown (selector, -1);
  g_autofree char *lower_name = g_ascii_strdown (name, -1);
  return strstr (lower_name, substring) != NULL;
}

static cl_device_id
select_device (const char *selector, gboolean allow_cpu, GError **error)
{
  g_autoptr (GPtrArray) devices = list_devices ();
  g_autoptr (GString) choices = g_string_new (NULL);

  for (guint i = 0; i < devices->len; i++) {
    cl_device_id id = devices->pdata[i];
    g_autofree char *name = query_string (id, CL_DEVICE_NAME);

    if (is_selected (selector, i, name) && (allow_cpu || !is_cpu (id)))
      return id;
    g_string_append_printf (choices, "%s%u (%s)", i ? ", " : "", i, name);
  }
  if (devices->len == 0)
    accel_fail (error, ACCEL_ERROR_NO_DEVICE,
        "No OpenCL device was found: install your GPU's OpenCL driver, or use the cpu backend");
  else
    accel_fail (error, ACCEL_ERROR_NO_DEVICE,
        "No OpenCL %s matches \"%s\": set device to one of %s",
        allow_cpu ? "device" : "accelerator", selector, choices->str);
  return NULL;
}

/* The environment can only lower a limit, so that a large device can emulate a small one. */
static gboolean
lower_limit (const char *variable, guint64 min_value, gsize *limit, GError **error)
{
  const char *text = g_getenv (variable);
  guint64 value = 0;

  if (!text || !*text)
    return TRUE;
  if (!g_ascii_string_to_unsigned (text, 10, min_value, G_MAXSIZE, &value, NULL))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "%s=%s must be an integer of at least %" G_GUINT64_FORMAT, variable, text, min_value);
  *limit = MIN (*limit, value);
  return TRUE;
}

static gboolean
apply_environment (AccelDeviceInfo *info, GError **error)
{
  const char *memory = g_getenv ("ACCEL_CL_MEMORY");

  info->has_doubles &= !g_getenv ("ACCEL_CL_NO_DOUBLES");

  if (memory && *memory) {
    info->unified_memory = g_str_equal (memory, "unified");
    if (!info->unified_memory && !g_str_equal (memory, "discrete"))
      return accel_fail (
          error, ACCEL_ERROR_INVALID, "ACCEL_CL_MEMORY=%s must be unified or discrete", memory);
  }
  return lower_limit ("ACCEL_CL_WORK_ITEMS", 16, &info->max_work_items, error) &&
      lower_limit ("ACCEL_CL_LOCAL_BYTES", 4096, &info->fast_memory, error) &&
      lower_limit ("ACCEL_CL_BUFFER_BYTES", 65536, &info->max_buffer, error);
}

static void
opencl_close (AccelDevice *device)
{
  AccelClDevice *self = ACCEL_CL_DEVICE (device);
  cl_command_queue queues[] = { self->upload, self->compute, self->download };

  g_rec_mutex_lock (&open_lock);
  open_devices = g_slist_remove (open_devices, self);
  g_rec_mutex_unlock (&open_lock);

  for (guint i = 0; i < G_N_ELEMENTS (queues) && queues[i]; i++) {
    clFinish (queues[i]);
    clReleaseCommandQueue (queues[i]);
  }
  g_clear_pointer (&self->last_program, clReleaseProgram);
  g_free (self->last_key);
  g_clear_pointer (&self->context, clReleaseContext);
  g_mutex_clear (&self->lock);
  g_free (self->name);
  g_free (self->identity);
  g_free (self);
}

static void
opencl_flush (AccelDevice *device)
{
  clFlush (ACCEL_CL_DEVICE (device)->compute);
}

static void
opencl_release_event (gpointer event)
{
  clReleaseEvent (event);
}

static const AccelBackend opencl_backend = {
  .buffer_struct_size = sizeof (AccelClBuffer),
  .dispatcher_struct_size = sizeof (AccelClDispatcher),
  .close = opencl_close,
  .allocate = accel_cl_buffer_allocate,
  .release = accel_cl_buffer_release,
  .map = accel_cl_buffer_map,
  .copy = accel_cl_copy,
  .init_dispatcher = accel_cl_init_dispatcher,
  .clear_dispatcher = accel_cl_clear_dispatcher,
  .dispatch = accel_cl_dispatch,
  .unmap = accel_cl_buffer_unmap,
  .publish = accel_cl_buffer_publish,
  .discard = accel_cl_buffer_discard,
  .flush = opencl_flush,
  .wait = accel_cl_wait,
  .release_event = opencl_release_event,
};

static gboolean
init_device (AccelClDevice *self, cl_context context, cl_device_id id, GError **error)
{
  g_autofree char *version = query_string (id, CL_DEVICE_VERSION);
  g_autofree char *driver = query_string (id, CL_DRIVER_VERSION);
  cl_context_properties properties[] = { CL_CONTEXT_PLATFORM,
    (cl_context_properties) QUERY (id, CL_DEVICE_PLATFORM, cl_platform_id), 0 };
  cl_command_queue *queues[] = { &self->upload, &self->compute, &self->download };
  cl_ulong max_buffer = QUERY (id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong);
  cl_int status = CL_SUCCESS;

  g_autofree char *extensions = query_string (id, CL_DEVICE_EXTENSIONS);
  self->has_register_option = strstr (extensions, "cl_nv_compiler_options") != NULL;
  self->id = id;
  self->name = query_string (id, CL_DEVICE_NAME);
  self->identity = g_strjoin ("\n", self->name, version, driver, NULL);
  self->parent.info = (AccelDeviceInfo){
    .backend = ACCEL_BACKEND_OPENCL,
    .backend_name = "opencl",
    .name = self->name,
    .is_cpu = is_cpu (id),
    .unified_memory = QUERY (id, CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool) != CL_FALSE,
    .has_doubles = QUERY (id, CL_DEVICE_DOUBLE_FP_CONFIG, cl_device_fp_config) != 0,
    .compute_units = QUERY (id, CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint),
    .max_work_items = query_max_work_items (id),
    .fast_memory = QUERY (id, CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong),
    .max_buffer = MIN (max_buffer, G_MAXSSIZE),
    .bulk_memory = QUERY (id, CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong),
    .constant_memory = QUERY (id, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, cl_ulong),
  };
  if (!apply_environment (&self->parent.info, error))
    return FALSE;

  if (context && (status = clRetainContext (context)) == CL_SUCCESS)
    self->context = context;
  else if (!context)
    self->context = clCreateContext (properties, 1, &id, NULL, NULL, &status);
  for (guint i = 0; i < G_N_ELEMENTS (queues) && status == CL_SUCCESS; i++)
    *queues[i] = clCreateCommandQueue (self->context, id, 0, &status);
  return accel_cl_check (status, "open the device", error);
}

/* A device whose last reference is gone stays listed until its thread gets the lock. */
static AccelDevice *
ref_open_device (cl_device_id id)
{
  for (GSList *link = open_devices; link; link = link->next) {
    AccelDevice *device = link->data;
    gint refs = 0;

    while (ACCEL_CL_DEVICE (device)->id == id && (refs = g_atomic_int_get (&device->refs)) > 0)
      if (g_atomic_int_compare_and_exchange (&device->refs, refs, refs + 1))
        return device;
  }
  return NULL;
}

static AccelDevice *
device_new (cl_context context, cl_device_id id, GError **error)
{
  AccelClDevice *self = g_new0 (AccelClDevice, 1);
  g_autoptr (AccelDevice) device = &self->parent;

  accel_device_init (device, &opencl_backend);
  g_mutex_init (&self->lock);
  return init_device (self, context, id, error) ? g_steal_pointer (&device) : NULL;
}

AccelDevice *
accel_device_open_opencl (const char *selector, gboolean allow_cpu, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&open_lock);
  cl_device_id id = select_device (selector ? selector : "", allow_cpu, error);
  AccelDevice *device = id ? ref_open_device (id) : NULL;

  if (id && !device && (device = device_new (NULL, id, error)))
    open_devices = g_slist_prepend (open_devices, device);
  return device;
}

guint
accel_device_count_opencl (void)
{
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&open_lock);
  g_autoptr (GPtrArray) devices = list_devices ();

  return devices->len;
}

AccelDevice *
accel_device_wrap_opencl (cl_context context, cl_device_id id, GError **error)
{
  g_return_val_if_fail (context && id, NULL);
  if (!is_usable (id)) {
    accel_fail (error, ACCEL_ERROR_NO_DEVICE,
        "This device lacks OpenCL 1.2, a compiler, 64-bit integers or the host's byte order");
    return NULL;
  }
  return device_new (context, id, error);
}

cl_context
accel_device_get_cl_context (const AccelDevice *device)
{
  return device->backend == &opencl_backend ? ACCEL_CL_DEVICE (device)->context : NULL;
}

cl_device_id
accel_device_get_cl_id (const AccelDevice *device)
{
  return device->backend == &opencl_backend ? ACCEL_CL_DEVICE (device)->id : NULL;
}
