/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plugins/radio/frequencylist.h"

#include <math.h>

#include "accel/ops/resampler/resampler.h"
#include "gst/formats/gstacceltext.h"

/* Rounding may leave the last frequency of a range short of it by this fraction of a step. */
#define STEP_TOLERANCE 1e-6

static gboolean
append_entry (GArray *frequencies, const char *entry, GError **error)
{
  g_auto (GStrv) fields = g_strsplit (entry, ":", -1);
  guint n_fields = g_strv_length (fields);
  gboolean is_valid = n_fields == 1 || n_fields == 3;
  double values[] = { 0, 0, 1 };

  for (guint i = 0; is_valid && i < n_fields; i++)
    is_valid = gst_accel_text_number (g_strstrip (fields[i]), &values[i]) && isfinite (values[i]);
  if (!is_valid || !(values[2] > 0)) {
    g_autofree char *excerpt = gst_accel_text_excerpt (entry);

    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid entry \"%s\" in frequencies: write hertz, separated by commas, such as "
        "446.00625e6,446.1e6, or a range first:last:step with a step above 0",
        excerpt);
  }

  double span = n_fields == 3 ? values[1] - values[0] : 0;
  double count = floor (fabs (span) / values[2] + STEP_TOLERANCE) + 1;
  if (frequencies->len + count > ACCEL_RESAMPLER_MAX_FREQUENCIES)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "frequencies lists %.6g channels, which exceeds the maximum of %d: check the step",
        frequencies->len + count, ACCEL_RESAMPLER_MAX_FREQUENCIES);
  for (guint i = 0; i < count; i++)
    g_array_append_vals (frequencies, &(double){ values[0] + i * copysign (values[2], span) }, 1);
  return TRUE;
}

GArray *
frequency_list_parse (const char *text, GError **error)
{
  g_autoptr (GArray) frequencies = g_array_new (FALSE, FALSE, sizeof (double));
  g_auto (GStrv) entries = g_strsplit_set (text ? text : "", ",;\r\n", -1);

  for (guint i = 0; entries[i]; i++)
    if (*g_strstrip (entries[i]) && !append_entry (frequencies, entries[i], error))
      return NULL;
  return g_steal_pointer (&frequencies);
}
