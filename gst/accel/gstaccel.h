/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The API for applications that share a device and its memory with the elements. */
#pragma once

#include "gst/accel/gstaccelcontext.h"
#include "gst/accel/gstaccelmemory.h"
