/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What both base classes share: an element's operation, made from its properties and inputs, with
 * the device that runs it and the memory that it writes to. */
#pragma once

#include "gst/base/gstaccelelement.h"
#include "gst/base/gstacceloutputallocator.h"

G_BEGIN_DECLS

/* What an operation is made from. It is valid during the call. */
typedef struct {
  GstElement *element;
  gconstpointer properties; /* a snapshot of the element's struct of property members */
  const GstAccelStreamInfo *inputs;
  guint n_inputs;
  GstCaps *allowed; /* by downstream, within the source template */
  const GstAccelStreamInfo *previous_output; /* NULL at the start, or for a new media type */
} GstAccelOpRequest;

/* The sample rate in Hz that downstream allows for @stream, which is audio or IQ, and that is
 * nearest to @preferred. */
ACCEL_API double gst_accel_op_request_choose_rate (
    const GstAccelOpRequest *request, const GstAccelStreamInfo *stream, double preferred);

/* A rectangle in pixels, from the top left corner of a frame. */
typedef struct {
  double x, y, width, height;
} GstAccelRegion;

/* What an operation gives, in GStreamer's terms. Only the stream is required. */
typedef struct {
  GstAccelStreamInfo stream; /* starts as the first input */
  /* The input is a spectrum whose offsets count the output's samples, without its padding. */
  gboolean is_synthesis;

  /* Pixels move, so metas that hold positions are dropped, except regions of interest if there is a
   * map_region. That returns FALSE for a region that the output does not show. */
  gboolean changes_geometry;
  gboolean (*map_region) (const AccelOp *op, GstAccelRegion *region);

  /* Sees each input buffer before its frames are counted and processed. */
  gboolean (*read_metas) (AccelOp *op, GstBuffer *input, GError **error);
  /* Sees each output buffer last. It holds @n_frames from frame @first of the last process(). */
  void (*write_metas) (const AccelOp *op, GstBuffer *output, gsize first, gsize n_frames);
  /* Whether the bytes of @input already are its output. The operation then only skips them. */
  gboolean (*is_zero_copy) (const AccelOp *op, GstBuffer *input);

  /*< private >*/
  GValue frequencies; /* what the stream borrows until it has caps */
} GstAccelOutputInfo;

/* For create_op, once output->stream has its channel count: copies a frequency in Hz for each
 * channel from @frequencies, and sets the center frequency to the first. */
ACCEL_API void gst_accel_output_info_set_channel_frequencies (
    GstAccelOutputInfo *output, const double *frequencies);

typedef struct {
  const char *name; /* of the factory and the debug category */
  const char *long_name, *classification, *description;
  /* The struct in the instance that holds all property members: GST_ACCEL_PROPERTIES (Type). */
  gsize properties_offset, properties_size;
  gboolean needs_opencl;
  /* Returns an unprepared operation and fills in @output, or says what is invalid. It is called for
   * every change of a property or of the caps, so it does no device work and has no side effect. */
  AccelOp *(*create_op) (
      const GstAccelOpRequest *request, GstAccelOutputInfo *output, GError **error);
} GstAccelElementDesc;

#define GST_ACCEL_PROPERTIES(Type) \
  .properties_offset = G_STRUCT_OFFSET (Type, properties), \
  .properties_size = sizeof ((Type *) NULL)->properties

/* For class_init of a subclass of either base class. @desc is static. */
ACCEL_API void gst_accel_class_set_desc (GstElementClass *klass, const GstAccelElementDesc *desc);

typedef struct {
  AccelOp *op; /* NULL if there is none */
  GstAccelOutputInfo output;
  GstCaps *caps; /* of the output */
  GBytes *properties;
} GstAccelConfig;

typedef enum {
  GST_ACCEL_CHANGE_NONE,
  GST_ACCEL_CHANGE_UPDATE, /* the stream continues; the caps may differ, but not in shape or rate */
  GST_ACCEL_CHANGE_REPLACE, /* drain the operation, then call gst_accel_processor_commit() */
  GST_ACCEL_CHANGE_ERROR, /* the same, but an error was posted and the commit leaves no operation */
} GstAccelChange;

typedef struct {
  GstElement *element;
  const GstAccelElementDesc *desc;
  GstDebugCategory *debug;
  GstAccelDeviceSelector selector;
  GstAccelOutputAllocator allocator;
  gint stale; /* atomic: a property was set, so configure before the next buffer */

  GstAccelConfig config;
  GstClockTime latency; /* guarded by the object lock */

  /*< private >*/
  GstAccelConfig pending;
  GBytes *attempted; /* the properties at the last configure */
  GstAccelStreamInfo *inputs;
  guint n_inputs;
  GstCaps *input_caps;
} GstAccelProcessor;

/* For `constructed` and `finalize`. These also initialize and free the subclass's properties. */
void gst_accel_processor_init (GstAccelProcessor *self, GstElement *element, GstPad *srcpad);
void gst_accel_processor_clear (GstAccelProcessor *self);

/* Loads or frees the file properties, and releases the operation and the device. Posts an error if
 * it cannot start. */
gboolean gst_accel_processor_set_started (GstAccelProcessor *self, gboolean started);

/* A snapshot of the struct of property members. */
static inline GBytes *
gst_accel_processor_get_properties (const GstAccelProcessor *self)
{
  return gst_accel_properties_snapshot (
      self->element, self->desc->properties_offset, self->desc->properties_size);
}

/* Applies the current properties, @inputs and downstream's caps. @input_caps give the fields that
 * pass through. An invalid property change is one warning, and the previous values stay in force.
 */
GstAccelChange gst_accel_processor_configure (
    GstAccelProcessor *self, const GstAccelStreamInfo *inputs, guint n_inputs, GstCaps *input_caps);
void gst_accel_processor_commit (GstAccelProcessor *self);

/* Selects the device for @buffer, the first of @n_frames on @sinkpad, and prepares the operation
 * unless it is already. This may replace config.op. */
gboolean gst_accel_processor_prepare (
    GstAccelProcessor *self, GstPad *sinkpad, GstBuffer *buffer, gsize n_frames, GError **error);

/* Gives @output the metas of @input that still hold, and moves its regions of interest. @output
 * starts @elapsed later, which moves reference timestamps. */
void gst_accel_processor_copy_metas (
    const GstAccelProcessor *self, GstBuffer *output, GstBuffer *input, GstClockTimeDiff elapsed);

G_END_DECLS
