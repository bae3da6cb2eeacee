/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Validates and applies a radio's settings. Many drivers ignore an unsupported value, or report it
 * as if it were in use. */
#include <math.h>

#include "plugins/radio/receiverprivate.h"

/* A retune by at most this fraction of the rate, such as a Doppler correction, discards nothing. */
#define MAX_FINE_RETUNE 1e-4
/* The relative difference at which a value still matches a limit of a range. */
#define RANGE_TOLERANCE 1e-6

#define CHECK_SETTING(status, error, name, value) \
  ((status) == 0 || \
      FAIL (error, GST_RESOURCE_ERROR_SETTINGS, "The radio rejected " name "=%g", value))

typedef struct {
  char **names;
  gsize count;
} NameList;

static void
name_list_clear (NameList *list)
{
  SoapySDRStrings_clear (&list->names, list->count);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (NameList, name_list_clear)

/* The driver's spelling of @name, or NULL. */
static const char *
name_list_find (const NameList *list, const char *name)
{
  for (gsize i = 0; i < list->count; i++)
    if (g_ascii_strcasecmp (list->names[i], name) == 0)
      return list->names[i];
  return NULL;
}

/* Replaces @value by the nearest in the ranges that @get_ranges reports, if there are any. Fails if
 * that is another value. */
static gboolean
snap_to_ranges (Receiver *self, __typeof__ (SoapySDRDevice_getSampleRateRange) *get_ranges,
    const char *property, double *value, GError **error)
{
  gsize count = 0;
  SoapySDRRange *ranges = get_ranges (RX (self), &count);
  g_autoptr (GString) choices = g_string_new (NULL);
  double requested = *value;

  for (gsize i = 0; i < count; i++) {
    double nearest = CLAMP (requested, ranges[i].minimum, ranges[i].maximum);

    if (i == 0 || fabs (nearest - requested) < fabs (*value - requested))
      *value = nearest;
    g_string_append_printf (choices, "%s%.10g", i ? ", " : "", ranges[i].minimum);
    if (ranges[i].maximum > ranges[i].minimum)
      g_string_append_printf (choices, " to %.10g", ranges[i].maximum);
  }
  SoapySDR_free (ranges);
  return fabs (*value - requested) <= RANGE_TOLERANCE * requested ||
      accel_fail (error, ACCEL_ERROR_INVALID, "Unsupported %s=%.10g: the radio supports %s",
          property, requested, choices->str);
}

/* The stream is stopped first, which many radios require. */
static gboolean
set_rate (Receiver *self, double rate, GError **error)
{
  if (!snap_to_ranges (self, SoapySDRDevice_getSampleRateRange, "rate", &rate, error))
    return FALSE;
  receiver_stop (self);
  if (CHECK_SETTING (SoapySDRDevice_setSampleRate (RX (self), rate), error, "rate", rate)) {
    self->rate = SoapySDRDevice_getSampleRate (RX (self));
    return TRUE;
  }
  /* RTL-SDR's driver has stored the rate that failed. */
  if (self->rate > 0)
    SoapySDRDevice_setSampleRate (RX (self), self->rate);
  return FALSE;
}

/* Airspy's driver starts with a rate that only some of its radios have. */
static gboolean
select_default_rate (Receiver *self, GError **error)
{
  double rate = self->rate = SoapySDRDevice_getSampleRate (RX (self));

  return !(rate > 0) ||
      snap_to_ranges (self, SoapySDRDevice_getSampleRateRange, "rate", &rate, NULL) ||
      set_rate (self, rate, error);
}

static gboolean
set_antenna (Receiver *self, const char *name, GError **error)
{
  g_auto (NameList) antennas = { 0 };

  antennas.names = SoapySDRDevice_listAntennas (RX (self), &antennas.count);

  const char *found = name_list_find (&antennas, name);
  if (found)
    return SoapySDRDevice_setAntenna (RX (self), found) == 0 ||
        FAIL (error, GST_RESOURCE_ERROR_SETTINGS, "The radio rejected antenna=%s", name);

  g_autoptr (GString) choices = g_string_new (NULL);
  for (gsize i = 0; i < antennas.count; i++)
    g_string_append_printf (choices, "%s%s", i ? ", " : "", antennas.names[i]);
  return accel_fail (error, ACCEL_ERROR_INVALID,
      "The radio has no antenna \"%s\": set antenna to one of %s", name, choices->str);
}

/* Some drivers list the correction in ppm as a frequency component, CORR, which SoapySDR would add
 * to the frequency in Hz. */
static double
get_frequency (Receiver *self)
{
  g_auto (NameList) components = { 0 };
  double frequency = 0;

  components.names = SoapySDRDevice_listFrequencies (RX (self), &components.count);

  const char *correction = name_list_find (&components, "CORR");
  if (!correction)
    frequency = SoapySDRDevice_getFrequency (RX (self));
  for (gsize i = 0; correction && i < components.count; i++)
    if (components.names[i] != correction)
      frequency += SoapySDRDevice_getFrequencyComponent (RX (self), components.names[i]);
  if (self->tuning_error == 0)
    return frequency;
  /* Tuning in steps of 1 Hz would otherwise show in the caps. */
  frequency *= 1 + self->tuning_error;
  return fabs (frequency - self->target_frequency) < 1 ? self->target_frequency : frequency;
}

/* Without the argument, SoapySDR would set CORR to the remainder of the frequency. */
static int
tune_radio (Receiver *self, double frequency)
{
  SoapySDRKwargs arguments = { 1, (char *[]){ (char *) "CORR" }, (char *[]){ (char *) "IGNORE" } };

  return SoapySDRDevice_setFrequency (RX (self),
      self->tuning_error == 0 ? frequency : round (frequency / (1 + self->tuning_error)),
      &arguments);
}

/* RTL-SDR tunes beyond its reported range, as with direct sampling, and reports a failure. */
static gboolean
set_frequency (Receiver *self, double frequency, GError **error)
{
  if (!self->is_rtl_sdr &&
      !snap_to_ranges (
          self, SoapySDRDevice_getFrequencyRange, "center-frequency", &frequency, error))
    return FALSE;
  if (CHECK_SETTING (tune_radio (self, frequency), error, "center-frequency", frequency)) {
    self->target_frequency = frequency;
    return TRUE;
  }
  /* The tuner may have lost its lock. */
  if (self->target_frequency > 0)
    tune_radio (self, self->target_frequency);
  return FALSE;
}

/* What the driver cannot correct, such as a fraction of 1 ppm, is corrected by tuning. */
static gboolean
set_ppm (Receiver *self, double ppm, GError **error)
{
  double remainder = ppm, previous_error = self->tuning_error;

  if (SoapySDRDevice_hasFrequencyCorrection (RX (self))) {
    if (!CHECK_SETTING (SoapySDRDevice_setFrequencyCorrection (RX (self), ppm), error, "ppm", ppm))
      return FALSE;
    remainder -= SoapySDRDevice_getFrequencyCorrection (RX (self));
  }
  self->tuning_error = remainder * 1e-6;
  return self->tuning_error == previous_error || self->target_frequency <= 0 ||
      CHECK_SETTING (tune_radio (self, self->target_frequency), error, "ppm", ppm);
}

static gboolean
reject_gain (Receiver *self, const NameList *elements, const char *entry, GError **error)
{
  g_autoptr (GString) choices = g_string_new (elements->count ? NULL : "none");

  for (gsize i = 0; i < elements->count; i++) {
    SoapySDRRange range = SoapySDRDevice_getGainElementRange (RX (self), elements->names[i]);

    g_string_append_printf (choices, "%s%s (%g to %g)", i ? ", " : "", elements->names[i],
        range.minimum, range.maximum);
  }
  return accel_fail (error, ACCEL_ERROR_INVALID,
      "Invalid entry \"%s\" in gains: expected NAME=VALUE, and the radio's gain elements are: %s",
      entry, choices->str);
}

/* Validates each entry of @gains, which may be NULL, and sets it unless @is_dry_run. */
static gboolean
set_element_gains (Receiver *self, const NameList *elements, const char *gains, gboolean is_dry_run,
    GError **error)
{
  g_auto (GStrv) entries = g_strsplit (gains ? gains : "", ",", -1);

  for (char **entry = entries; *entry; entry++) {
    g_auto (GStrv) fields = g_strsplit (g_strstrip (*entry), "=", 2);
    const char *name =
        fields[0] && fields[1] ? name_list_find (elements, g_strstrip (fields[0])) : NULL;
    char *end = NULL;

    if (!name)
      return reject_gain (self, elements, *entry, error);

    SoapySDRRange range = SoapySDRDevice_getGainElementRange (RX (self), name);
    double value = g_ascii_strtod (fields[1], &end);
    if (end == fields[1] || *end || !(value >= range.minimum && value <= range.maximum))
      return reject_gain (self, elements, *entry, error);
    if (!is_dry_run && SoapySDRDevice_setGainElement (RX (self), name, value) != 0)
      return FAIL (error, GST_RESOURCE_ERROR_SETTINGS, "The radio rejected %s in gains", *entry);
  }
  return TRUE;
}

/* SDRplay's elements, IFGR and RFGR, are gain reductions, which SoapySDR would raise with @gain.
 * Here each is at its maximum for a gain of 0, and at its minimum for the sum of their ranges. */
static int
set_overall_gain (Receiver *self, const NameList *elements, double gain)
{
  gboolean are_reductions = elements->count > 0;
  int status = 0;

  for (gsize i = 0; i < elements->count; i++)
    are_reductions &= g_str_has_suffix (elements->names[i], "GR");
  if (!are_reductions)
    return SoapySDRDevice_setGain (RX (self), gain);

  SoapySDRRange total = SoapySDRDevice_getGainRange (RX (self));
  double fraction = CLAMP (gain / MAX (total.maximum - total.minimum, 1), 0, 1);
  for (gsize i = 0; status == 0 && i < elements->count; i++) {
    SoapySDRRange range = SoapySDRDevice_getGainElementRange (RX (self), elements->names[i]);

    status = SoapySDRDevice_setGainElement (RX (self), elements->names[i],
        round (range.maximum - fraction * (range.maximum - range.minimum)));
  }
  return status;
}

static gboolean
set_gains (Receiver *self, const ReceiverConfig *config, GError **error)
{
  g_auto (NameList) elements = { 0 };
  gboolean ok = TRUE;

  elements.names = SoapySDRDevice_listGains (RX (self), &elements.count);
  if (g_strcmp0 (config->gains, self->config.gains) != 0 &&
      (ok = set_element_gains (self, &elements, config->gains, TRUE, error))) {
    g_free (self->gains);
    self->gains = config->gains && *config->gains ? g_strdup (config->gains) : NULL;
  }

  int status = SoapySDRDevice_hasGainMode (RX (self))
      ? SoapySDRDevice_setGainMode (RX (self), !isfinite (config->gain) && !self->gains)
      : 0;
  if (status == 0 && isfinite (config->gain))
    status = set_overall_gain (self, &elements, config->gain);
  ok &= CHECK_SETTING (status, ok ? error : NULL, "gain", config->gain);
  return set_element_gains (self, &elements, self->gains, FALSE, ok ? error : NULL) && ok;
}

/* The rate is set first, because many radios then reset their bandwidth. Only the first failure is
 * reported. */
gboolean
receiver_configure (
    Receiver *self, const ReceiverConfig *config, GstAccelStreamInfo *stream, GError **error)
{
  ReceiverConfig *previous = &self->config;
  gboolean is_new_rate = config->rate > 0 && config->rate != previous->rate, ok = TRUE;

  if (is_new_rate)
    ok = set_rate (self, config->rate, error);
  else if (self->rate == 0)
    ok = select_default_rate (self, error);
  if (self->target_frequency == 0)
    self->target_frequency = get_frequency (self);
  if (config->bandwidth > 0 && (is_new_rate || config->bandwidth != previous->bandwidth))
    ok &= CHECK_SETTING (SoapySDRDevice_setBandwidth (RX (self), config->bandwidth),
        ok ? error : NULL, "bandwidth", config->bandwidth);
  if (config->antenna && g_strcmp0 (config->antenna, previous->antenna) != 0)
    ok &= set_antenna (self, config->antenna, ok ? error : NULL);
  if (config->ppm != previous->ppm)
    ok &= set_ppm (self, config->ppm, ok ? error : NULL);
  if (config->frequency > 0 && config->frequency != previous->frequency)
    ok &= set_frequency (self, config->frequency, ok ? error : NULL);
  if (config->gain != previous->gain || g_strcmp0 (config->gains, previous->gains) != 0)
    ok &= set_gains (self, config, ok ? error : NULL);
  g_free (previous->antenna);
  g_free (previous->gains);
  *previous = *config;
  previous->antenna = g_strdup (config->antenna);
  previous->gains = g_strdup (config->gains);

  if (!(self->rate > 0 && isfinite (self->rate)))
    return accel_fail (
        ok ? error : NULL, ACCEL_ERROR_INVALID, "The radio reports rate=%g: set rate", self->rate);
  *stream = gst_accel_stream_info_make (GST_ACCEL_MEDIA_IQ, self->format);
  stream->rate = self->rate;
  stream->center_frequency = get_frequency (self);
  if (fabs (stream->center_frequency - self->frequency) > MAX_FINE_RETUNE * self->rate)
    receiver_discard_captured (self);
  self->frequency = stream->center_frequency;
  return ok;
}
