/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstaccelproperties.h"

#include <string.h>

#include "gst/base/gstaccelelement.h"

/* A property's ID is its index in the class's array of these, plus 1. */
typedef struct {
  GstAccelPropertySpec spec;
  void (*changed) (GObject *object, GParamSpec *pspec);
} Property;

typedef struct {
  GMutex lock; /* held while a file is loaded */
  gboolean started;
} LoaderState;

typedef struct {
  GArray *properties;
  gsize offset; /* of the members in the instance */
  guint64 members[];
} Snapshot;

static GQuark properties_quark (void);
G_DEFINE_QUARK (gst - accel - properties, properties)

/* The array ends with a zeroed element. */
#define FOR_EACH_SPEC(spec, properties) \
  for (const GstAccelPropertySpec *(spec) = get_first_spec (properties); (spec) && (spec)->pspec; \
       (spec) = &((Property *) (spec) + 1)->spec)

static const GstAccelPropertySpec *
get_first_spec (const GArray *properties)
{
  return properties ? (gpointer) properties->data : NULL;
}

static GArray *
get_properties (gpointer object)
{
  return g_type_get_qdata (G_OBJECT_TYPE (object), properties_quark ());
}

static gboolean
is_file_path (const GstAccelPropertySpec *spec)
{
  return spec->loader && G_IS_PARAM_SPEC_STRING (spec->pspec);
}

static gpointer
get_member (gpointer object, const GstAccelPropertySpec *spec)
{
  gpointer member = (guint8 *) object + spec->offset;

  return spec->loader && !is_file_path (spec) ? &((GstAccelFileProperty *) member)->data : member;
}

/* Strings are interned, so that equal ones have equal pointers. */
static void
store_value (gpointer member, const GValue *value)
{
  if (G_VALUE_HOLDS_STRING (value)) {
    const char *text = g_value_get_string (value);
    char *interned = text ? g_ref_string_new_intern (text) : NULL;

    g_clear_pointer ((char **) member, g_ref_string_release);
    *(char **) member = interned;
  } else if (G_VALUE_HOLDS_BOXED (value)) {
    gst_mini_object_replace (member, g_value_get_boxed (value));
  } else if (G_VALUE_HOLDS_DOUBLE (value)) {
    *(double *) member = g_value_get_double (value);
  } else if (G_VALUE_HOLDS_UINT64 (value)) {
    *(guint64 *) member = g_value_get_uint64 (value);
  } else if (G_VALUE_HOLDS_UINT (value)) {
    *(guint *) member = g_value_get_uint (value);
  } else if (G_VALUE_HOLDS_INT (value)) {
    *(gint *) member = g_value_get_int (value);
  } else {
    *(gint *) member =
        G_VALUE_HOLDS_ENUM (value) ? g_value_get_enum (value) : g_value_get_boolean (value);
  }
}

static void
replace_loaded (gpointer object, GstAccelFileProperty *file, GBytes *loaded)
{
  GST_OBJECT_LOCK (object);
  G_GNUC_UNUSED g_autoptr (GBytes) previous = file->loaded;
  file->loaded = loaded;
  GST_OBJECT_UNLOCK (object);
}

/* After a failure, the previous contents stay. */
static gboolean
load_file (gpointer object, gsize offset, GError **error)
{
  GstAccelFileProperty *file = G_STRUCT_MEMBER_P (object, offset);
  GBytes *loaded = NULL;

  GST_OBJECT_LOCK (object);
  gboolean use_path = file->path && *file->path && !(file->data && file->use_data);
  g_autofree char *path = use_path ? g_strdup (file->path) : NULL;
  g_autoptr (GstSample) data = !use_path && file->data ? gst_sample_ref (file->data) : NULL;
  GST_OBJECT_UNLOCK (object);

  FOR_EACH_SPEC (spec, get_properties (object)) {
    if (spec->offset != offset || is_file_path (spec) != use_path || !(path || data))
      continue;

    gpointer value = spec->loader->load (spec->pspec->name, path, data, error);
    if (!value)
      return FALSE;
    loaded = g_bytes_new_with_free_func (value, 1, spec->loader->free, value);
  }
  replace_loaded (object, file, loaded);
  return TRUE;
}

static void
gst_accel_properties_set (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  const Property *property = &g_array_index (get_properties (object), Property, id - 1);
  const GstAccelPropertySpec *spec = &property->spec;
  g_autoptr (GError) error = NULL;

  GST_OBJECT_LOCK (object);
  store_value (get_member (object, spec), value);
  if (spec->is_set_offset)
    G_STRUCT_MEMBER (gboolean, object, spec->is_set_offset) = TRUE;
  if (spec->loader)
    G_STRUCT_MEMBER (GstAccelFileProperty, object, spec->offset).use_data = !is_file_path (spec);
  GST_OBJECT_UNLOCK (object);

  if (spec->loader) {
    LoaderState *state = g_object_get_qdata (object, properties_quark ());

    g_mutex_lock (&state->lock);
    if (state->started)
      load_file (object, spec->offset, &error);
    g_mutex_unlock (&state->lock);
  }
  if (error)
    gst_accel_warn_rejected_change (GST_ELEMENT (object), error);
  if (property->changed)
    property->changed (object, pspec);
}

static void
gst_accel_properties_get (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  gconstpointer member =
      get_member (object, &g_array_index (get_properties (object), Property, id - 1).spec);

  GST_OBJECT_LOCK (object);
  if (G_VALUE_HOLDS_STRING (value))
    g_value_set_string (value, *(char *const *) member);
  else if (G_VALUE_HOLDS_BOXED (value))
    g_value_set_boxed (value, *(GstMiniObject *const *) member);
  else if (G_VALUE_HOLDS_DOUBLE (value))
    g_value_set_double (value, *(const double *) member);
  else if (G_VALUE_HOLDS_UINT64 (value))
    g_value_set_uint64 (value, *(const guint64 *) member);
  else if (G_VALUE_HOLDS_UINT (value))
    g_value_set_uint (value, *(const guint *) member);
  else if (G_VALUE_HOLDS_INT (value))
    g_value_set_int (value, *(const gint *) member);
  else if (G_VALUE_HOLDS_ENUM (value))
    g_value_set_enum (value, *(const gint *) member);
  else
    g_value_set_boolean (value, *(const gboolean *) member);
  GST_OBJECT_UNLOCK (object);
}

void
gst_accel_class_add_properties (GObjectClass *klass, const GstAccelPropertySpec *specs,
    guint n_specs, void (*changed) (GObject *object, GParamSpec *pspec))
{
  GArray *properties = g_type_get_qdata (G_TYPE_FROM_CLASS (klass), properties_quark ());

  if (!properties) {
    properties = g_array_new (TRUE, FALSE, sizeof (Property));
    g_type_set_qdata (G_TYPE_FROM_CLASS (klass), properties_quark (), properties);
  }
  klass->set_property = gst_accel_properties_set;
  klass->get_property = gst_accel_properties_get;
  for (guint i = 0; i < n_specs; i++) {
    g_array_append_vals (properties, &(Property){ specs[i], changed }, 1);
    g_object_class_install_property (klass, properties->len, specs[i].pspec);
  }
}

static void
free_loader_state (gpointer state)
{
  g_mutex_clear (&((LoaderState *) state)->lock);
  g_free (state);
}

void
gst_accel_properties_reset (gpointer object)
{
  FOR_EACH_SPEC (spec, get_properties (object))
    store_value (get_member (object, spec), g_param_spec_get_default_value (spec->pspec));
  if (!g_object_get_qdata (object, properties_quark ())) {
    LoaderState *state = g_new0 (LoaderState, 1);

    g_mutex_init (&state->lock);
    g_object_set_qdata_full (object, properties_quark (), state, free_loader_state);
  }
}

gboolean
gst_accel_properties_set_started (gpointer object, gboolean started, GError **error)
{
  LoaderState *state = g_object_get_qdata (object, properties_quark ());

  g_mutex_lock (&state->lock);
  FOR_EACH_SPEC (spec, get_properties (object))
    started = started && (!is_file_path (spec) || load_file (object, spec->offset, error));
  FOR_EACH_SPEC (spec, get_properties (object))
    if (!started && is_file_path (spec))
      replace_loaded (object, G_STRUCT_MEMBER_P (object, spec->offset), NULL);
  state->started = started;
  g_mutex_unlock (&state->lock);
  return started;
}

/* Takes or releases a reference to everything that the members of @snapshot point to. */
static void
update_references (Snapshot *snapshot, gboolean take)
{
  FOR_EACH_SPEC (spec, snapshot->properties) {
    gpointer *member = get_member ((guint8 *) snapshot->members - snapshot->offset, spec);
    GBytes *loaded = is_file_path (spec) ? ((GstAccelFileProperty *) member)->loaded : NULL;

    if (loaded)
      take ? (void) g_bytes_ref (loaded) : g_bytes_unref (loaded);
    if (G_IS_PARAM_SPEC_STRING (spec->pspec) && *member)
      take ? (void) g_ref_string_acquire (*member) : g_ref_string_release (*member);
    if (G_IS_PARAM_SPEC_BOXED (spec->pspec) && *member)
      take ? (void) gst_mini_object_ref (*member) : gst_mini_object_unref (*member);
  }
}

static void
free_snapshot (gpointer snapshot)
{
  update_references (snapshot, FALSE);
  g_free (snapshot);
}

static GBytes *
copy_members (gpointer object, gsize offset, gconstpointer members, gsize size)
{
  Snapshot *snapshot = g_malloc (sizeof (Snapshot) + size);

  *snapshot = (Snapshot){ get_properties (object), offset };
  memcpy (snapshot->members, members, size);
  update_references (snapshot, TRUE);
  return g_bytes_new_with_free_func (snapshot->members, size, free_snapshot, snapshot);
}

GBytes *
gst_accel_properties_snapshot (gpointer object, gsize offset, gsize size)
{
  GST_OBJECT_LOCK (object);
  GBytes *snapshot = copy_members (object, offset, G_STRUCT_MEMBER_P (object, offset), size);
  GST_OBJECT_UNLOCK (object);
  return snapshot;
}

GBytes *
gst_accel_properties_merge (
    gpointer object, gsize offset, GBytes *current, GBytes *rejected, GBytes *applied)
{
  gsize size = g_bytes_get_size (current);
  g_autofree guint8 *members = g_memdup2 (g_bytes_get_data (current, NULL), size);
  const guint8 *old = g_bytes_get_data (rejected, NULL), *valid = g_bytes_get_data (applied, NULL);

  FOR_EACH_SPEC (spec, get_properties (object)) {
    GParamSpec *pspec = spec->pspec;
    gsize start = spec->offset - offset, flag = spec->is_set_offset - offset;
    gsize length = spec->loader ? sizeof (GstAccelFileProperty)
        : G_IS_PARAM_SPEC_STRING (pspec) || G_IS_PARAM_SPEC_BOXED (pspec) ? sizeof (gpointer)
        : G_IS_PARAM_SPEC_DOUBLE (pspec)                                  ? sizeof (double)
        : G_IS_PARAM_SPEC_UINT64 (pspec)                                  ? sizeof (guint64)
                                                                          : sizeof (gint);

    if (memcmp (members + start, old + start, length) != 0)
      continue;
    memcpy (members + start, valid + start, length);
    if (spec->is_set_offset)
      memcpy (members + flag, valid + flag, sizeof (gboolean));
  }
  return copy_members (object, offset, members, size);
}
