/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Properties that are declared once, in a table, and stored in members of the instance. */
#pragma once

#include <gst/gst.h>

#include "accel/core/error.h"

G_BEGIN_DECLS

#define GST_ACCEL_PARAM_READY (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)
#define GST_ACCEL_PARAM_PLAYING \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)
#define GST_ACCEL_PARAM_CONTROLLABLE (GST_ACCEL_PARAM_PLAYING | GST_PARAM_CONTROLLABLE)

/* The member behind a path property and, optionally, a GstSample property that replaces it. The one
 * that was set last is loaded: at the start or, after it, in the thread that sets it, so that the
 * stream never waits for a file. */
typedef struct {
  char *path;
  GstSample *data;
  gboolean use_data;
  GBytes *loaded; /* see gst_accel_file_property_get_value() */
} GstAccelFileProperty;

typedef struct {
  /* Has either a @path or @data. @name is the property's, for error messages. */
  gpointer (*load) (const char *name, const char *path, GstSample *data, GError **error);
  GDestroyNotify free;
} GstAccelFileLoader;

/* The member is a gint for an enum, a read-only char * for a string, a GstAccelFileProperty with a
 * @loader, and otherwise the property's own type; boxed types are mini objects. The object lock
 * guards the members. */
typedef struct {
  GParamSpec *pspec;
  gsize offset; /* of the member in the instance */
  gsize is_set_offset; /* optional: of a gboolean that records that the property was set */
  const GstAccelFileLoader *loader;
} GstAccelPropertySpec;

/* Installs @specs on a final class, with the functions that set and get them; it may be called
 * several times. @changed, unless NULL, is called without the lock after one of them is set. */
ACCEL_API void gst_accel_class_add_properties (GObjectClass *klass,
    const GstAccelPropertySpec *specs, guint n_specs,
    void (*changed) (GObject *object, GParamSpec *pspec));

/* Stores the defaults: for instance_init, and for finalize to free the members. The two base
 * classes do both for their subclasses. */
ACCEL_API void gst_accel_properties_reset (gpointer object);

/* Loads the file properties or, if not @started, frees what they loaded. */
gboolean gst_accel_properties_set_started (gpointer object, gboolean started, GError **error);

/* A consistent copy of the @size bytes at @offset in @object, which include every property member.
 * Snapshots of the same values have the same bytes. */
ACCEL_API GBytes *gst_accel_properties_snapshot (gpointer object, gsize offset, gsize size);

/* A copy of the snapshot @current, in which each property that is the same as in @rejected has its
 * value from @applied instead. */
GBytes *gst_accel_properties_merge (
    gpointer object, gsize offset, GBytes *current, GBytes *rejected, GBytes *applied);

/* What the loader returned, or NULL if no file is set. It is valid as long as the snapshot. */
static inline gconstpointer
gst_accel_file_property_get_value (const GstAccelFileProperty *property)
{
  return property->loaded ? g_bytes_get_data (property->loaded, NULL) : NULL;
}

G_END_DECLS
