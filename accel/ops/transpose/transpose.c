/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Splits a run into one blit of the input and two of padding, and dispatches them. */
#include "accel/ops/transpose/cpu.h"

#include <string.h>

G_STATIC_ASSERT (SAMPLING_CHROMA == ACCEL_SAMPLING_422_CHROMA &&
    SAMPLING_YUY2 == ACCEL_SAMPLING_YUY2 && SAMPLING_UYVY == ACCEL_SAMPLING_UYVY);

struct AccelTranspose {
  AccelClient *client;
  AccelTransposeDesc desc;
  AccelDispatcher *elements; /* performs any blit */
  AccelDispatcher *tiles; /* OpenCL only: transposes through local memory */
  gsize tile_size, work_group_size;
};

extern const char accel_tiles_source[], accel_blit_source[];

static const AccelDispatchDesc elements_kernel = {
  .name = "blit_elements",
  .source = accel_blit_source,
  .cpu = ACCEL_ISA_FUNCTIONS (accel_transpose_kernels, blit),
  .params_size = sizeof (Blit),
  .n_inputs = 1,
  .n_outputs = 1,
  .granularity = 64,
  .cost = 0.04, /* per byte */
};

static const AccelDispatchDesc tiles_kernel = {
  .name = "transpose_tiles",
  .source = accel_tiles_source,
  .params_size = sizeof (Blit),
  .n_inputs = 1,
  .n_outputs = 1,
};

/* Tiles are faster if a matrix has at least this many rows and columns. */
#define MIN_TILED_SIZE 8
#define MAX_TILE 32
#define MAX_WORK_GROUP_SIZE 256

static gboolean
create_tile_dispatcher (AccelTranspose *self, GError **error)
{
  const AccelDeviceInfo *info = &self->client->device->info;
  guint bytes = self->desc.entry_bytes;
  gsize pack = bytes == 3 ? 4 : bytes < 3 ? 4 / bytes : 1, word = bytes == 3 ? 16 : MAX (bytes, 4);
  gsize tile = MAX_TILE;
  gsize items = MIN ((gsize) 1 << (g_bit_storage (info->max_work_items) - 1), MAX_WORK_GROUP_SIZE);

  /* A kernel may allow fewer work-items than its device. */
  for (; !self->tiles; items /= 2) {
    while (tile > items || tile * pack * (tile + 1) * word > info->fast_memory)
      tile /= 2;
    self->tile_size = tile * pack;
    self->work_group_size = MIN (items, tile * tile / (bytes == 3 ? 2 : 1));

    g_autofree char *defines = g_strdup_printf (
        " -DBYTES=%u -DTILE=%u -DITEMS=%u", bytes, (guint) tile, (guint) self->work_group_size);
    self->tiles = accel_dispatcher_new (self->client, &tiles_kernel,
        &(AccelDispatchOptions){ .defines = defines, .work_group_size = self->work_group_size },
        error);
    if (!self->tiles)
      return FALSE;
    if (accel_dispatcher_get_max_work_group_size (self->tiles) < self->work_group_size)
      g_clear_pointer (&self->tiles, accel_dispatcher_free);
  }
  return TRUE;
}

/* On the CPU, a row of the grid is one matrix, and a column is one of its output rows. */
static gboolean
run_blit (const AccelTranspose *self, Blit *blit, const AccelSpan spans[2], GError **error)
{
  guint bytes = self->desc.entry_bytes;
  guint64 addresses = (spans[0].offset + blit->in) | blit->in_stride | blit->in_matrix_stride |
      (spans[1].offset + blit->out) | blit->out_stride | blit->out_matrix_stride;
  gsize n_elements = (gsize) blit->rows * blit->columns * blit->count;
  AccelGrid grid = { blit->rows, blit->count, (double) (n_elements * bytes), n_elements, 1 };

  blit->aligned = addresses % MAX (bytes, 4) == 0;
  if (!self->tiles || blit->type != BLIT_TRANSPOSE ||
      MIN (blit->rows, blit->columns) < MIN_TILED_SIZE)
    return accel_dispatcher_run (self->elements, blit, spans, &grid, error);
  grid.work_item_columns = ACCEL_DIV_UP (blit->rows, self->tile_size) *
      ACCEL_DIV_UP (blit->columns, self->tile_size) * blit->count * self->work_group_size;
  return accel_dispatcher_run (self->tiles, blit, spans, &grid, error);
}

AccelTranspose *
accel_transpose_new (AccelClient *client, const AccelTransposeDesc *desc, GError **error)
{
  guint bytes = desc->entry_bytes;

  if (desc->sampling > ACCEL_SAMPLING_UYVY ||
      (desc->sampling ? bytes != (desc->sampling == ACCEL_SAMPLING_422_CHROMA ? 1 : 4)
                      : bytes == 0 || (bytes > 4 && bytes != 8))) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "Unsupported entry_bytes=%u for sampling=%d: use 1, 2, 3, 4 or 8, or with 4:2:2 "
        "subsampling 1 for a chroma plane and 4 for packed pixels",
        bytes, desc->sampling);
    return NULL;
  }

  g_autoptr (AccelTranspose) self = g_new0 (AccelTranspose, 1);
  self->client = accel_client_ref (client);
  self->desc = *desc;

  g_autofree char *defines = g_strdup_printf (" -DBYTES=%u -DSAMPLING=%d", bytes, desc->sampling);
  self->elements = accel_dispatcher_new (client, &elements_kernel,
      &(AccelDispatchOptions){ .specialization = &self->desc, .defines = defines }, error);
  if (!self->elements ||
      (!accel_client_is_cpu (client) && desc->turn.transpose && !desc->sampling &&
          !create_tile_dispatcher (self, error)))
    return NULL;
  return g_steal_pointer (&self);
}

void
accel_transpose_free (AccelTranspose *plan)
{
  g_clear_pointer (&plan->elements, accel_dispatcher_free);
  g_clear_pointer (&plan->tiles, accel_dispatcher_free);
  accel_client_unref (plan->client);
  g_free (plan);
}

static guint
count_elements (const AccelTranspose *self, guint pixels)
{
  return self->desc.sampling ? ACCEL_DIV_UP (pixels, 2) : pixels;
}

static gboolean
bind_matrices (const AccelTranspose *self, const AccelMatrix *matrix, gsize count,
    AccelAccess access, AccelBinding *binding, GError **error)
{
  return accel_bind_matrices (self->client, matrix,
      (gsize) count_elements (self, matrix->width) * self->desc.entry_bytes, count, access, binding,
      error);
}

/* The blit for the part of the output that is not padding. */
static Blit
plan_input_blit (
    const AccelTranspose *self, const AccelMatrix *in, const AccelMatrix *out, Blit blit)
{
  AccelTurn orientation = self->desc.turn;
  gint32 width = (gint32) (orientation.transpose ? in->height : in->width),
         dx = orientation.flip_x ? -1 : 1;
  gint32 height = (gint32) (orientation.transpose ? in->width : in->height),
         dy = orientation.flip_y ? -1 : 1;
  gint32 x0 = orientation.flip_x ? width - 1 : 0, y0 = orientation.flip_y ? height - 1 : 0;
  gint64 bytes = self->desc.entry_bytes;

  blit.columns = count_elements (self, MIN ((guint) width, out->width));
  blit.rows = MIN ((guint) height, out->height);
  blit.in_stride = (gint64) in->stride;
  blit.in_matrix_stride = (gint64) in->step;
  if (self->desc.sampling) {
    blit.type = BLIT_422;
    blit.last_x = width - 1;
    blit.x0 = orientation.transpose ? y0 : x0;
    blit.y0 = orientation.transpose ? x0 : y0;
    *(orientation.transpose ? &blit.y_by_x : &blit.x_by_x) = dx;
    *(orientation.transpose ? &blit.x_by_y : &blit.y_by_y) = dy;
  } else if (!orientation.transpose) {
    blit.type = orientation.flip_x ? BLIT_MIRROR : BLIT_COPY;
    blit.in = y0 * blit.in_stride + x0 * bytes;
    blit.in_stride *= dy;
  } else {
    /* Input rows are always read forward, so this flip writes the output from the bottom up. */
    blit.type = BLIT_TRANSPOSE;
    blit.in = x0 * blit.in_stride + (orientation.flip_y ? height - blit.rows : 0) * bytes;
    blit.in_stride *= dx;
    blit.out = orientation.flip_y ? (blit.rows - 1) * blit.out_stride : 0;
    blit.out_stride *= dy;
  }
  return blit;
}

gboolean
accel_transpose_run (AccelTranspose *plan, const AccelMatrix *input, const AccelMatrix *output,
    gsize count, GError **error)
{
  g_auto (AccelBinding) in = { 0 }, out = { 0 };

  if (count == 0)
    return TRUE;
  if (!bind_matrices (plan, input, count, ACCEL_ACCESS_READ, &in, error) ||
      !bind_matrices (plan, output, count, ACCEL_ACCESS_WRITE, &out, error))
    return FALSE;

  Blit padding = { .type = BLIT_FILL,
    .out_stride = (gint64) output->stride,
    .out_matrix_stride = (gint64) output->step,
    .count = count };
  memcpy (&padding.fill, plan->desc.fill, sizeof padding.fill);
  Blit blits[] = { plan_input_blit (plan, input, output, padding), padding, padding };
  Blit *right = &blits[1], *below = &blits[2];
  below->columns = count_elements (plan, output->width);
  below->rows = output->height - blits[0].rows;
  below->out = blits[0].rows * padding.out_stride;
  right->columns = below->columns - blits[0].columns;
  right->rows = blits[0].rows;
  right->out = (gint64) blits[0].columns * plan->desc.entry_bytes;

  for (Blit *blit = blits; blit < blits + G_N_ELEMENTS (blits); blit++)
    if (blit->rows > 0 && blit->columns > 0 &&
        !run_blit (plan, blit, (AccelSpan[]){ in.span, out.span }, error))
      return FALSE;
  return TRUE;
}
