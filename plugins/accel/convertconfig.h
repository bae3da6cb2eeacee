/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Selects the output of dspconvert from the caps that downstream allows. */
#pragma once

#include "gst/base/gstaccellayoutconverter.h"

gboolean convert_select_output (
    const GstAccelStreamInfo *input, GstCaps *allowed, GstAccelStreamInfo *output, GError **error);

/* @input as the conversion to @output reads it. A single row is reinterpreted as channels if the
 * output signal has that many. */
GstAccelStreamInfo convert_reshape_input (
    const GstAccelStreamInfo *input, const GstAccelStreamInfo *output);
