#pragma once

#include <gst/gst.h>

GST_ELEMENT_REGISTER_DECLARE (waterfall);
GST_ELEMENT_REGISTER_DECLARE (arrayfilesrc);
GST_ELEMENT_REGISTER_DECLARE (arrayfilesink);
