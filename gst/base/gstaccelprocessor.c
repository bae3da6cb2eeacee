/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstaccelprocessor.h"

#include <math.h>

#include "gst/base/gstaccelvideo.h"

#define GST_CAT_DEFAULT self->debug

typedef struct {
  const GstAccelElementDesc *desc;
  GstDebugCategory *debug;
} ClassData;

/* The inputs that a configuration is made for, and how they compare with the current ones. */
typedef struct {
  const GstAccelStreamInfo *infos;
  guint count;
  GstCaps *caps;
  gboolean same_shape, equal;
} Inputs;

static GQuark class_data_quark (void);
G_DEFINE_QUARK (gst - accel - class - data, class_data)

void
gst_accel_class_set_desc (GstElementClass *klass, const GstAccelElementDesc *desc)
{
  ClassData *data = g_new0 (ClassData, 1);

  data->desc = desc;
  GST_DEBUG_CATEGORY_INIT (data->debug, desc->name, 0, desc->long_name);
  g_type_set_qdata (G_TYPE_FROM_CLASS (klass), class_data_quark (), data);
  gst_element_class_set_static_metadata (
      klass, desc->long_name, desc->classification, desc->description, GST_ACCEL_AUTHOR);
}

void
gst_accel_processor_init (GstAccelProcessor *self, GstElement *element, GstPad *srcpad)
{
  const ClassData *data = g_type_get_qdata (G_OBJECT_TYPE (element), class_data_quark ());

  self->element = self->selector.element = element;
  self->desc = data->desc;
  self->debug = self->selector.debug = data->debug;
  self->selector.needs_opencl = data->desc->needs_opencl;
  self->allocator = (GstAccelOutputAllocator){ .pad = srcpad, .selector = &self->selector };
  gst_accel_properties_reset (element);
}

void
gst_accel_processor_clear (GstAccelProcessor *self)
{
  gst_accel_processor_set_started (self, FALSE);
  gst_accel_device_selector_clear (&self->selector);
  gst_accel_properties_reset (self->element);
}

static void
clear_config (GstAccelConfig *config)
{
  g_clear_pointer (&config->op, accel_op_free);
  g_clear_pointer (&config->properties, g_bytes_unref);
  gst_clear_caps (&config->caps);
}

gboolean
gst_accel_processor_set_started (GstAccelProcessor *self, gboolean started)
{
  GError *error = NULL;

  clear_config (&self->pending);
  gst_accel_processor_commit (self);
  g_clear_pointer (&self->attempted, g_bytes_unref);
  g_clear_pointer (&self->inputs, g_free);
  gst_clear_caps (&self->input_caps);
  started = gst_accel_properties_set_started (self->element, started, &error);
  gst_accel_device_selector_set_started (&self->selector, started);
  if (error)
    gst_accel_post_error (self->element, error);
  return !error;
}

void
gst_accel_output_info_set_channel_frequencies (
    GstAccelOutputInfo *output, const double *frequencies)
{
  g_value_unset (&output->frequencies);
  gst_value_array_init (&output->frequencies, output->stream.channels);
  gst_accel_array_append_frequencies (&output->frequencies, frequencies, output->stream.channels);
  gst_accel_stream_info_borrow_frequencies (&output->stream, &output->frequencies);
}

double
gst_accel_op_request_choose_rate (
    const GstAccelOpRequest *request, const GstAccelStreamInfo *stream, double preferred)
{
  g_autoptr (GstCaps) filter = gst_accel_stream_info_to_caps (stream);
  double nearest = INFINITY;

  gst_structure_remove_field (gst_caps_get_structure (filter, 0), "rate");

  g_autoptr (GstCaps) allowed =
      gst_caps_make_writable (gst_caps_intersect (request->allowed, filter));
  for (guint i = 0; i < gst_caps_get_size (allowed); i++) {
    GstStructure *structure = gst_caps_get_structure (allowed, i);
    double rate = preferred;
    gint integer = 0;

    if (!gst_structure_has_field (structure, "rate"))
      return preferred;
    gst_structure_fixate_field_nearest_double (structure, "rate", preferred);
    gst_structure_fixate_field_nearest_int (
        structure, "rate", (gint) MIN (round (preferred), G_MAXINT));
    if (!gst_structure_get_double (structure, "rate", &rate) &&
        gst_structure_get_int (structure, "rate", &integer))
      rate = integer;
    if (fabs (rate - preferred) < fabs (nearest - preferred))
      nearest = rate;
  }
  return isfinite (nearest) ? nearest : preferred;
}

/* Makes self->pending. */
static gboolean
create_config (GstAccelProcessor *self, GBytes *properties, const Inputs *inputs, GError **error)
{
  GstAccelConfig *config = &self->pending;
  g_autoptr (GstCaps) template = gst_pad_get_pad_template_caps (self->allocator.pad);
  g_autoptr (GstCaps) allowed = gst_pad_peer_query_caps (self->allocator.pad, template);
  gboolean has_previous =
      self->config.caps && self->inputs->media_type == inputs->infos->media_type;
  GstAccelOpRequest request = { self->element, g_bytes_get_data (properties, NULL), inputs->infos,
    inputs->count, allowed, has_previous ? &self->config.output.stream : NULL };

  clear_config (config);
  config->output = (GstAccelOutputInfo){ inputs->infos[0] };
  config->op = self->desc->create_op (&request, &config->output, error);
  config->caps = config->op ? gst_accel_stream_info_to_caps (&config->output.stream) : NULL;
  g_value_unset (&config->output.frequencies);
  if (!config->op)
    return FALSE;
  config->properties = g_bytes_ref (properties);
  if (inputs->caps)
    gst_accel_caps_copy_unknown_fields (config->caps, inputs->caps);
  gst_accel_stream_info_borrow_frequencies (&config->output.stream,
      gst_structure_get_value (
          gst_caps_get_structure (config->caps, 0), GST_ACCEL_CHANNEL_FREQUENCIES));
  return TRUE;
}

static void
update_latency (GstAccelProcessor *self)
{
  double rate = self->inputs[0].rate;
  GstClockTime latency =
      rate > 0 ? gst_accel_frames_to_time (self->config.op->info.latency, rate) : 0;

  GST_OBJECT_LOCK (self->element);
  gboolean changed = latency != self->latency;
  self->latency = latency;
  GST_OBJECT_UNLOCK (self->element);
  if (changed)
    gst_element_post_message (self->element, gst_message_new_latency (GST_OBJECT (self->element)));
}

static GstAccelChange
try_properties (GstAccelProcessor *self, GBytes *properties, const Inputs *inputs, GError **error)
{
  GstAccelConfig *current = &self->config, *next = &self->pending;

  if (!create_config (self, properties, inputs, error))
    return GST_ACCEL_CHANGE_ERROR;

  gboolean same_caps = current->op && gst_caps_is_equal (next->caps, current->caps);
  if (same_caps && inputs->equal && g_bytes_equal (properties, current->properties))
    return GST_ACCEL_CHANGE_NONE;
  if (!same_caps && !gst_pad_peer_query_accept_caps (self->allocator.pad, next->caps)) {
    g_autofree char *text = gst_accel_caps_to_message (next->caps);

    accel_fail (error, ACCEL_ERROR_INVALID,
        "Downstream does not accept the output caps %s: put a converter such as dspconvert after "
        "this element, or change its properties%s",
        text,
        next->output.stream.media_type == GST_ACCEL_MEDIA_IQ
            ? ". In a caps filter, an IQ rate is a double, such as 48e3"
            : "");
    return GST_ACCEL_CHANGE_ERROR;
  }
  if (!current->op || !current->op->client)
    return GST_ACCEL_CHANGE_REPLACE;

  if (inputs->same_shape &&
      gst_accel_stream_info_has_same_shape (&current->output.stream, &next->output.stream) &&
      accel_op_update (&current->op, &next->op, error)) {
    GstAccelConfig previous = *current;

    *current = *next;
    current->op = previous.op;
    previous.op = next->op;
    *next = previous;
    return GST_ACCEL_CHANGE_UPDATE;
  }
  /* Preparing before the drain lets the current operation continue after a failure. */
  gboolean can_fall_back = inputs->equal || !g_bytes_equal (properties, current->properties);
  return *error || (can_fall_back && !accel_op_prepare (next->op, current->op->client, error))
      ? GST_ACCEL_CHANGE_ERROR
      : GST_ACCEL_CHANGE_REPLACE;
}

/* After the properties in @current were rejected with @error: applies those that were set since an
 * earlier rejection or, failing that, the ones in force. */
static GstAccelChange
fall_back (GstAccelProcessor *self, GBytes *current, const Inputs *inputs, const GError *error)
{
  g_autoptr (GBytes) applied = g_bytes_ref (self->config.properties);
  g_autoptr (GBytes) merged = gst_accel_properties_merge (
      self->element, self->desc->properties_offset, current, self->attempted, applied);
  g_autoptr (GError) merged_error = NULL;
  gboolean is_new = !g_bytes_equal (merged, applied);
  GstAccelChange change = is_new && !g_bytes_equal (merged, current)
      ? try_properties (self, merged, inputs, &merged_error)
      : GST_ACCEL_CHANGE_ERROR;

  if (change != GST_ACCEL_CHANGE_ERROR)
    return change;

  g_autoptr (GError) ignored = NULL;
  change = try_properties (self, applied, inputs, &ignored);
  if (change != GST_ACCEL_CHANGE_ERROR && is_new)
    gst_accel_warn_rejected_change (self->element, merged_error ? merged_error : error);
  return change;
}

GstAccelChange
gst_accel_processor_configure (
    GstAccelProcessor *self, const GstAccelStreamInfo *infos, guint n_inputs, GstCaps *input_caps)
{
  gboolean comparable = self->config.op && n_inputs == self->n_inputs;
  Inputs inputs = { infos, n_inputs, input_caps, comparable, comparable };
  g_autoptr (GError) error = NULL;

  for (guint i = 0; comparable && i < n_inputs; i++) {
    inputs.same_shape &= gst_accel_stream_info_has_same_shape (&infos[i], &self->inputs[i]);
    inputs.equal &= gst_accel_stream_info_is_equal (&infos[i], &self->inputs[i]);
  }
  g_atomic_int_set (&self->stale, FALSE);

  g_autoptr (GBytes) properties = gst_accel_processor_get_properties (self);
  GstAccelChange change = try_properties (self, properties, &inputs, &error);
  if (error && self->config.op && !g_bytes_equal (properties, self->config.properties))
    change = fall_back (self, properties, &inputs, error);

  g_clear_pointer (&self->attempted, g_bytes_unref);
  self->attempted = g_steal_pointer (&properties);
  g_free (self->inputs);
  self->inputs = g_memdup2 (infos, n_inputs * sizeof *infos);
  self->n_inputs = n_inputs;
  gst_caps_replace (&self->input_caps, input_caps);

  if (change != GST_ACCEL_CHANGE_REPLACE)
    clear_config (&self->pending);
  if (change == GST_ACCEL_CHANGE_ERROR)
    gst_accel_post_error (self->element, g_steal_pointer (&error));
  if (change == GST_ACCEL_CHANGE_UPDATE) {
    GST_DEBUG_OBJECT (self->element, "Updated %s without a drain: %" GST_PTR_FORMAT,
        self->config.op->klass->name, self->config.caps);
    update_latency (self);
  }
  return change;
}

void
gst_accel_processor_commit (GstAccelProcessor *self)
{
  gst_accel_output_allocator_wait_idle (&self->allocator, NULL);
  gst_accel_output_allocator_reset (&self->allocator);
  clear_config (&self->config);
  self->config = self->pending;
  self->pending = (GstAccelConfig){ 0 };
  if (!self->config.op)
    return;
  GST_INFO_OBJECT (self->element, "Negotiated %s from %" GST_PTR_FORMAT " to %" GST_PTR_FORMAT,
      self->config.op->klass->name, self->input_caps, self->config.caps);
  update_latency (self);
}

gboolean
gst_accel_processor_prepare (
    GstAccelProcessor *self, GstPad *sinkpad, GstBuffer *buffer, gsize n_frames, GError **error)
{
  if (self->config.op->client)
    return TRUE;

  Inputs inputs = { self->inputs, self->n_inputs, self->input_caps };
  double cost = self->config.op->info.cost, rate = 0;
  for (guint i = 0; i < self->n_inputs; i++)
    rate = MAX (rate, self->inputs[i].rate);
  if (!gst_accel_device_selector_select (&self->selector,
          &(GstAccelWorkload){ sinkpad, buffer, cost * (double) n_frames, cost * rate }, error))
    return FALSE;
  while (!accel_op_prepare (self->config.op, self->selector.client, error)) {
    /* An operation is prepared only once, so the next attempt needs a new one. */
    g_clear_pointer (&self->config.op, accel_op_free);
    if (create_config (self, self->config.properties, &inputs, NULL))
      gst_accel_processor_commit (self);
    if (!self->config.op || !gst_accel_device_selector_fall_back (&self->selector, *error))
      return FALSE;
    g_clear_error (error);
  }
  return TRUE;
}

static void
map_region_meta (
    const GstAccelConfig *config, GstBuffer *output, GstVideoRegionOfInterestMeta *meta)
{
  /* Detectors let boxes start left of the frame or above it, which the unsigned fields wrap. */
  GstAccelRegion region = { (gint) meta->x, (gint) meta->y, meta->w, meta->h };
  gboolean is_kept = gst_accel_region_is_patch_source (meta)
      ? !config->op->info.fans_out
      : config->output.map_region && config->output.map_region (config->op, &region);

  if (is_kept)
    gst_accel_buffer_add_region (output, meta, &region);
}

void
gst_accel_processor_copy_metas (
    const GstAccelProcessor *self, GstBuffer *output, GstBuffer *input, GstClockTimeDiff elapsed)
{
  static const char *const geometry[] = { GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
    GST_META_TAG_VIDEO_ORIENTATION_STR, NULL };
  gboolean same_geometry = !self->config.output.changes_geometry;
  GstMetaTransformCopy copy = { FALSE, 0, -1 };
  gpointer state = NULL;

  for (GstMeta *meta = NULL; (meta = gst_buffer_iterate_meta (input, &state));) {
    const char *const *tag = gst_meta_api_type_get_tags (meta->info->api);

    while (same_geometry && tag && *tag && g_strv_contains (geometry, *tag))
      tag++;
    if (meta->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE && !same_geometry)
      map_region_meta (&self->config, output, (GstVideoRegionOfInterestMeta *) meta);
    else if (meta->info->transform_func && (!tag || !*tag) &&
        meta->info->api != GST_VIDEO_CROP_META_API_TYPE)
      meta->info->transform_func (
          output, meta, input, g_quark_from_static_string ("gst-copy"), &copy);
  }
  state = NULL;
  for (GstMeta *meta = NULL; (meta = gst_buffer_iterate_meta_filtered (
                                  output, &state, GST_REFERENCE_TIMESTAMP_META_API_TYPE));) {
    GstReferenceTimestampMeta *reference = (GstReferenceTimestampMeta *) meta;

    reference->timestamp = elapsed < 0 && reference->timestamp < (GstClockTime) -elapsed
        ? 0
        : reference->timestamp + elapsed;
    if (GST_CLOCK_TIME_IS_VALID (reference->duration))
      reference->duration = GST_BUFFER_DURATION (output);
  }
}
