/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "config.h"

#include "plugins/files/elements.h"

static gboolean
plugin_init (GstPlugin *plugin)
{
  return GST_ELEMENT_REGISTER (arrayfilesrc, plugin) &&
      GST_ELEMENT_REGISTER (arrayfilesink, plugin);
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, accelfiles,
    "NumPy and CSV files of arrays", plugin_init, VERSION, "LGPL", PACKAGE, PACKAGE_ORIGIN)
