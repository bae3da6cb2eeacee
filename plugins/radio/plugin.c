/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "config.h"

#include "plugins/radio/elements.h"

static gboolean
plugin_init (GstPlugin *plugin)
{
  gboolean ok = GST_ELEMENT_REGISTER (iqparse, plugin) &&
      GST_ELEMENT_REGISTER (iqcorrect, plugin) && GST_ELEMENT_REGISTER (iqchannelizer, plugin) &&
      GST_ELEMENT_REGISTER (iqdemod, plugin);

#ifdef HAVE_IQ_FILES
  ok = ok && GST_ELEMENT_REGISTER (iqfilesrc, plugin) && GST_ELEMENT_REGISTER (iqfilesink, plugin);
#endif
#ifdef HAVE_SOAPY
  ok = ok && GST_ELEMENT_REGISTER (soapysrc, plugin);
#endif
  return ok;
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, accelradio,
    "Radio samples: receivers, files and demodulation", plugin_init, VERSION, "LGPL", PACKAGE,
    PACKAGE_ORIGIN)
