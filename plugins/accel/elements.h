#pragma once

#include <gst/gst.h>

GST_ELEMENT_REGISTER_DECLARE (gpufft);
GST_ELEMENT_REGISTER_DECLARE (gputranspose);
GST_ELEMENT_REGISTER_DECLARE (dspconvert);
