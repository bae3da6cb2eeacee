/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Preloaded before Oclgrind. When the host writes part of a buffer, Oclgrind 21.10 marks the
 * remainder as uninitialized. So these calls read the buffer, modify it, and write all of it back.
 */
#define _GNU_SOURCE
#include <CL/cl.h>
#include <glib.h>
#include <string.h>

#include "tests/support/interpose.h"

static cl_int
write_region (
    cl_command_queue queue, cl_mem to, size_t offset, size_t size, const void *bytes, WAITS)
{
  size_t total_size = 0;

  clGetMemObjectInfo (to, CL_MEM_SIZE, sizeof total_size, &total_size, NULL);
  g_assert_cmpuint (offset + size, <=, total_size);

  g_autofree char *contents = g_malloc (total_size);
  cl_int status =
      clEnqueueReadBuffer (queue, to, CL_TRUE, 0, total_size, contents, count, waits, NULL);
  memcpy (contents + offset, bytes, size);
  return status
      ? status
      : REAL (clEnqueueWriteBuffer) (queue, to, CL_TRUE, 0, total_size, contents, 0, NULL, event);
}

cl_int
clEnqueueWriteBuffer (cl_command_queue queue, cl_mem to, cl_bool blocking, size_t offset,
    size_t size, const void *bytes, WAITS)
{
  return write_region (queue, to, offset, size, bytes, count, waits, event);
}

cl_int
clEnqueueCopyBuffer (cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
    size_t offset, size_t size, WAITS)
{
  g_autofree char *bytes = g_malloc (size);
  cl_int status =
      clEnqueueReadBuffer (queue, from, CL_TRUE, from_offset, size, bytes, count, waits, NULL);

  return status ? status : write_region (queue, to, offset, size, bytes, 0, NULL, event);
}

cl_int
clEnqueueFillBuffer (cl_command_queue queue, cl_mem to, const void *pattern, size_t pattern_size,
    size_t offset, size_t size, WAITS)
{
  g_autofree char *bytes = g_malloc (size);

  for (size_t i = 0; i < size; i++)
    bytes[i] = ((const char *) pattern)[i % pattern_size];
  return write_region (queue, to, offset, size, bytes, count, waits, event);
}

/* A new buffer would inherit a freed one's initialization state, so none is freed. */
cl_int
clReleaseMemObject (cl_mem memory)
{
  return CL_SUCCESS;
}
