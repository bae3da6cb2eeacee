/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "config.h"

#include "plugins/view/elements.h"

static gboolean
plugin_init (GstPlugin *plugin)
{
  return GST_ELEMENT_REGISTER (waterfall, plugin);
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, accelview, "Images of spectra",
    plugin_init, VERSION, "LGPL", PACKAGE, PACKAGE_ORIGIN)
