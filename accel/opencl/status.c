/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/opencl/private.h"

static const char *
get_status_name (cl_int status)
{
#define NAME(code) \
  case code: \
    return #code
  switch (status) {
    NAME (CL_DEVICE_NOT_AVAILABLE);
    NAME (CL_COMPILER_NOT_AVAILABLE);
    NAME (CL_MEM_OBJECT_ALLOCATION_FAILURE);
    NAME (CL_OUT_OF_RESOURCES);
    NAME (CL_OUT_OF_HOST_MEMORY);
    NAME (CL_BUILD_PROGRAM_FAILURE);
    NAME (CL_MAP_FAILURE);
    NAME (CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    NAME (CL_INVALID_VALUE);
    NAME (CL_INVALID_COMMAND_QUEUE);
    NAME (CL_INVALID_KERNEL_ARGS);
    NAME (CL_INVALID_WORK_GROUP_SIZE);
    NAME (CL_INVALID_BUFFER_SIZE);
    default:
      return "status";
  }
#undef NAME
}

gboolean
accel_cl_check (cl_int status, const char *action, GError **error)
{
  gboolean is_out_of_memory =
      status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;

  return status == CL_SUCCESS ||
      accel_fail (error, is_out_of_memory ? ACCEL_ERROR_NO_MEMORY : ACCEL_ERROR_DEVICE,
          "OpenCL failed to %s (%s %d)", action, get_status_name (status), status);
}

void
accel_cl_set_event (cl_event *slot, cl_event event)
{
  if (event)
    clRetainEvent (event);
  if (*slot)
    clReleaseEvent (*slot);
  *slot = event;
}

gboolean
accel_cl_wait (gpointer event, GError **error)
{
  cl_event handle = event;

  return !handle || accel_cl_check (clWaitForEvents (1, &handle), "finish its work", error);
}
