/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstaccelstreaminfo.h"

#include <math.h>

static const char *const media_type_names[] = {
  [GST_ACCEL_MEDIA_AUDIO] = "audio/x-raw",
  [GST_ACCEL_MEDIA_IQ] = "application/x-iq",
  [GST_ACCEL_MEDIA_VIDEO] = "video/x-raw",
  [GST_ACCEL_MEDIA_ARRAY] = "application/x-array",
};

#define BIT(format) (1U << ACCEL_FORMAT_##format)
#define SIGNED_FORMATS (BIT (S8) | BIT (S16) | BIT (S32) | BIT (F32) | BIT (F64))

static const guint supported_formats[] = {
  [GST_ACCEL_MEDIA_AUDIO] = SIGNED_FORMATS | BIT (U8_CENTERED) | BIT (S24),
  [GST_ACCEL_MEDIA_IQ] = BIT (CU8) | BIT (CS8) | BIT (CS16) | BIT (CF32),

  [GST_ACCEL_MEDIA_ARRAY] = SIGNED_FORMATS | BIT (U8) | BIT (U16) | BIT (U32) | BIT (CF32),
};

static const GstAudioFormat audio_formats[ACCEL_N_FORMATS] = {
  [ACCEL_FORMAT_U8_CENTERED] = GST_AUDIO_FORMAT_U8,
  [ACCEL_FORMAT_S8] = GST_AUDIO_FORMAT_S8,
  [ACCEL_FORMAT_S16] = GST_AUDIO_FORMAT_S16,
  [ACCEL_FORMAT_S24] = GST_AUDIO_FORMAT_S24,
  [ACCEL_FORMAT_S32] = GST_AUDIO_FORMAT_S32,
  [ACCEL_FORMAT_F32] = GST_AUDIO_FORMAT_F32,
  [ACCEL_FORMAT_F64] = GST_AUDIO_FORMAT_F64,
};

typedef enum {
  FIELD_INT, /* at least 0 */
  FIELD_DOUBLE,
  FIELD_BOOLEAN,
  FIELD_NICK,
} FieldType;

/* The groups of fields that caps can have. */
enum {
  HAS_IQ = 1 << 0,
  HAS_ARRAY = 1 << 1,
  HAS_ITEM_RATE = 1 << 2,
  HAS_CENTER = 1 << 3,
  HAS_X = 1 << 4,
  HAS_Y = 1 << 5,
  HAS_QUANTITY = 1 << 6,
  HAS_SCALING = 1 << 7,
  HAS_SPECTRUM = 1 << 8,
  HAS_NORM = 1 << 9,
  HAS_KAISER = 1 << 10,
  HAS_AVERAGE = 1 << 11,
  HAS_BANK = 1 << 12,
  HAS_BANDWIDTH = 1 << 13,
};

typedef struct {
  const char *name;
  FieldType type;
  guint16 offset, groups;
  GType (*nicks) (void);
} Field;

#define AT(member) G_STRUCT_OFFSET (GstAccelStreamInfo, member)

static const Field fields[] = {
  { "channels", FIELD_INT, AT (channels), HAS_IQ | HAS_ARRAY, NULL },
  { "height", FIELD_INT, AT (height), HAS_ARRAY, NULL },
  { "width", FIELD_INT, AT (width), HAS_ARRAY, NULL },
  { "rate", FIELD_DOUBLE, AT (rate), HAS_IQ, NULL },
  { "item-rate", FIELD_DOUBLE, AT (rate), HAS_ITEM_RATE, NULL },
  { "center-frequency", FIELD_DOUBLE, AT (center_frequency), HAS_IQ | HAS_CENTER, NULL },
  { "bandwidth", FIELD_DOUBLE, AT (bandwidth), HAS_BANDWIDTH, NULL },
  { "quantity", FIELD_NICK, AT (quantity), HAS_QUANTITY, gst_accel_output_get_type },
  { "scaling", FIELD_NICK, AT (scaling), HAS_SCALING, gst_accel_scaling_get_type },
  { "x-unit", FIELD_NICK, AT (x.unit), HAS_X, gst_accel_axis_unit_get_type },
  { "x-start", FIELD_DOUBLE, AT (x.start), HAS_X, NULL },
  { "x-step", FIELD_DOUBLE, AT (x.step), HAS_X, NULL },
  { "x-wraps", FIELD_BOOLEAN, AT (x.wraps), HAS_X, NULL },
  { "y-unit", FIELD_NICK, AT (y.unit), HAS_Y, gst_accel_axis_unit_get_type },
  { "y-start", FIELD_DOUBLE, AT (y.start), HAS_Y, NULL },
  { "y-step", FIELD_DOUBLE, AT (y.step), HAS_Y, NULL },
  { "y-wraps", FIELD_BOOLEAN, AT (y.wraps), HAS_Y, NULL },
  { "origin", FIELD_NICK, AT (spectrum.origin), HAS_SPECTRUM, gst_accel_media_type_get_type },
  { "rate", FIELD_DOUBLE, AT (spectrum.rate), HAS_SPECTRUM, NULL },
  { "dimensions", FIELD_INT, AT (spectrum.dimensions), HAS_SPECTRUM, NULL },
  { "size", FIELD_INT, AT (spectrum.size), HAS_SPECTRUM, NULL },
  { "hop", FIELD_INT, AT (spectrum.hop), HAS_SPECTRUM, NULL },
  { "taps-per-bin", FIELD_INT, AT (spectrum.taps_per_bin), HAS_BANK, NULL },
  { "window", FIELD_NICK, AT (spectrum.window), HAS_SPECTRUM, gst_accel_window_get_type },
  { "kaiser-beta", FIELD_DOUBLE, AT (spectrum.kaiser_beta), HAS_KAISER, NULL },
  { "shift", FIELD_BOOLEAN, AT (spectrum.shift), HAS_SPECTRUM, NULL },
  { "norm", FIELD_NICK, AT (spectrum.norm), HAS_NORM, gst_accel_norm_get_type },
  { "average", FIELD_INT, AT (spectrum.average), HAS_AVERAGE, NULL },
  { "average-mode", FIELD_NICK, AT (spectrum.average_mode), HAS_AVERAGE,
      gst_accel_average_mode_get_type },
};

GstAccelStreamInfo
gst_accel_stream_info_make (GstAccelMediaType media_type, AccelFormat format)
{
  return (GstAccelStreamInfo){ .media_type = media_type,
    .format = format,
    .channels = 1,
    .height = 1,
    .width = 1,
    .quantity = GST_ACCEL_QUANTITY_NONE,
    .spectrum = { .dimensions = 1, .average = 1, .kaiser_beta = 8.6 } };
}

gboolean
gst_accel_format_parse (
    GstAccelMediaType media_type, const char *name, AccelFormat *format, GError **error)
{
  g_autoptr (GString) choices = g_string_new (NULL);

  for (AccelFormat f = 0; f < ACCEL_N_FORMATS; f++) {
    if (!(supported_formats[media_type] & 1U << f))
      continue;
    if (name && g_ascii_strcasecmp (name, accel_format_info (f)->name) == 0) {
      *format = f;
      return TRUE;
    }
    g_string_append_printf (choices, "%s%s", choices->len ? ", " : "", accel_format_info (f)->name);
  }
  if (!name)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "The sample format is missing: set format to one of %s", choices->str);
  return accel_fail (error, ACCEL_ERROR_INVALID, "Unknown format \"%s\": set format to one of %s",
      name, choices->str);
}

static double
get_array_frequency (const GValue *array, gint index)
{
  return g_value_get_double (gst_value_array_get_value (array, index));
}

double
gst_accel_stream_info_get_channel_frequency (const GstAccelStreamInfo *stream, gint channel)
{
  if (!gst_accel_stream_info_has_channel_frequencies (stream))
    return stream->center_frequency;

  double first = get_array_frequency (stream->frequencies.array, 0),
         frequency = get_array_frequency (stream->frequencies.array, channel);
  return stream->center_frequency == first ? frequency
                                           : stream->center_frequency + (frequency - first);
}

void
gst_accel_stream_info_borrow_frequencies (GstAccelStreamInfo *stream, const GValue *array)
{
  GstAccelFrequencies *frequencies = &stream->frequencies;

  *frequencies =
      (GstAccelFrequencies){ array, array ? (gint) gst_value_array_get_size (array) : 0 };
  if (frequencies->length > 0)
    stream->center_frequency = get_array_frequency (array, 0);
  for (gint c = 0; c < frequencies->length; c++) {
    double value = get_array_frequency (array, c);
    guint64 bits = 0;

    /* Each step is a bijection, so a change of one frequency always changes the hash. */
    memcpy (&bits, &value, sizeof bits);
    bits = (frequencies->hash + bits + 1) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
    frequencies->hash = bits ^ bits >> 32;
  }
}

void
gst_accel_array_append_frequencies (GValue *array, const double *frequencies, gint count)
{
  for (gint i = 0; i < count; i++) {
    GValue value = G_VALUE_INIT;

    g_value_set_double (g_value_init (&value, G_TYPE_DOUBLE), frequencies[i]);
    gst_value_array_append_and_take_value (array, &value);
  }
}

static gboolean
read_frequencies (GstAccelStreamInfo *stream, const GstStructure *s, GError **error)
{
  const GValue *array = gst_structure_get_value (s, GST_ACCEL_CHANNEL_FREQUENCIES);
  double center = stream->center_frequency;

  if (!array)
    return TRUE;

  gboolean is_valid =
      GST_VALUE_HOLDS_ARRAY (array) && gst_value_array_get_size (array) == (guint) stream->channels;
  for (gint c = 0; is_valid && c < stream->channels; c++)
    is_valid = G_VALUE_HOLDS_DOUBLE (gst_value_array_get_value (array, c)) &&
        isfinite (get_array_frequency (array, c));
  if (!is_valid)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "channel-frequencies in the caps must have a finite double for each of channels=%d: write "
        "it as channel-frequencies=<446.1e6,446.2e6>",
        stream->channels);
  gst_accel_stream_info_borrow_frequencies (stream, array);
  return center == stream->center_frequency || !gst_structure_has_field (s, "center-frequency") ||
      accel_fail (error, ACCEL_ERROR_INVALID,
          "center-frequency=%.15g in the caps is not the first of channel-frequencies, %.15g: make "
          "them equal",
          center, stream->center_frequency);
}

static void
write_frequencies (GstStructure *s, const GstAccelStreamInfo *stream)
{
  GValue array = G_VALUE_INIT;

  gst_value_array_init (&array, stream->channels);
  for (gint c = 0; c < stream->channels; c++)
    gst_accel_array_append_frequencies (
        &array, &(double){ gst_accel_stream_info_get_channel_frequency (stream, c) }, 1);
  gst_structure_take_value (s, GST_ACCEL_CHANNEL_FREQUENCIES, &array);
}

static gboolean
read_nick (const Field *field, const char *nick, gint *to)
{
  g_autoptr (GEnumClass) values = g_type_class_ref (field->nicks ());
  const GEnumValue *found = nick ? g_enum_get_value_by_nick (values, nick) : NULL;

  if (!found || found->value < 0)
    return FALSE;
  *to = found->value;
  return TRUE;
}

static gboolean
read_field (const GstStructure *s, const Field *field, gpointer to, GError **error)
{
  const char *name = field->name;

  switch (field->type) {
    case FIELD_INT:
      return (gst_structure_get_int (s, name, to) && *(gint *) to >= 0) ||
          accel_fail (
              error, ACCEL_ERROR_INVALID, "%s in the caps must be an (int) of 0 or more", name);
    case FIELD_DOUBLE:
      return (gst_structure_get_double (s, name, to) && isfinite (*(double *) to)) ||
          accel_fail (error, ACCEL_ERROR_INVALID,
              "%s in the caps must be a finite double: write it as %s=(double)2400000 or %s=2.4e6",
              name, name, name);
    case FIELD_BOOLEAN:
      return gst_structure_get_boolean (s, name, to) ||
          accel_fail (error, ACCEL_ERROR_INVALID, "%s in the caps must be true or false", name);
    default:
      return read_nick (field, gst_structure_get_string (s, name), to) ||
          accel_fail (error, ACCEL_ERROR_INVALID, "%s in the caps has an unknown value", name);
  }
}

static void
write_field (GstStructure *s, const Field *field, gconstpointer from)
{
  if (field->type == FIELD_DOUBLE)
    gst_structure_set (s, field->name, G_TYPE_DOUBLE, *(const double *) from, NULL);
  else if (field->type == FIELD_NICK)
    gst_structure_set (s, field->name, G_TYPE_STRING,
        gst_accel_enum_get_nick (field->nicks (), *(const gint *) from), NULL);
  else
    gst_structure_set (s, field->name, field->type == FIELD_INT ? G_TYPE_INT : G_TYPE_BOOLEAN,
        *(const gint *) from, NULL);
}

static gboolean
read_iq_or_array (GstAccelStreamInfo *stream, const GstStructure *s, GError **error)
{
  gboolean iq = stream->media_type == GST_ACCEL_MEDIA_IQ;
  const char *origin_video = gst_structure_get_string (s, "origin-video");

  if (!gst_accel_format_parse (
          stream->media_type, gst_structure_get_string (s, "format"), &stream->format, error))
    return FALSE;
  for (const Field *field = fields; field < fields + G_N_ELEMENTS (fields); field++)
    if ((field->groups & (iq ? HAS_IQ | HAS_BANDWIDTH : ~HAS_IQ)) &&
        gst_structure_has_field (s, field->name) &&
        !read_field (s, field, (guint8 *) stream + field->offset, error))
      return FALSE;

  if (iq && !(stream->rate > 0))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "The IQ caps give no sample rate: add one, such as rate=2.4e6, or use iqparse");
  if (!iq && !gst_structure_has_field (s, "width"))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "The array caps give no width: add the length of a row, such as width=1024");
  if (stream->rate < 0 || stream->spectrum.rate < 0)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "A rate in the caps is negative: item-rate=%g, rate=%g", stream->rate,
        stream->spectrum.rate);
  if (stream->bandwidth < 0)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "bandwidth=%g in the caps is negative: give a width in Hz, or omit it", stream->bandwidth);
  if (!read_frequencies (stream, s, error))
    return FALSE;
  if (stream->spectrum.origin != GST_ACCEL_MEDIA_VIDEO)
    return TRUE;

  g_autoptr (GstCaps) video = origin_video ? gst_caps_from_string (origin_video) : NULL;
  return (video && gst_caps_is_fixed (video) && gst_video_info_from_caps (&stream->video, video)) ||
      accel_fail (error, ACCEL_ERROR_INVALID, "origin-video in the caps must hold raw video caps");
}

static gboolean
read_audio (GstAccelStreamInfo *stream, const GstCaps *caps)
{
  const GstStructure *s = gst_caps_get_structure (caps, 0);
  const char *name = gst_structure_get_string (s, "format");
  GstAudioFormat format = name ? gst_audio_format_from_string (name) : GST_AUDIO_FORMAT_UNKNOWN;
  gint rate = 0;

  while (stream->format < ACCEL_N_FORMATS && audio_formats[stream->format] != format)
    stream->format++;
  gst_structure_get_int (s, "rate", &rate);
  stream->rate = rate;
  stream->planar = g_strcmp0 (gst_structure_get_string (s, "layout"), "non-interleaved") == 0;
  return format != GST_AUDIO_FORMAT_UNKNOWN && stream->format < ACCEL_N_FORMATS && rate > 0 &&
      gst_structure_get_int (s, "channels", &stream->channels);
}

static gboolean
read_video (GstAccelStreamInfo *stream, const GstCaps *caps)
{
  GstVideoInfo *info = &stream->video;

  if (!gst_video_info_from_caps (info, caps))
    return FALSE;
  /* GStreamer 1.22 overwrites the siting when it fills in a missing colorimetry. */
  const char *siting = gst_structure_get_string (gst_caps_get_structure (caps, 0), "chroma-site");
  if (siting)
    info->chroma_site = gst_video_chroma_site_from_string (siting);

  guint depth = GST_VIDEO_INFO_COMP_DEPTH (info, 0);
  stream->format = depth <= 8 ? ACCEL_FORMAT_U8
      : depth == 10           ? ACCEL_FORMAT_U10_HIGH
                              : ACCEL_FORMAT_U16;
  stream->channels = GST_VIDEO_INFO_IS_RGB (info) ? 3 : 1;
  stream->width = info->width;
  stream->height = info->height;
  stream->rate = info->fps_d > 0 ? (double) info->fps_n / info->fps_d : 0;
  return TRUE;
}

GstAccelMediaType
gst_accel_media_type_from_structure (const GstStructure *structure)
{
  GstAccelMediaType media_type = GST_ACCEL_MEDIA_ARRAY;

  while (media_type != GST_ACCEL_MEDIA_NONE &&
      !gst_structure_has_name (structure, media_type_names[media_type]))
    media_type--;
  return media_type;
}

gboolean
gst_accel_caps_has_media_type (const GstCaps *caps, GstAccelMediaType media_type)
{
  for (guint i = 0; i < gst_caps_get_size (caps); i++)
    if (gst_accel_media_type_from_structure (gst_caps_get_structure (caps, i)) == media_type)
      return TRUE;
  return FALSE;
}

gboolean
gst_accel_stream_info_from_caps (GstAccelStreamInfo *stream, const GstCaps *caps, GError **error)
{
  const GstStructure *s = gst_caps_get_structure (caps, 0);
  gboolean known = FALSE;

  *stream = gst_accel_stream_info_make (gst_accel_media_type_from_structure (s), 0);
  if (stream->media_type == GST_ACCEL_MEDIA_AUDIO) {
    known = read_audio (stream, caps);
  } else if (stream->media_type == GST_ACCEL_MEDIA_VIDEO) {
    known = read_video (stream, caps);
  } else if (stream->media_type != GST_ACCEL_MEDIA_NONE) {
    known = read_iq_or_array (stream, s, error);
    if (!known)
      return FALSE;
  }
  if (!known) {
    g_autofree char *text = gst_caps_to_string (caps);

    return accel_fail (
        error, ACCEL_ERROR_INVALID, "These caps are incomplete or unsupported: %s", text);
  }
  gst_structure_get (s, "channel-mask", GST_TYPE_BITMASK, &stream->channel_mask, NULL);

  double bytes = (double) stream->channels * stream->height * stream->width *
      accel_format_info (stream->format)->bytes;
  return (bytes > 0 && bytes <= GST_ACCEL_MAX_FRAME_SIZE) ||
      accel_fail (error, ACCEL_ERROR_INVALID,
          "Invalid frame shape: channels=%d, height=%d, width=%d; a frame must be neither empty "
          "nor over the limit of 2 GiB",
          stream->channels, stream->height, stream->width);
}

static guint
get_array_groups (const GstAccelStreamInfo *stream)
{
  const GstAccelSpectrum *spectrum = &stream->spectrum;
  gboolean is_level = accel_fft_output_is_level (stream->quantity);
  guint groups = HAS_ARRAY;

  groups |= stream->rate > 0 ? HAS_ITEM_RATE : 0;
  groups |=
      stream->center_frequency != 0 || spectrum->origin == GST_ACCEL_MEDIA_IQ ? HAS_CENTER : 0;
  groups |= stream->x.unit != GST_ACCEL_AXIS_UNIT_NONE ? HAS_X : 0;
  groups |= stream->y.unit != GST_ACCEL_AXIS_UNIT_NONE ? HAS_Y : 0;
  groups |= stream->quantity != GST_ACCEL_QUANTITY_NONE ? HAS_QUANTITY : 0;
  groups |= is_level ? HAS_SCALING : 0;
  if (spectrum->origin == GST_ACCEL_MEDIA_NONE)
    return groups;
  groups |= spectrum->window == ACCEL_WINDOW_KAISER ? HAS_KAISER : 0;
  groups |= spectrum->taps_per_bin > 1 ? HAS_BANK : 0;
  groups |= spectrum->average != 1 ? HAS_AVERAGE : 0;
  return groups | HAS_SPECTRUM | (is_level ? 0 : HAS_NORM);
}

static GstCaps *
make_iq_or_array_caps (const GstAccelStreamInfo *stream)
{
  gboolean iq = stream->media_type == GST_ACCEL_MEDIA_IQ;
  guint groups =
      (iq ? HAS_IQ : get_array_groups (stream)) | (stream->bandwidth > 0 ? HAS_BANDWIDTH : 0);
  GstStructure *s = gst_structure_new (media_type_names[stream->media_type], "format",
      G_TYPE_STRING, accel_format_info (stream->format)->name, NULL);

  for (const Field *field = fields; field < fields + G_N_ELEMENTS (fields); field++)
    if (field->groups & groups)
      write_field (s, field, (const guint8 *) stream + field->offset);
  if (gst_accel_stream_info_has_channel_frequencies (stream))
    write_frequencies (s, stream);
  if (!iq && stream->spectrum.origin == GST_ACCEL_MEDIA_VIDEO) {
    g_autoptr (GstCaps) video = gst_video_info_to_caps (&stream->video);
    g_autofree char *text = gst_caps_to_string (video);

    gst_structure_set (s, "origin-video", G_TYPE_STRING, text, NULL);
  }
  return gst_caps_new_full (s, NULL);
}

GstCaps *
gst_accel_stream_info_to_caps (const GstAccelStreamInfo *stream)
{
  gboolean audio = stream->media_type == GST_ACCEL_MEDIA_AUDIO;

  if (stream->media_type == GST_ACCEL_MEDIA_VIDEO)
    return gst_video_info_to_caps (&stream->video);

  GstCaps *caps = !audio
      ? make_iq_or_array_caps (stream)
      : gst_caps_new_simple (media_type_names[stream->media_type], "format", G_TYPE_STRING,
            gst_audio_format_to_string (audio_formats[stream->format]), "layout", G_TYPE_STRING,
            stream->planar ? "non-interleaved" : "interleaved", "rate", G_TYPE_INT,
            (gint) lround (stream->rate), "channels", G_TYPE_INT, stream->channels, NULL);
  if (stream->channel_mask || (audio && stream->channels > 2))
    gst_caps_set_simple (caps, "channel-mask", GST_TYPE_BITMASK, stream->channel_mask, NULL);
  return caps;
}

gboolean
gst_accel_stream_info_is_equal (const GstAccelStreamInfo *a, const GstAccelStreamInfo *b)
{
  GstAccelStreamInfo copies[] = { *a, *b };

  /* The hashes stand for the arrays, which may have been freed. */
  copies[0].frequencies.array = copies[1].frequencies.array = NULL;

  g_autoptr (GstCaps) first = gst_accel_stream_info_to_caps (&copies[0]),
                      second = gst_accel_stream_info_to_caps (&copies[1]);
  return gst_caps_is_equal (first, second) &&
      gst_accel_stream_info_get_frequency_hash (a) == gst_accel_stream_info_get_frequency_hash (b);
}

gboolean
gst_accel_stream_info_has_same_shape (const GstAccelStreamInfo *a, const GstAccelStreamInfo *b)
{
  return a->media_type == b->media_type && a->format == b->format && a->channels == b->channels &&
      a->height == b->height && a->width == b->width && a->rate == b->rate &&
      a->planar == b->planar &&
      (a->media_type != GST_ACCEL_MEDIA_VIDEO || a->video.finfo == b->video.finfo);
}

static gboolean
copy_unknown_field (GQuark id, const GValue *value, gpointer structure)
{
  static const char *const others[] = { "format", "layout", "channel-mask", "origin-video",
    "framerate", "max-framerate", "pixel-aspect-ratio", "interlace-mode", "field-order",
    "colorimetry", "chroma-site", "multiview-mode", "multiview-flags", "views",
    GST_ACCEL_CHANNEL_FREQUENCIES, NULL };
  const char *name = g_quark_to_string (id);

  for (const Field *field = fields; field < fields + G_N_ELEMENTS (fields); field++)
    if (g_str_equal (field->name, name))
      return TRUE;
  if (!g_strv_contains (others, name))
    gst_structure_id_set_value (structure, id, value);
  return TRUE;
}

void
gst_accel_caps_copy_unknown_fields (GstCaps *caps, const GstCaps *from)
{
  gst_structure_foreach (
      gst_caps_get_structure (from, 0), copy_unknown_field, gst_caps_get_structure (caps, 0));
}

char *
gst_accel_caps_to_message (const GstCaps *caps)
{
  g_autoptr (GstCaps) copy = gst_caps_copy (caps);

  gst_structure_remove_field (gst_caps_get_structure (copy, 0), GST_ACCEL_CHANNEL_FREQUENCIES);
  return gst_caps_to_string (copy);
}

gsize
gst_accel_stream_info_get_frame_size (const GstAccelStreamInfo *stream)
{
  if (stream->media_type == GST_ACCEL_MEDIA_VIDEO)
    return stream->video.size;
  return (gsize) accel_format_info (stream->format)->bytes * stream->channels * stream->height *
      stream->width;
}

GstClockTimeDiff
gst_accel_frames_to_time (gint64 count, double rate)
{
  gint64 integer_rate = rate >= 1 && rate < 0x1p33 ? (gint64) rate : 0;

  /* An integer rate needs no floating point, which is slow in long doubles. */
  if (integer_rate > 0 && (double) integer_rate == rate && count >= 0 &&
      count / integer_rate < G_MAXINT32)
    return count / integer_rate * (gint64) GST_SECOND +
        (count % integer_rate * (gint64) GST_SECOND + integer_rate / 2) / integer_rate;

  long double time = (long double) count * GST_SECOND / rate;

  return fabsl (time) < 0x1p62L ? (GstClockTimeDiff) (time + (time < 0 ? -0.5L : 0.5L))
                                : (count < 0 ? -1 : 1) * (G_MAXINT64 / 2);
}
