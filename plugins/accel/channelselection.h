/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The channels that dspconvert reads: a filter bank's bins, and those that select lists. */
#pragma once

#include "gst/base/gstaccelprocessor.h"

/* Makes output->stream the IQ stream that has a channel for each bin, if it is the complex output
 * of a filter bank. The frames keep their bytes. */
void convert_view_bins_as_channels (GstAccelOutputInfo *output);

/* Returns the guint32 indices that @text lists, which are channels of @stream. */
GArray *convert_parse_selection (
    const char *text, const GstAccelStreamInfo *stream, GError **error);

/* Leaves output->stream the channels at @indices, with their frequencies and positions. */
void convert_apply_selection (GstAccelOutputInfo *output, const GArray *indices);
