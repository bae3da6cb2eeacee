/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tables of numbers as text, for spreadsheets. Numbers do not depend on the locale. */
#pragma once

#include "gst/base/gstaccelstreaminfo.h"

G_BEGIN_DECLS

/* Whether @path ends in .csv, .tsv or .txt, in any letter case. */
ACCEL_API gboolean gst_accel_path_is_csv (const char *path);

/* Reads a file as one F64 frame of height by width, and returns its values for g_free().
 *
 * Cells are separated by commas, semicolons, tabs or spaces, and may be quoted. Where commas do not
 * separate, they may mark decimals. Empty rows, comments after "#", and title or header lines above
 * the numbers are skipped. @header, if not NULL, gets the last of those, in lower case and with
 * commas. An error names the file, the line and the cause. */
ACCEL_API double *gst_accel_csv_read (
    const char *path, GstAccelStreamInfo *stream, char **header, GError **error);

/* Frames of height 1 with an x axis are written as one line for each bin, after a header. Others
 * are grids without a header. Only the former use @seconds. */
ACCEL_API void gst_accel_csv_append_header (GString *text, const GstAccelStreamInfo *stream);
ACCEL_API void gst_accel_csv_append_frame (
    GString *text, const GstAccelStreamInfo *stream, gconstpointer frame, double seconds);

G_END_DECLS
