/* SPDX-License-Identifier: LGPL-2.1-or-later */
#define _GNU_SOURCE
#include "tests/elements/shim.h"

#include <CL/cl.h>

#include "tests/support/interpose.h"

Shim shim;

static gboolean
inject_failure (const char *name, gboolean is_counted)
{
  if (!is_counted || !g_atomic_int_dec_and_test (&shim.countdown))
    return FALSE;
  shim.failed_call = name;
  return TRUE;
}

/* For calls that return a status, and those that return an object and have a last parameter
 * @status. */
#define STATUS(name, parameters, ...) \
  cl_int name parameters \
  { \
    return inject_failure (#name, !shim.is_asynchronous) ? CL_OUT_OF_RESOURCES \
                                                         : REAL (name) (__VA_ARGS__); \
  }
#define OBJECT(Type, name, parameters, ...) \
  Type name parameters \
  { \
    if (!inject_failure (#name, !shim.is_asynchronous)) \
      return REAL (name) (__VA_ARGS__, status); \
    if (status) \
      *status = CL_OUT_OF_HOST_MEMORY; \
    return NULL; \
  }

/* clang-format off */
OBJECT (cl_context, clCreateContext, (const cl_context_properties *properties, cl_uint count,
    const cl_device_id *ids, void (*notify) (const char *, const void *, size_t, void *),
    void *data, cl_int *status), properties, count, ids, notify, data)
OBJECT (cl_command_queue, clCreateCommandQueue, (cl_context context, cl_device_id id,
    cl_command_queue_properties properties, cl_int *status), context, id, properties)
OBJECT (cl_mem, clCreateBuffer, (cl_context context, cl_mem_flags flags, size_t size, void *host,
    cl_int *status), context, flags, size, host)
OBJECT (cl_program, clCreateProgramWithBinary, (cl_context context, cl_uint count,
    const cl_device_id *ids, const size_t *sizes, const unsigned char **binaries, cl_int *statuses,
    cl_int *status), context, count, ids, sizes, binaries, statuses)
OBJECT (cl_kernel, clCreateKernel, (cl_program program, const char *name, cl_int *status),
    program, name)
OBJECT (void *, clEnqueueMapBuffer, (cl_command_queue queue, cl_mem memory, cl_bool blocking,
    cl_map_flags flags, size_t offset, size_t size, WAITS, cl_int *status),
    queue, memory, blocking, flags, offset, size, count, waits, event)
STATUS (clBuildProgram, (cl_program program, cl_uint count, const cl_device_id *ids,
    const char *options, void (*notify) (cl_program, void *), void *data),
    program, count, ids, options, notify, data)
STATUS (clEnqueueReadBuffer, (cl_command_queue queue, cl_mem memory, cl_bool blocking,
    size_t offset, size_t size, void *destination, WAITS),
    queue, memory, blocking, offset, size, destination, count, waits, event)
STATUS (clEnqueueWriteBuffer, (cl_command_queue queue, cl_mem memory, cl_bool blocking,
    size_t offset, size_t size, const void *source, WAITS),
    queue, memory, blocking, offset, size, source, count, waits, event)
STATUS (clEnqueueCopyBuffer, (cl_command_queue queue, cl_mem source, cl_mem destination,
    size_t source_offset, size_t destination_offset, size_t size, WAITS),
    queue, source, destination, source_offset, destination_offset, size, count, waits, event)
STATUS (clEnqueueFillBuffer, (cl_command_queue queue, cl_mem memory, const void *pattern,
    size_t length, size_t offset, size_t size, WAITS),
    queue, memory, pattern, length, offset, size, count, waits, event)
STATUS (clEnqueueUnmapMemObject, (cl_command_queue queue, cl_mem memory, void *data, WAITS),
    queue, memory, data, count, waits, event)
/* clang-format on */

cl_int
clSetKernelArg (cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
  return inject_failure (__func__, !shim.is_asynchronous && index == 1)
      ? CL_OUT_OF_RESOURCES
      : REAL (clSetKernelArg) (kernel, index, size, value);
}

cl_int
clEnqueueNDRangeKernel (cl_command_queue queue, cl_kernel kernel, cl_uint n_dimensions,
    const size_t *offsets, const size_t *global, const size_t *local, WAITS)
{
  if (inject_failure (__func__, TRUE))
    return shim.is_asynchronous ? clEnqueueMarkerWithWaitList (queue, count, waits, event)
                                : CL_OUT_OF_RESOURCES;
  return REAL (clEnqueueNDRangeKernel) (
      queue, kernel, n_dimensions, offsets, global, local, count, waits, event);
}

cl_int
clWaitForEvents (cl_uint count, const cl_event *events)
{
  cl_int status = REAL (clWaitForEvents) (count, events);

  return shim.is_asynchronous && shim.failed_call ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
                                                  : status;
}

cl_program
clCreateProgramWithSource (
    cl_context context, cl_uint count, const char **sources, const size_t *lengths, cl_int *status)
{
  g_autoptr (GString) text = g_string_new (*sources);

  if (inject_failure (__func__, !shim.is_asynchronous)) {
    *status = CL_OUT_OF_HOST_MEMORY;
    return NULL;
  }
  shim.n_compilations++;
  if (shim.miscompiles)
    g_string_replace (text, "0.70710678", "0.68710678", 0);
  return REAL (clCreateProgramWithSource) (
      context, count, (const char **) &text->str, lengths, status);
}

cl_int
clGetDeviceInfo (cl_device_id id, cl_device_info key, size_t size, void *value, size_t *length)
{
  cl_int status = REAL (clGetDeviceInfo) (id, key, size, value, length);

  if (key == CL_DEVICE_TYPE && value)
    *(cl_device_type *) value = CL_DEVICE_TYPE_GPU;
  return status;
}
