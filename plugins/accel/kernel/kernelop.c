/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plugins/accel/kernel/kernelop.h"

#include <string.h>

#include "gst/base/gstaccellayoutconverter.h"
#include "gst/formats/gstaccelarray.h"
#include "gst/formats/gstacceltext.h"

#define OUTPUT GST_ACCEL_MAX_INPUTS
#define FAIL(error, ...) accel_fail (error, ACCEL_ERROR_INVALID, __VA_ARGS__)

/* The compiled kernel, and its arguments for the streams. */
typedef struct {
  AccelKernel *kernel;
  GHashTable *builtins; /* the names of the numbers that are not parameters */
  struct {
    const AccelArg *arg; /* NULL for an input that the kernel does not read */
    gsize length; /* elements of the argument's type in one frame */
    GstAccelLayoutConverter *converter;
  } streams[OUTPUT + 1];
} Binding;

typedef struct {
  AccelOp parent;
  KernelOpDesc desc;
  guint n_inputs;
  GstAccelStreamInfo streams[OUTPUT + 1];
  Binding binding;
  gsize n_frames; /* of the last launch; 0 before the first */
} KernelOp;

static const AccelArg *
find_arg (const KernelOp *self, const char *name, AccelArgKind kind)
{
  const AccelArg *arg = NULL;

  for (guint i = 0; (arg = accel_kernel_get_arg (self->binding.kernel, i)); i++)
    if (arg->kind == kind && g_str_equal (arg->name, name))
      break;
  return arg;
}

/* Does nothing if the kernel has no such argument. */
static gboolean
set_builtin (KernelOp *self, const char *name, double value, GError **error)
{
  const AccelArg *arg = find_arg (self, name, ACCEL_ARG_NUMBER);

  if (arg)
    g_hash_table_add (self->binding.builtins, (gpointer) arg->name);
  return !arg || accel_kernel_set_number (self->binding.kernel, name, value, error);
}

static gboolean
set_shape (KernelOp *self, const char *prefix, const gsize shape[4], GError **error)
{
  static const char *const axes[] = { "channels", "height", "width", "length" };

  for (guint i = 0; i < G_N_ELEMENTS (axes); i++) {
    g_autofree char *name = prefix ? g_strconcat (prefix, "_", axes[i], NULL) : g_strdup (axes[i]);

    if (!set_builtin (self, name, (double) shape[i], error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
bind_stream (KernelOp *self, guint index, const AccelArg *arg, GError **error)
{
  static const char *const types[ACCEL_N_FORMATS] = { [ACCEL_FORMAT_U8] = "uchar",
    [ACCEL_FORMAT_S8] = "char",
    [ACCEL_FORMAT_U16] = "ushort",
    [ACCEL_FORMAT_S16] = "short",
    [ACCEL_FORMAT_U32] = "uint",
    [ACCEL_FORMAT_S32] = "int",
    [ACCEL_FORMAT_F32] = "float",
    [ACCEL_FORMAT_F64] = "double" };
  const GstAccelStreamInfo *stream = &self->streams[index];
  const AccelFormatInfo *format = accel_format_info (stream->format);
  AccelFormat raw = format->storage == ACCEL_FORMAT_S24 ? ACCEL_FORMAT_S32 : format->storage;
  gsize n_values = gst_accel_layout_count_packed_values (stream);
  gsize channels = stream->media_type == GST_ACCEL_MEDIA_VIDEO
      ? GST_VIDEO_INFO_COMP_PSTRIDE (&stream->video, 0) / format->bytes
      : (guint) stream->channels;

  if (arg->format != raw && arg->format != ACCEL_FORMAT_F32 && arg->format != ACCEL_FORMAT_F64)
    return FAIL (error,
        "Kernel argument \"%s\" points to %s, and its stream is %s: make it %s, or %s", arg->name,
        arg->type, format->name, types[raw],
        index == OUTPUT ? "set output-caps" : "convert the stream with dspconvert");
  if (n_values % arg->lanes != 0)
    return FAIL (error,
        "Kernel argument \"%s\" points to %s, and a frame of its stream has %" G_GSIZE_FORMAT
        " values: use a vector size that divides them",
        arg->name, arg->type, n_values);
  self->binding.streams[index].arg = arg;
  self->binding.streams[index].length = n_values / arg->lanes;
  self->binding.streams[index].converter = gst_accel_layout_converter_new_packed (
      self->parent.client, stream, arg->format, index == OUTPUT);
  return set_shape (self, index == OUTPUT ? NULL : arg->name,
      (gsize[]){ channels, stream->height, stream->width, n_values / arg->lanes }, error);
}

/* A kernel that takes no dimension of an input is assumed to index it like the output. */
static gboolean
bind_input (KernelOp *self, guint index, GError **error)
{
  g_autofree char *name = g_strdup_printf ("in%u", index);
  const AccelArg *arg = find_arg (self, name, ACCEL_ARG_INPUT);
  guint n_builtins = g_hash_table_size (self->binding.builtins);

  if (!arg && index == 0)
    arg = find_arg (self, "in", ACCEL_ARG_INPUT);
  if (!arg)
    return index == 0 ||
        FAIL (error, "The kernel has no argument \"global const TYPE *%s\" for the pad sink_%u",
            name, index);
  if (!bind_stream (self, index, arg, error))
    return FALSE;

  gsize length = self->binding.streams[index].length,
        output_length = self->binding.streams[OUTPUT].length;
  return length >= output_length || g_hash_table_size (self->binding.builtins) > n_builtins ||
      FAIL (error,
          "Kernel argument \"%s\" has %" G_GSIZE_FORMAT " elements for each %" G_GSIZE_FORMAT
          " of \"out\": give them the same shape, or add the argument \"uint %s_length\" and stay "
          "within it",
          arg->name, length, output_length, arg->name);
}

/* Returns alternating names and values. A value may contain commas. */
static GStrv
split_pairs (const char *text, const char *property, GError **error)
{
  g_autofree char *trimmed = g_strstrip (g_strdup (text ? text : ""));
  g_auto (GStrv) tokens =
      g_regex_split_simple ("(?:^|[,;\\s]+)([A-Za-z_]\\w*)\\s*=\\s*", trimmed, G_REGEX_RAW, 0);

  if (!*tokens || !**tokens)
    return g_strdupv (tokens + (*tokens != NULL));

  g_autofree char *excerpt = gst_accel_text_excerpt (trimmed);
  FAIL (error, "Invalid %s=\"%s\": it must be a list such as \"a=…,b=…\"", property, excerpt);
  return NULL;
}

static gpointer
load_arrays (const char *name, const char *text, GstSample *data, GError **error)
{
  g_auto (GStrv) pairs = split_pairs (text, name, error);
  g_autoptr (GHashTable) arrays = g_hash_table_new_full (
      g_str_hash, g_str_equal, g_free, (GDestroyNotify) gst_accel_array_unref);

  for (char **pair = pairs; pair && pair[0] && pair[1]; pair += 2) {
    GstAccelArray *array = gst_accel_array_load (pair[1], error);

    if (!array)
      return NULL;
    g_hash_table_insert (arrays, g_strdup (pair[0]), array);
  }
  return pairs ? g_steal_pointer (&arrays) : NULL;
}

const GstAccelFileLoader kernel_arrays_loader = { load_arrays,
  (GDestroyNotify) g_hash_table_unref };

static gboolean
bind_array (KernelOp *self, const char *name, const GstAccelArray *array, GError **error)
{
  const AccelArg *arg = find_arg (self, name, ACCEL_ARG_INPUT);
  guint components = accel_format_info (array->format)->parts;
  gsize count = array->count * components;

  if (arg && arg->lanes % components != 0)
    return GST_ACCEL_ARRAY_FAIL (
        array, error, "it is complex, so \"%s\" must point to float2 or double2", name);

  g_autofree double *values = accel_try_alloc (count, sizeof (double), error);
  for (gsize i = 0; values && i < count; i++)
    values[i] = gst_accel_array_get_value (array, i);
  return values && accel_kernel_set_array (self->binding.kernel, name, values, count, error) &&
      arg &&
      set_shape (self, name,
          (gsize[]){
              array->items * array->channels, array->height, array->width, count / arg->lanes },
          error);
}

static gboolean
bind_arrays (KernelOp *self, GError **error)
{
  GHashTable *arrays = (GHashTable *) self->desc.arrays;
  g_autoptr (GList) names = arrays ? g_hash_table_get_keys (arrays) : NULL;
  const AccelArg *arg = NULL;

  for (const GList *name = names; name; name = name->next)
    if (!bind_array (self, name->data, g_hash_table_lookup (arrays, name->data), error))
      return FALSE;
  for (guint i = 0; (arg = accel_kernel_get_arg (self->binding.kernel, i)); i++) {
    gboolean bound = arg->kind == ACCEL_ARG_NUMBER || arg->kind == ACCEL_ARG_OWN ||
        (arrays && g_hash_table_contains (arrays, arg->name));

    for (guint s = 0; s <= OUTPUT; s++)
      bound |= self->binding.streams[s].arg == arg;
    if (!bound && arg->kind == ACCEL_ARG_INPUT)
      return FAIL (error,
          "Kernel argument \"%s\" is unbound: name it in0, in1… and link that pad, or set "
          "arrays=%s=FILE",
          arg->name, arg->name);
    if (!bound)
      return FAIL (error,
          "The kernel may write to \"%s\", which is not \"out\": make it const, or declare it "
          "with #pragma accel scratch %s[SIZE]",
          arg->name, arg->name);
  }
  return TRUE;
}

static gboolean
set_parameter (KernelOp *self, const char *name, const char *text, GError **error)
{
  g_autofree char *excerpt = gst_accel_text_excerpt (text);
  double value = 0;

  if (g_hash_table_contains (self->binding.builtins, name))
    return FAIL (error, "\"%s\" comes from the stream: remove it from parameters", name);
  if (strchr (text, ',') || !gst_accel_text_number (text, &value))
    return FAIL (
        error, "Invalid parameter %s=\"%s\": it must be a number such as 0.5", name, excerpt);
  return accel_kernel_set_number (self->binding.kernel, name, value, error);
}

/* After a failure, some parameters may have changed. */
static gboolean
set_parameters (KernelOp *self, const char *text, GError **error)
{
  g_auto (GStrv) pairs = split_pairs (text, "parameters", error);
  const Binding *binding = &self->binding;
  const AccelArg *arg = NULL;

  if (!pairs)
    return FALSE;
  for (char **pair = pairs; pair[0] && pair[1]; pair += 2)
    if (!set_parameter (self, pair[0], pair[1], error))
      return FALSE;
  for (guint i = 0; (arg = accel_kernel_get_arg (binding->kernel, i)); i++)
    if (arg->kind == ACCEL_ARG_NUMBER && !g_hash_table_contains (binding->builtins, arg->name) &&
        !g_strv_contains ((const char *const *) pairs, arg->name))
      return FAIL (error, "Kernel argument \"%s\" has no value: set parameters=\"%s=…\"", arg->name,
          arg->name);
  return accel_kernel_check_sizes (binding->kernel,
      MAX (self->n_frames, 1) * binding->streams[OUTPUT].length, self->n_frames > 0, error);
}

static gboolean
kernel_op_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  KernelOp *self = (KernelOp *) op;
  g_autofree char *origin = g_filename_display_name (self->desc.path ? self->desc.path : "source");

  self->binding.builtins = g_hash_table_new (g_str_hash, g_str_equal);
  self->binding.kernel =
      accel_kernel_new (op->client, self->desc.source, origin, self->desc.name, error);
  if (!self->binding.kernel)
    return FALSE;

  const AccelArg *out = find_arg (self, "out", ACCEL_ARG_OUTPUT),
                 *count = find_arg (self, "count", ACCEL_ARG_NUMBER),
                 *position = find_arg (self, "position", ACCEL_ARG_NUMBER);
  if (!out)
    return FAIL (error, "The kernel has no argument \"global TYPE *out\"");
  if ((count && count->sizes_state) || (position && position->sizes_state))
    return FAIL (error, "The size of a kernel's state cannot depend on count or position");
  if (position && position->format != ACCEL_N_FORMATS)
    return FAIL (error, "Kernel argument \"position\" must be a ulong: a long stream overflows %s",
        position->type);
  if (!bind_stream (self, OUTPUT, out, error))
    return FALSE;
  for (guint i = 0; i < self->n_inputs; i++)
    if (!bind_input (self, i, error))
      return FALSE;
  return set_builtin (self, "rate", self->streams[OUTPUT].rate, error) &&
      set_builtin (self, "count", (double) MAX (self->n_frames, 1), error) &&
      set_builtin (self, "position", 0, error) && bind_arrays (self, error) &&
      set_parameters (self, self->desc.parameters, error);
}

static void
kernel_op_finalize (AccelOp *op)
{
  Binding *binding = &((KernelOp *) op)->binding;

  for (guint i = 0; i <= OUTPUT; i++)
    g_clear_pointer (&binding->streams[i].converter, gst_accel_layout_converter_free);
  g_clear_pointer (&binding->builtins, g_hash_table_unref);
  g_clear_pointer (&binding->kernel, accel_kernel_free);
}

static gssize
kernel_op_process (AccelOp *op, const AccelChunk *inputs, const AccelChunk *output, GError **error)
{
  KernelOp *self = (KernelOp *) op;
  const Binding *binding = &self->binding;

  for (guint i = 0; i <= OUTPUT; i++) {
    AccelSpan span = { 0 };

    if (binding->streams[i].arg &&
        !(gst_accel_layout_converter_map_packed (
              binding->streams[i].converter, i == OUTPUT ? output : &inputs[i], &span, error) &&
            accel_kernel_set_span (binding->kernel, binding->streams[i].arg->name, span, error)))
      return -1;
  }

  self->n_frames = output->n_frames;

  gboolean ok = set_builtin (self, "count", (double) output->n_frames, error) &&
      set_builtin (self, "position", (double) op->n_input, error) &&
      accel_kernel_run (
          binding->kernel, output->n_frames * binding->streams[OUTPUT].length, error) &&
      gst_accel_layout_converter_unpack (binding->streams[OUTPUT].converter, output, error);
  return ok ? (gssize) output->n_frames : -1;
}

static void
kernel_op_reset (AccelOp *op, guint64 position)
{
  accel_kernel_reset (((KernelOp *) op)->binding.kernel);
}

static gboolean
kernel_op_update (AccelOp *op, AccelOp *target, GError **error)
{
  KernelOp *self = (KernelOp *) op, *next = (KernelOp *) target;
  gboolean same_kernel = g_str_equal (self->desc.source, next->desc.source) &&
      g_strcmp0 (self->desc.name, next->desc.name) == 0 && self->desc.arrays == next->desc.arrays;

  if (!same_kernel) {
    next->n_frames = self->n_frames;
    if (!accel_op_prepare (target, op->client, error))
      return FALSE;

    Binding previous = self->binding;
    self->binding = next->binding;
    next->binding = previous;
  } else if (!set_parameters (self, next->desc.parameters, error)) {
    set_parameters (self, self->desc.parameters, NULL);
    return FALSE;
  }
  self->desc = next->desc;
  return TRUE;
}

AccelOp *
kernel_op_new (const KernelOpDesc *desc, const GstAccelStreamInfo *inputs, guint n_inputs,
    const GstAccelStreamInfo *output)
{
  static const AccelOpClass klass = { "kernel", kernel_op_prepare, kernel_op_finalize,
    .process = kernel_op_process, .reset = kernel_op_reset, .update = kernel_op_update };
  KernelOp *self = accel_op_new (&klass, sizeof *self);

  accel_op_set_info (&self->parent, &(AccelOpInfo){ output->format, output->channels });
  self->desc = *desc;
  self->n_inputs = n_inputs;
  memcpy (self->streams, inputs, n_inputs * sizeof *inputs);
  self->streams[OUTPUT] = *output;
  return &self->parent;
}
