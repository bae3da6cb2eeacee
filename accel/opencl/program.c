/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Creates a plan's device objects: kernels and constant tables. */
#include "accel/opencl/private.h"

#include <string.h>

/* Some drivers print warnings on the application's stderr. */
#define NO_WARNINGS "-w"
#define WITH_ARG_INFO " -cl-kernel-arg-info"
#define MAX_NAME 1024

static cl_program
load_binary (AccelClDevice *device, const char *key, const char *options)
{
  g_autoptr (GBytes) binary = accel_cl_cache_load (key);
  gsize size = 0;

  if (!binary)
    return NULL;

  const guchar *data = g_bytes_get_data (binary, &size);
  cl_program program =
      clCreateProgramWithBinary (device->context, 1, &device->id, &size, &data, NULL, NULL);
  if (program && clBuildProgram (program, 1, &device->id, options, NULL, NULL) != CL_SUCCESS)
    g_clear_pointer (&program, clReleaseProgram);
  return program;
}

static void
store_binary (const char *key, cl_program program)
{
  gsize size = 0;
  cl_uint devices = 0;

  /* Some drivers compile once more to give a binary. */
  if (!accel_cl_cache_is_enabled ())
    return;

  /* An application's context may have several devices, and their programs as many binaries. */
  clGetProgramInfo (program, CL_PROGRAM_NUM_DEVICES, sizeof devices, &devices, NULL);
  if (devices != 1 ||
      clGetProgramInfo (program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) != CL_SUCCESS)
    return;

  g_autofree char *binary = g_malloc (size);
  if (clGetProgramInfo (program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
    accel_cl_cache_store (key, binary, size);
}

static cl_program
compile (AccelClDevice *device, const char *source, const char *options, GError **error)
{
  cl_int status = CL_SUCCESS;
  cl_program program = clCreateProgramWithSource (device->context, 1, &source, NULL, &status);

  if (!accel_cl_check (status, "read a program", error))
    return NULL;
  g_debug ("Compiling with %s", options);
  status = clBuildProgram (program, 1, &device->id, options, NULL, NULL);
  if (status == CL_SUCCESS)
    return program;

  gsize size = 0;
  clGetProgramBuildInfo (program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  g_autofree char *log = g_malloc0 (size + 1);
  clGetProgramBuildInfo (program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  g_autofree char *text = g_utf8_make_valid (g_strstrip (log), -1);
  accel_fail (error, ACCEL_ERROR_DEVICE, "%s could not build a kernel (status %d):\n%s",
      device->name, status, text);
  clReleaseProgram (program);
  return NULL;
}

static cl_program
lookup_last_program (AccelClDevice *device, const char *key)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&device->lock);

  if (g_strcmp0 (key, device->last_key) != 0)
    return NULL;
  clRetainProgram (device->last_program);
  return device->last_program;
}

/* Takes ownership of @program. */
static void
store_last_program (AccelClDevice *device, const char *key, cl_program program)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&device->lock);

  g_clear_pointer (&device->last_program, clReleaseProgram);
  g_free (device->last_key);
  device->last_key = g_strdup (key);
  device->last_program = program;
}

static char *
compute_cache_key (const AccelClDevice *device, const char *options, const char *source)
{
  g_autofree char *text = g_strjoin ("\n", device->identity, options, source, NULL);

  return g_compute_checksum_for_string (G_CHECKSUM_SHA256, text, -1);
}

cl_kernel
accel_cl_kernel_new (
    AccelClient *client, const char *source, const char *defines, const char *name, GError **error)
{
  AccelClDevice *device = ACCEL_CL_DEVICE (client->device);
  g_autofree char *options = g_strconcat (NO_WARNINGS, defines, NULL);
  g_autofree char *key = compute_cache_key (device, options, source);
  cl_program program = lookup_last_program (device, key);
  cl_int status = CL_SUCCESS;

  if (!program)
    program = load_binary (device, key, options);
  gboolean is_compiled = !program;
  if (is_compiled && !(program = compile (device, source, options, error)))
    return NULL;
  if (is_compiled && !client->unverified_programs)
    store_binary (key, program);

  cl_kernel kernel = clCreateKernel (program, name, &status);
  if (is_compiled && client->unverified_programs)
    g_hash_table_insert (client->unverified_programs, g_strdup (key), program);
  else
    store_last_program (device, key, program);
  return accel_cl_check (status, "create a kernel", error) ? kernel : NULL;
}

static void
release_program (gpointer program)
{
  clReleaseProgram (program);
}

void
accel_cl_self_test_begin (AccelClient *client)
{
  client->unverified_programs =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, release_program);
}

gboolean
accel_cl_has_unverified_programs (const AccelClient *client)
{
  return g_hash_table_size (client->unverified_programs) > 0;
}

void
accel_cl_self_test_end (AccelClient *client, gboolean pass)
{
  gpointer key = NULL, program = NULL;
  GHashTableIter iter;

  for (g_hash_table_iter_init (&iter, client->unverified_programs);
       pass && g_hash_table_iter_next (&iter, &key, &program);)
    store_binary (key, program);
  g_clear_pointer (&client->unverified_programs, g_hash_table_unref);
}

static cl_kernel
select_kernel (cl_program program, const char *name, GString *description, GError **error)
{
  gsize size = 0;
  cl_int status = CL_SUCCESS;

  clGetProgramInfo (program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
  g_autofree char *list = g_malloc0 (size + 1);
  clGetProgramInfo (program, CL_PROGRAM_KERNEL_NAMES, size, list, NULL);

  g_auto (GStrv) names = g_strsplit (list, ";", -1);
  if (name ? !g_strv_contains ((const char *const *) names, name) : g_strv_length (names) != 1) {
    accel_fail (error, ACCEL_ERROR_INVALID, "%s%s",
        *list ? "set kernel to one of " : "the source has no kernel",
        g_strdelimit (list, ";", ' '));
    return NULL;
  }
  g_string_assign (description, name ? name : *names);

  cl_kernel kernel = clCreateKernel (program, description->str, &status);
  return accel_cl_check (status, "create a kernel", error) ? kernel : NULL;
}

static gboolean
describe_arguments (cl_kernel kernel, GString *description, GError **error)
{
  cl_uint count = 0;
  cl_int status = clGetKernelInfo (kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);

  for (cl_uint i = 0; i < count && status == CL_SUCCESS; i++) {
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_type_qualifier qualifiers = 0;
    char type[MAX_NAME] = "", name[MAX_NAME] = "";
    const struct {
      cl_kernel_arg_info key;
      gsize size;
      gpointer to;
    } queries[] = { { CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space },
      { CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers },
      { CL_KERNEL_ARG_TYPE_NAME, sizeof type, type }, { CL_KERNEL_ARG_NAME, sizeof name, name } };

    for (guint q = 0; q < G_N_ELEMENTS (queries) && status == CL_SUCCESS; q++)
      status = clGetKernelArgInfo (kernel, i, queries[q].key, queries[q].size, queries[q].to, NULL);
    g_string_append_printf (description, "\n%s\n%s\n%s",
        space == CL_KERNEL_ARG_ADDRESS_PRIVATE        ? "private"
            : space == CL_KERNEL_ARG_ADDRESS_LOCAL    ? "local"
            : space == CL_KERNEL_ARG_ADDRESS_CONSTANT ? "constant"
            : qualifiers & CL_KERNEL_ARG_TYPE_CONST   ? "const"
                                                      : "global",
        type, name);
  }
  return accel_cl_check (status, "describe a kernel's arguments", error);
}

/* A binary may lack argument information, so the cache has an entry for their description too. */
cl_kernel
accel_cl_kernel_new_with_arg_info (AccelClient *client, const char *source, const char *name,
    gboolean use_cache, char **arguments, GError **error)
{
  AccelClDevice *device = ACCEL_CL_DEVICE (client->device);
  g_autofree char *key = compute_cache_key (device, NO_WARNINGS WITH_ARG_INFO, source),
                  *description_key = compute_cache_key (device, key, name ? name : "");
  g_autoptr (GBytes) cached = use_cache ? accel_cl_cache_load (description_key) : NULL;

  if (cached) {
    *arguments = g_strndup (g_bytes_get_data (cached, NULL), g_bytes_get_size (cached));

    g_autofree char *kernel_name = g_strndup (*arguments, strcspn (*arguments, "\n"));
    return accel_cl_kernel_new (client, source, WITH_ARG_INFO, kernel_name, error);
  }

  g_autoptr (GString) description = g_string_new (NULL);
  cl_program program = compile (device, source, NO_WARNINGS WITH_ARG_INFO, error);
  cl_kernel kernel = program ? select_kernel (program, name, description, error) : NULL;
  if (kernel && !describe_arguments (kernel, description, error))
    g_clear_pointer (&kernel, clReleaseKernel);
  if (kernel && use_cache) {
    store_binary (key, program);
    accel_cl_cache_store (description_key, description->str, description->len);
  }
  g_clear_pointer (&program, clReleaseProgram);
  *arguments = g_strdup (description->str);
  return kernel;
}

void
accel_cl_kernel_get_requirements (
    AccelClient *client, cl_kernel kernel, gsize group[3], gsize *local_size)
{
  cl_device_id id = ACCEL_CL_DEVICE (client->device)->id;
  cl_ulong bytes = 0;

  clGetKernelWorkGroupInfo (
      kernel, id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, 3 * sizeof (gsize), group, NULL);
  clGetKernelWorkGroupInfo (kernel, id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes, &bytes, NULL);
  *local_size = bytes;
}

gsize
accel_cl_kernel_get_max_work_items (AccelClient *client, cl_kernel kernel)
{
  gsize items = 1;

  clGetKernelWorkGroupInfo (kernel, ACCEL_CL_DEVICE (client->device)->id, CL_KERNEL_WORK_GROUP_SIZE,
      sizeof items, &items, NULL);
  return CLAMP (items, 1, client->device->info.max_work_items);
}

cl_mem
accel_cl_table_new (AccelClient *client, gconstpointer data, gsize size, GError **error)
{
  cl_int status = CL_SUCCESS;
  cl_mem table = clCreateBuffer (ACCEL_CL_DEVICE (client->device)->context,
      CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, size, (gpointer) data, &status);

  if (!accel_cl_check (status, "store a table on the device", error))
    return NULL;
  ACCEL_COUNT (client, allocations, 1);
  return table;
}
