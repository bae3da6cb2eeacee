/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "config.h"

#include "plugins/accel/elements.h"

static gboolean
plugin_init (GstPlugin *plugin)
{
#ifdef HAVE_OPENCL
  if (!GST_ELEMENT_REGISTER (gpukernel, plugin))
    return FALSE;
#endif
  return GST_ELEMENT_REGISTER (gpufft, plugin) && GST_ELEMENT_REGISTER (gputranspose, plugin) &&
      GST_ELEMENT_REGISTER (dlutsample, plugin) && GST_ELEMENT_REGISTER (dlutwarp, plugin) &&
      GST_ELEMENT_REGISTER (dlutgather, plugin) && GST_ELEMENT_REGISTER (gpufir, plugin) &&
      GST_ELEMENT_REGISTER (gpuresample, plugin) && GST_ELEMENT_REGISTER (dspconvert, plugin) &&
      GST_DEVICE_PROVIDER_REGISTER (acceldeviceprovider, plugin);
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, accel,
    "Signal processing on the CPU or an OpenCL device", plugin_init, VERSION, "LGPL", PACKAGE,
    PACKAGE_ORIGIN)
