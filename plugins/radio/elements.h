/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/gst.h>

GST_ELEMENT_REGISTER_DECLARE (iqparse);
GST_ELEMENT_REGISTER_DECLARE (iqcorrect);
GST_ELEMENT_REGISTER_DECLARE (iqchannelizer);
GST_ELEMENT_REGISTER_DECLARE (iqdemod);
GST_ELEMENT_REGISTER_DECLARE (iqfilesrc);
GST_ELEMENT_REGISTER_DECLARE (iqfilesink);
GST_ELEMENT_REGISTER_DECLARE (soapysrc);
