/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Searches for the cheapest stages: coarse decimators, then the one filter that has the specified
 * transition band, then an interpolator if that filter does not give the output rate. */
#include "accel/ops/resampler/stage.h"

#include <math.h>

#include "accel/ops/resampler/params.h"

#define MAX_TERM G_MAXINT32
#define MAX_FFT_DECIMATION 4096
#define MAX_DIRECT_DECIMATION 128
#define MAX_FFT_SIZE (1 << 22)
#define MAX_FFT_POINTS (1 << 26) /* of all channels */
#define MAX_TAPS (1 << 22) /* in the table of a polyphase filter */
#define MAX_HISTORY_FLOATS (1 << 26)
/* Beyond these sizes in bytes, a filter's taps or a transform no longer fit a cache level. */
#define L1_BYTES 0x1p15
#define L2_BYTES 0x1p19
/* Costs are in nanoseconds. */
#define BLOCK_COST 400.0

typedef struct {
  gint64 n, d;
} Ratio;

typedef enum {
  STAGE_FFT = 1 << 0,
  STAGE_LAST = 1 << 1,
} StageFlags;

/* A plan in progress, and the signal after its stages. */
typedef struct {
  const AccelResamplerDesc *desc;
  AccelResamplerPlan plan, *best;
  Ratio remaining;
  double rate, max_block;
  gint64 lead;
  gboolean needs_tuning; /* only an FFT stage has several mixers */
} Search;

static Ratio
reduce_ratio (gint64 n, gint64 d)
{
  gint64 divisor = accel_compute_gcd (n, d);

  g_assert (divisor > 0);
  return (Ratio){ n / divisor, d / divisor };
}

/* The simplest fraction that equals @output_rate / @input_rate within the rounding of doubles, or
 * else the closest one whose terms fit. */
static Ratio
find_ratio (double output_rate, double input_rate)
{
  double ratio = output_rate / input_rate, n = output_rate, d = input_rate;
  Ratio previous = { 0, 1 }, current = { 1, 0 };

  if (n == floor (n) && d == floor (d) && MAX (n, d) <= MAX_TERM)
    return reduce_ratio ((gint64) n, (gint64) d);
  while (d > 0 && !(fabs ((double) current.n / (double) current.d - ratio) <= 0x1p-51 * ratio)) {
    double remainder = fmod (n, d), term = rint ((n - remainder) / d);
    gint64 factor = (gint64) MIN (term, MAX_TERM + 1.0);
    Ratio next = { factor * current.n + previous.n, factor * current.d + previous.d };

    if (MAX (next.n, next.d) > MAX_TERM)
      break;
    previous = current;
    current = next;
    n = d;
    d = remainder;
  }
  return current;
}

/* How much slower the prime factors of @size make an FFT; infinite if a back end is slow with one.
 */
static double
get_factor_penalty (gint64 size)
{
  static const struct {
    gint64 prime;
    double penalty;
  } primes[] = { { 2, 1 }, { 3, 1.03 }, { 5, 1.06 }, { 7, 1.12 } };
  double penalty = 1;

  for (guint i = 0; i < G_N_ELEMENTS (primes); i++)
    for (; size % primes[i].prime == 0; size /= primes[i].prime)
      penalty *= primes[i].penalty;
  return size == 1 ? penalty : INFINITY;
}

static double
estimate_fft_cost (double size, gboolean is_real)
{
  return size * (is_real ? 0.7 : 1) * (0.3 + 0.08 * log2 (size)) *
      (1 + 0.15 * MAX (log2 (16 * size / L2_BYTES), 0));
}

static guint
get_output_channels (const AccelResamplerDesc *desc)
{
  return MAX (desc->n_frequencies, desc->channels);
}

static gboolean
has_real_output (const AccelResamplerDesc *desc)
{
  return accel_format_info (desc->format)->parts == 1 && !desc->has_mixer && !desc->n_frequencies;
}

static void
plan_polyphase (const Search *search, AccelResamplerStage *stage)
{
  const AccelLowPass *spec = &stage->low_pass;
  double width = get_output_channels (search->desc) * (has_real_output (search->desc) ? 1 : 2);
  double length = 2 * (double) stage->half_length + 1, n = (double) stage->rate_n;
  /* Linear interpolation between P phases leaves images of (f / P)^2, kept 12 dB below the limit.
   */
  double interpolated =
      ceil (2 * (spec->cutoff + spec->transition / 2) * pow (10, spec->attenuation / 40));
  gboolean interpolates = n > interpolated && n * length * sizeof (float) > L2_BYTES / 2;
  double phases = interpolates ? interpolated : n, vectors = ceil (width / 8) * length;

  if (width <= MAX_NARROW_WIDTH)
    vectors = (ceil (length * width / 8) * (phases > 1 ? 1.7 : 1) + 8) *
        (phases * length * width * sizeof (float) > L1_BYTES / 2 ? 1.4 : 1);
  else if (width < 32)
    vectors *= 1.7;
  stage->phases = (gint64) phases;
  stage->cost = phases * length > MAX_TAPS || length * width > MAX_HISTORY_FLOATS
      ? INFINITY
      : 0.06 * width + 0.19 * vectors * (interpolates ? 1.6 : 1) * n / (double) stage->rate_d;
}

/* Selects the sizes, among those whose factor beyond the ratio is 1, 3 or 5 times a power of 2. */
static void
plan_subband (const Search *search, AccelResamplerStage *stage)
{
  const AccelResamplerDesc *desc = search->desc;
  double n = (double) stage->rate_n, d = (double) stage->rate_d;
  double overlap = ceil ((2 * (double) stage->half_length + 1) / d);
  double max_hop = floor (search->max_block * search->rate / d);
  double penalties[] = { get_factor_penalty (stage->rate_d), get_factor_penalty (stage->rate_n) };
  double outputs = get_output_channels (desc), inputs = search->needs_tuning ? 1 : outputs;
  gboolean is_real = has_real_output (desc);
  /* Interleaved channels are gathered and scattered one sample at a time. */
  double copy_cost = inputs > 4 ? 2 : inputs > 1 ? 0.4 : 0;

  stage->cost = INFINITY;
  for (gint64 odd = 1; odd <= 5; odd += 2) {
    for (gint64 scale = 2 * odd; (double) scale <= MIN (overlap + max_hop, 64 * overlap);
         scale *= 2) {
      double input_size = (double) scale * d, output_size = (double) scale * n;
      double hop = (double) scale - overlap;

      if (hop < overlap / 2 || MIN (input_size, output_size) < 32 ||
          MAX (input_size, output_size) > MAX_FFT_SIZE || inputs * input_size > MAX_FFT_POINTS)
        continue;

      double forward = estimate_fft_cost (input_size, is_real) * penalties[0];
      double inverse = estimate_fft_cost (output_size, is_real) * penalties[1] + 0.4 * output_size;
      double cost = (get_factor_penalty (odd) * (inputs * forward + outputs * inverse) +
                        copy_cost * inputs * (input_size + output_size) + BLOCK_COST) /
          (hop * d);
      if (cost < stage->cost) {
        stage->cost = cost;
        stage->scale = scale;
        stage->hop = (gint64) hop;
      }
    }
  }
}

/* Appends a stage that passes up to @passband and stops from @stopband, both in Hz. Returns FALSE
 * if that is impossible, or cannot lead to the cheapest plan. */
static gboolean
add_stage (Search *search, Ratio ratio, double passband, double stopband, StageFlags flags)
{
  double rate = search->rate, output_rate = rate * (double) ratio.n / (double) ratio.d;
  gboolean uses_fft = (flags & STAGE_FFT) != 0;
  Ratio remaining = reduce_ratio (search->remaining.n * ratio.d, search->remaining.d * ratio.n);
  AccelResamplerStage stage = { ratio.n, ratio.d,
    { (passband + stopband) / 2 / rate, (stopband - passband) / rate, search->desc->attenuation },
    .input_lead = search->lead };
  /* Taps for several phases are designed at a higher rate, where no mirrored band edge is near. */
  double oversampling = !uses_fft && ratio.n > 1 ? 4 : 1;
  AccelLowPass oversampled = { stage.low_pass.cutoff / oversampling,
    stage.low_pass.transition / oversampling, stage.low_pass.attenuation };
  double half_length = stopband > 0 ? ceil (accel_low_pass_reach (&oversampled) / oversampling) : 0;

  if (search->plan.n_stages == ACCEL_RESAMPLER_MAX_STAGES ||
      MAX (remaining.n, remaining.d) > MAX_TERM || !(half_length >= 0 && half_length < MAX_TAPS) ||
      (uses_fft ? stopband > MIN (rate, output_rate) * (0.5 + RATE_TOLERANCE)
                : search->needs_tuning))
    return FALSE;
  stage.half_length = MAX ((gint64) half_length, uses_fft ? search->lead : 0);
  if (!(flags & STAGE_LAST))
    stage.output_lead = accel_scale_down (stage.half_length + search->lead, ratio.n, ratio.d, 0);
  (uses_fft ? plan_subband : plan_polyphase) (search, &stage);

  search->plan.stages[search->plan.n_stages++] = stage;
  search->plan.cost += stage.cost * rate;
  search->remaining = remaining;
  search->max_block -= (double) (stage.hop * ratio.d) / rate;
  search->rate = output_rate;
  search->lead = stage.output_lead;
  search->needs_tuning = FALSE;
  if (search->plan.cost >= search->best->cost)
    return FALSE;
  if (flags & STAGE_LAST)
    *search->best = search->plan;
  return TRUE;
}

/* The largest factor up to @limit that an FFT can have. A divisor of @multiple is preferred, even
 * if it is a third smaller. */
static gint64
choose_decimation (double multiple, double limit)
{
  gint64 max = (gint64) MAX (limit, 1), decimation = max;

  for (; 3 * decimation >= 2 * max; decimation--)
    if (fmod (multiple, (double) decimation) == 0 && isfinite (get_factor_penalty (decimation)))
      return decimation;
  for (decimation = max; get_factor_penalty (decimation) > 1.3;)
    decimation--;
  return decimation;
}

double
accel_resampler_get_cheapest_rate (double input_rate, double min_rate)
{
  double limit = MIN (input_rate / min_rate, ACCEL_RESAMPLER_MAX_DECIMATION);

  /* Several stages are needed there, and the last one can give any rate. */
  if (limit > MAX_FFT_DECIMATION)
    return ceil (min_rate);
  return input_rate / (double) choose_decimation (input_rate, limit);
}

/* Every stage other than the sharp one is flat up to that one's cutoff, and removes what would
 * alias to below its stopband. */
static void
extend_plan (const Search *start, gboolean may_decimate)
{
  static const double sharp_rates[] = { 2.5, 3.5, 5 }, coarse_rates[] = { 4, 8, 16, 32, 64 };
  double passband = start->desc->passband, stopband = start->desc->stopband;
  double cutoff = (passband + stopband) / 2;

  for (StageFlags method = 0; method <= STAGE_FFT; method += STAGE_FFT) {
    Search search = *start;

    add_stage (&search, search.remaining, passband, stopband, method | STAGE_LAST);
    for (guint i = 0; i < G_N_ELEMENTS (sharp_rates); i++) {
      double limit = start->rate / (sharp_rates[i] * stopband);
      Ratio ratio = limit < 1
          ? (Ratio){ 2, 1 }
          : (Ratio){ 1,
              choose_decimation ((double) start->remaining.d, MIN (limit, MAX_FFT_DECIMATION)) };

      search = *start;
      if (add_stage (&search, ratio, passband, stopband, method))
        add_stage (&search, search.remaining, cutoff, search.rate - stopband, STAGE_LAST);
    }
  }

  double max = start->needs_tuning ? MAX_FFT_DECIMATION : MAX_DIRECT_DECIMATION;
  gint64 previous = 1;
  for (guint i = G_N_ELEMENTS (coarse_rates); may_decimate && i-- > 0;) {
    double limit = start->rate / (coarse_rates[i] * stopband);
    gint64 decimation = choose_decimation ((double) start->remaining.d, MIN (limit, max));
    double rate = start->rate / (double) decimation;
    Search search = *start;

    if (decimation > previous &&
        add_stage (&search, (Ratio){ 1, decimation }, cutoff,
            start->needs_tuning ? rate / 2 : rate - stopband, start->needs_tuning ? STAGE_FFT : 0))
      extend_plan (&search, limit > max || start->needs_tuning);
    previous = MAX (previous, decimation);
  }
}

AccelResamplerPlan
accel_resampler_choose_plan (const AccelResamplerDesc *desc)
{
  AccelResamplerPlan best = { .cost = INFINITY };
  Search search = { desc, .best = &best, find_ratio (desc->output_rate, desc->input_rate),
    desc->input_rate, desc->max_block, .needs_tuning = desc->n_frequencies > 0 };

  if (desc->stopband > 0)
    extend_plan (&search, TRUE);
  else
    add_stage (&search, search.remaining, 0, 0, STAGE_LAST);
  return best;
}
