/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parses a YAML or an XML file as nested keys with lists of values. */
#pragma once

#include <glib.h>

typedef struct {
  char *name;
  guint line;
  guint index; /* among all keys of the file */
} GstAccelDocumentKey;

/* @keys is the path from the root to @value. */
typedef gboolean (*GstAccelDocumentFunc) (gpointer user_data, const GstAccelDocumentKey *keys,
    guint depth, const char *value, guint line, GError **error);

/* Calls @func for each value. An error names the file, the line and the cause. */
gboolean gst_accel_document_parse (
    const char *path, GstAccelDocumentFunc func, gpointer user_data, GError **error);
