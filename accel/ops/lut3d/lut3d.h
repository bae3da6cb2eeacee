/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A 3-D LUT: transforms color with a curve for each of R, G and B, a 3-D table, or the curves and
 * then the table. A plan is used by one thread at a time, and accepts frames of any size.
 *
 * The 3-D table uses tetrahedral interpolation. Subsampled chroma is replicated on input and
 * averaged on output, so that an identity table changes nothing.
 */
#pragma once

#include "accel/core/format.h"
#include "accel/core/matrix.h"
#include "accel/ops/sampler/modes.h"

G_BEGIN_DECLS

/* The maximum size of a 3-D table, and of the curves. */
#define ACCEL_CUBE_MAX_SIDE 256
#define ACCEL_CUBE_MAX_CURVE 65536

typedef struct {
  guint size; /* entries per axis, at least 2; 0 omits the table */
  const float *entries; /* finite R, G and B triples; in 3-D, red changes fastest */
  float low[3], high[3]; /* the R, G and B that select the first and the last entry; not equal */
} AccelCubeTable;

typedef struct {
  guint plane; /* 0 to 2 */
  guint offset, step; /* bytes to a row's first value, and between values: offset < step <= 4 */
} AccelComponent;

typedef struct {
  AccelFormat format; /* U8, U16, U10_HIGH or F32 */
  gboolean swapped; /* 16-bit values are in non-native byte order */
  guint n_components; /* 1 or 3. The other bytes of a pixel, such as alpha, are copied */
  AccelComponent components[3];
  gboolean halved[2]; /* components 1 and 2 are subsampled by 2 in x, and also in y */

  /* Between the components' code values and R'G'B', with an offset in the last column. For integer
   * formats, the transformed R'G'B' is clipped to [0, 1]. */
  float to_rgb[3][4], from_rgb[3][4];

  AccelFraction fraction;
  AccelBorder border;
  float fill[3]; /* the R'G'B' for ACCEL_BORDER_CONSTANT */
} AccelCubeDesc;

typedef struct AccelCube AccelCube;

/* Creates a plan on @client's device, and copies @curves and @cube. Returns NULL on error. */
ACCEL_API AccelCube *accel_cube_new (AccelClient *client, const AccelCubeDesc *desc,
    const AccelCubeTable *curves, const AccelCubeTable *cube, GError **error);
ACCEL_API void accel_cube_free (AccelCube *plan);

/* Transforms @count frames. @input and @output are arrays with one AccelMatrix per plane. The first
 * input plane gives the width and height in pixels. */
ACCEL_API gboolean accel_cube_run (AccelCube *plan, const AccelMatrix *input,
    const AccelMatrix *output, gsize count, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (AccelCube, accel_cube_free)

G_END_DECLS
