/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/fir/layout.h"

#include <math.h>

#include "accel/cpu/cpu.h"

#define MIN_SIZE 32U
#define MAX_SIZE (1U << 20)
/* Costs are in nanoseconds. */
#define VECTOR_COST 0.17
#define BLOCK_COST 600.0
/* Past this many bytes, a transform or the spectra of a segment no longer fit the cache. */
#define CACHED_BYTES 0x1p19

static double
estimate_direct_cost (const AccelFirDesc *desc, guint components)
{
  double vectors = (double) desc->length * components / ACCEL_MAX_LANES,
         sets = desc->complex_taps ? 2 : 1;

  return VECTOR_COST * sets * accel_fir_get_routing (desc).terms *
      (desc->decimation > 1 ? (ceil (vectors) + 4) / desc->decimation : vectors);
}

static double
estimate_segment_cost (const AccelFirLayout *layout, const AccelFirSegment *segment)
{
  guint components = layout->components, n_products = segment->partitions * layout->terms;
  double bytes = 4.0 * components * segment->size, spectra = 2 * bytes * n_products;
  double transform = (components == 2 ? 0.036 : 0.03) * log2 (segment->size) *
      (1 + 0.15 * MAX (log2 (8 * bytes / CACHED_BYTES), 0));
  double products = components * n_products * (spectra > CACHED_BYTES ? 0.11 : 0.05);

  return ((2 * transform + products) * segment->size + BLOCK_COST) / segment->hop +
      0.1 * components;
}

/* Tries every continuation of @layout whose next segment has @hop, and keeps the cheapest in @best.
 */
static void
extend_layout (AccelFirLayout layout, guint hop, guint taps, AccelFirLayout *best)
{
  guint first_hop = layout.n_segments ? layout.segments[0].hop : hop, offset = hop - first_hop;
  AccelFirSegment *segment = &layout.segments[layout.n_segments++];
  double previous_cost = layout.cost;

  *segment = (AccelFirSegment){ 2 * hop, hop, offset, hop, ACCEL_DIV_UP (taps - offset, hop) };
  layout.cost = previous_cost + estimate_segment_cost (&layout, segment);
  if (layout.cost < best->cost)
    *best = layout;
  for (guint next = 4 * hop; 2 * next <= MAX_SIZE && next - first_hop < taps &&
       layout.n_segments < ACCEL_FIR_MAX_SEGMENTS;
       next *= 2) {
    segment->partitions = next / hop - 1;
    layout.cost = previous_cost + estimate_segment_cost (&layout, segment);
    if (layout.cost < best->cost)
      extend_layout (layout, next, taps, best);
  }
}

AccelFirLayout
accel_fir_choose_layout (const AccelFirDesc *desc, guint components)
{
  guint terms = accel_fir_get_routing (desc).terms;
  AccelFirLayout best = { components, terms, .cost = estimate_direct_cost (desc, components) };

  for (guint size = MIN_SIZE; size <= MAX_SIZE; size *= 2) {
    /* A hop that is a multiple of the vector length keeps every frame aligned. */
    guint max_hop = size > desc->length ? MIN (size - desc->length + 1, desc->max_block) : 0;
    AccelFirLayout single = { components, terms, 1,
      .segments = { { size, max_hop / ACCEL_MAX_LANES * ACCEL_MAX_LANES, 0, desc->length, 1 } } };

    single.cost =
        single.segments[0].hop ? estimate_segment_cost (&single, single.segments) : INFINITY;
    if (single.cost < best.cost)
      best = single;
    if (size / 2 <= desc->max_block)
      extend_layout ((AccelFirLayout){ components, terms }, size / 2, desc->length, &best);
  }
  return best;
}
