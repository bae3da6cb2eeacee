/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "accel/opencl/opencl.h"
#include "accel/ops/kernel/signature.h"

#define FAIL(self, ...) ACCEL_SIGNATURE_FAIL (&(self)->signature, __VA_ARGS__)
#define DEFAULT_GROUP_SIZE 256
#define MAX_ITEMS 0x1p32

struct AccelKernel {
  AccelClient *client;
  cl_kernel kernel;
  AccelSignature signature;
  gsize group_size; /* the work-group that the source requires, or 0 */
  gsize static_local_size; /* bytes of the kernel's local variables */
  gboolean uses_groups; /* its result depends on the work-group layout */

  /* For each slot. */
  double numbers[ACCEL_KERNEL_MAX_ARGS]; /* NaN until set */
  double run_numbers[ACCEL_KERNEL_MAX_ARGS]; /* at the last run */
  guint64 raw_values[ACCEL_KERNEL_MAX_ARGS];
  AccelSpan spans[ACCEL_KERNEL_MAX_ARGS];
  AccelBuffer *persistent[ACCEL_KERNEL_MAX_ARGS]; /* arrays and state */
};

/* The resources of one run. A kernel's pointers have no offsets, so a span that has one is copied.
 */
typedef struct {
  AccelClArg args[ACCEL_KERNEL_MAX_ARGS];
  AccelBinding bindings[ACCEL_KERNEL_MAX_ARGS];
  AccelBuffer *buffers[ACCEL_KERNEL_MAX_ARGS];
  guint count;
} Run;

static void
run_clear (Run *run)
{
  for (guint i = 0; i < run->count; i++) {
    accel_unbind (&run->bindings[i]);
    g_clear_pointer (&run->buffers[i], accel_buffer_unref);
  }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Run, run_clear)

static gboolean
contains_pattern (const char *code, const char *pattern)
{
  return g_regex_match_simple (pattern, code, G_REGEX_RAW, 0);
}

static gboolean
check_work_group_size (AccelKernel *self, GError **error)
{
  gsize sizes[3] = { 0 },
        max_size = accel_cl_kernel_get_max_work_items (self->client, self->kernel);
  gboolean has_local = FALSE;

  accel_cl_kernel_get_requirements (self->client, self->kernel, sizes, &self->static_local_size);
  self->group_size = sizes[0];
  for (guint i = 0; i < self->signature.n_passed; i++)
    has_local |= self->signature.slots[i].role == ROLE_LOCAL_SCRATCH;
  if (has_local && !self->group_size)
    return FAIL (self, error, "a kernel with local memory must declare its work-group size: add %s",
        "__attribute__ ((reqd_work_group_size (64, 1, 1)))");
  return (self->group_size <= max_size && sizes[1] * sizes[2] <= 1) ||
      FAIL (self, error,
          "reqd_work_group_size must be (N, 1, 1), and on %s, N at most %" G_GSIZE_FORMAT,
          self->client->device->info.name, max_size);
}

AccelKernel *
accel_kernel_new (
    AccelClient *client, const char *source, const char *origin, const char *name, GError **error)
{
  const AccelDeviceInfo *info = &client->device->info;
  g_autoptr (GRegex) comments = g_regex_new ("//.*|/\\*(?s:.*?)(?:\\*/|$)", G_REGEX_RAW, 0, NULL);
  g_autofree char *code = g_regex_replace_literal (comments, source, -1, 0, " ", 0, NULL);

  if (accel_client_is_cpu (client) || !code) {
    accel_fail (
        error, ACCEL_ERROR_INVALID, "%s: a kernel is OpenCL C, and needs an OpenCL device", origin);
    return NULL;
  }
  if (!info->has_doubles && contains_pattern (code, "\\bdouble\\d*\\b") &&
      !contains_pattern (code, "#\\s*(el)?if.*cl_khr_fp64")) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "%s: the kernel uses doubles, and %s has none: use floats, or another device", origin,
        info->name);
    return NULL;
  }

  g_autoptr (AccelKernel) self = g_new0 (AccelKernel, 1);
  g_autofree char *arguments = NULL;

  self->client = accel_client_ref (client);
  self->uses_groups = contains_pattern (code, "\\bget_(?!global_id)|\\b(__)?local\\b|#\\s*include");
  for (guint i = 0; i < ACCEL_KERNEL_MAX_ARGS; i++)
    self->numbers[i] = NAN;
  self->kernel = accel_cl_kernel_new_with_arg_info (
      client, source, name, !contains_pattern (code, "#\\s*include"), &arguments, error);
  if (!self->kernel)
    g_prefix_error (error, "%s: ", origin);
  return self->kernel && accel_signature_init (&self->signature, origin, arguments, code, error) &&
          check_work_group_size (self, error)
      ? g_steal_pointer (&self)
      : NULL;
}

void
accel_kernel_free (AccelKernel *plan)
{
  for (guint i = 0; i < ACCEL_KERNEL_MAX_ARGS; i++)
    g_clear_pointer (&plan->persistent[i], accel_buffer_unref);
  g_clear_pointer (&plan->kernel, clReleaseKernel);
  accel_signature_clear (&plan->signature);
  accel_client_unref (plan->client);
  g_free (plan);
}

const AccelArg *
accel_kernel_get_arg (const AccelKernel *plan, guint index)
{
  return index < plan->signature.n_slots ? &plan->signature.slots[index].arg : NULL;
}

/* @kinds has a bit for each accepted AccelArgKind. */
static gint
find_slot (
    const AccelKernel *self, const char *name, guint kinds, const char *description, GError **error)
{
  gint index = accel_signature_find (&self->signature, name);

  if (index >= 0 && (kinds & 1 << self->signature.slots[index].arg.kind))
    return index;
  FAIL (self, error, "the kernel takes no %s called \"%s\"", description, name);
  return -1;
}

static gboolean
store_value (AccelKernel *self, guint index, gpointer to, double value, GError **error)
{
  const AccelSlot *slot = &self->signature.slots[index];

  return accel_slot_store (slot, to, value) ||
      FAIL (self, error, "\"%s\" is of type %s, which cannot hold %.17g", slot->arg.name,
          slot->arg.type, value);
}

static gboolean
set_number (AccelKernel *self, guint index, double value, GError **error)
{
  guint64 raw = 0;

  if (isnan (value))
    return FAIL (self, error, "\"%s\" is not a number", self->signature.slots[index].arg.name);
  if (!store_value (self, index, &raw, value, error))
    return FALSE;
  self->raw_values[index] = raw;
  self->numbers[index] = value;
  return TRUE;
}

gboolean
accel_kernel_set_number (AccelKernel *plan, const char *name, double value, GError **error)
{
  gint index = find_slot (plan, name, 1 << ACCEL_ARG_NUMBER, "number", error);

  return index >= 0 && set_number (plan, index, value, error);
}

gboolean
accel_kernel_set_array (
    AccelKernel *plan, const char *name, const double *values, gsize count, GError **error)
{
  gint index =
      find_slot (plan, name, 1 << ACCEL_ARG_INPUT, "pointer to const or constant memory", error);

  if (index < 0)
    return FALSE;

  const AccelSlot *slot = &plan->signature.slots[index];
  if (count == 0 || count % slot->arg.lanes != 0)
    return FAIL (plan, error,
        "\"%s\" is of type %s, and %" G_GSIZE_FORMAT
        " values are not a positive multiple of its %u lanes",
        name, slot->arg.type, count, slot->arg.lanes);

  g_autoptr (AccelBuffer) buffer = accel_buffer_new (plan->client, count * slot->lane_bytes, error);
  char *to = buffer ? accel_buffer_map (buffer, ACCEL_ACCESS_WRITE, error) : NULL;
  gboolean ok = to != NULL;
  for (gsize i = 0; i < count && ok; i++)
    ok = store_value (plan, index, to + i * slot->lane_bytes, values[i], error);
  if (to)
    accel_buffer_unmap (buffer, to);
  if (ok) {
    g_clear_pointer (&plan->persistent[index], accel_buffer_unref);
    plan->persistent[index] = g_steal_pointer (&buffer);
  }
  return ok;
}

gboolean
accel_kernel_set_span (AccelKernel *plan, const char *name, AccelSpan span, GError **error)
{
  gint index =
      find_slot (plan, name, 1 << ACCEL_ARG_INPUT | 1 << ACCEL_ARG_OUTPUT, "pointer", error);

  if (index >= 0)
    plan->spans[index] = span;
  return index >= 0;
}

void
accel_kernel_reset (AccelKernel *plan)
{
  for (guint i = 0; i < plan->signature.n_passed; i++)
    if (plan->signature.slots[i].role == ROLE_STATE)
      g_clear_pointer (&plan->persistent[i], accel_buffer_unref);
}

static gboolean
set_size_error (
    const AccelKernel *self, const char *description, double bytes, gsize limit, GError **error)
{
  return accel_fail (error, ACCEL_ERROR_NO_MEMORY,
      "%s: the kernel needs %.0f bytes of %s, and %s has %" G_GSIZE_FORMAT, self->signature.origin,
      bytes, description, self->client->device->info.name, limit);
}

static double
get_scratch_bytes (const AccelKernel *self, const AccelSlot *slot)
{
  return MAX (accel_evaluate_size (slot->size, self->numbers), 1) * slot->lane_bytes *
      slot->arg.lanes;
}

static gboolean
check_scratch (const AccelKernel *self, GError **error)
{
  const AccelDeviceInfo *info = &self->client->device->info;
  double local_size = (double) self->static_local_size;

  for (guint i = 0; i < self->signature.n_passed; i++) {
    const AccelSlot *slot = &self->signature.slots[i];
    double bytes = slot->size ? get_scratch_bytes (self, slot) : 0;

    if (slot->role == ROLE_LOCAL_SCRATCH)
      local_size += bytes;
    else if (!(bytes <= (double) info->max_buffer))
      return set_size_error (self, "global scratch in one buffer", bytes, info->max_buffer, error);
  }
  return local_size <= (double) info->fast_memory ||
      set_size_error (self, "local scratch", local_size, info->fast_memory, error);
}

static gboolean
bind_scratch (AccelKernel *self, Run *run, guint index, GError **error)
{
  const AccelSlot *slot = &self->signature.slots[index];
  double bytes = get_scratch_bytes (self, slot);
  AccelBuffer **buffer = slot->role == ROLE_STATE ? &self->persistent[index] : &run->buffers[index];

  if (slot->role == ROLE_LOCAL_SCRATCH) {
    run->args[index] = (AccelClArg){ .size = (gsize) bytes };
    return TRUE;
  }
  if (!*buffer) {
    g_autoptr (AccelBuffer) allocated = accel_buffer_new (self->client, (gsize) bytes, error);

    if (!allocated ||
        (slot->role == ROLE_STATE &&
            !accel_zero (self->client, accel_buffer_span (allocated), error)))
      return FALSE;
    *buffer = g_steal_pointer (&allocated);
  }
  run->args[index] =
      (AccelClArg){ ACCEL_CL_ARG_WRITE, .span = accel_buffer_span (*buffer), .bare = TRUE };
  return TRUE;
}

static gboolean
bind_span (AccelKernel *self, Run *run, guint index, GError **error)
{
  const AccelSlot *slot = &self->signature.slots[index];
  gboolean writes = slot->arg.kind == ACCEL_ARG_OUTPUT;
  AccelSpan span = self->spans[index].size || !self->persistent[index]
      ? self->spans[index]
      : accel_buffer_span (self->persistent[index]);
  gsize limit = self->client->device->info.constant_memory;

  if (span.size == 0)
    return FAIL (self, error, "the pointer argument \"%s\" is not set", slot->arg.name);
  if (slot->is_constant && span.size > limit)
    return set_size_error (
        self, "constant memory (global const has more)", (double) span.size, limit, error);
  if (!accel_bind (self->client, span, writes ? ACCEL_ACCESS_WRITE : ACCEL_ACCESS_READ,
          &run->bindings[index], error))
    return FALSE;
  span = run->bindings[index].span;
  if (span.offset != 0) {
    run->buffers[index] = accel_buffer_new (self->client, span.size, error);
    if (!run->buffers[index] ||
        !accel_copy (self->client, accel_buffer_span (run->buffers[index]), span, error))
      return FALSE;
    span = accel_buffer_span (run->buffers[index]);
  }
  run->args[index] =
      (AccelClArg){ writes ? ACCEL_CL_ARG_WRITE : ACCEL_CL_ARG_READ, .span = span, .bare = TRUE };
  return TRUE;
}

static gboolean
count_items (AccelKernel *self, gsize *items, GError **error)
{
  const AccelSignature *signature = &self->signature;
  gint items_slot = accel_signature_find (signature, "items");

  for (guint i = 0; i < signature->n_slots; i++)
    if (signature->slots[i].arg.kind == ACCEL_ARG_NUMBER && isnan (self->numbers[i]))
      return FAIL (self, error, "the parameter \"%s\" has no value", signature->slots[i].arg.name);

  double n_items =
      signature->items ? accel_evaluate_size (signature->items, self->numbers) : (double) *items;
  if (!(n_items >= 0 && n_items < MAX_ITEMS))
    return FAIL (self, error, "%.0f work-items are outside the range [0, 2^32)", n_items);
  *items = (gsize) n_items;
  return items_slot < 0 || signature->slots[items_slot].arg.kind != ACCEL_ARG_OWN ||
      set_number (self, items_slot, n_items, error);
}

static gboolean
check_work_groups (const AccelKernel *self, gsize items, GError **error)
{
  return !self->group_size || items % self->group_size == 0 ||
      (guint) accel_signature_find (&self->signature, "items") < self->signature.n_passed ||
      FAIL (self, error,
          "%zu work-items are not a multiple of the work-group size %zu: declare the argument "
          "\"uint items\", and write nothing from that index on",
          items, self->group_size);
}

gboolean
accel_kernel_check_sizes (AccelKernel *plan, gsize items, gboolean is_exact, GError **error)
{
  return count_items (plan, &items, error) &&
      (!is_exact || check_work_groups (plan, items, error)) && check_scratch (plan, error);
}

/* Without a work-group size, a driver selects one that divides the count, even if that is 1. */
static gboolean
launch (const AccelKernel *self, const Run *run, gsize items, GError **error)
{
  gsize group_size = self->group_size
      ? self->group_size
      : MIN (DEFAULT_GROUP_SIZE, accel_cl_kernel_get_max_work_items (self->client, self->kernel));
  gsize n_grouped = self->group_size ? ACCEL_ROUND_UP (items, group_size)
      : self->uses_groups            ? 0
                                     : items - items % group_size;

  return accel_cl_launch (self->client, self->kernel, n_grouped / group_size, group_size, run->args,
             run->count, error) &&
      (n_grouped >= items ||
          accel_cl_launch_exact (self->client, self->kernel, n_grouped, items - n_grouped,
              run->args, run->count, error));
}

static gboolean
run_once (AccelKernel *self, gsize items, GError **error)
{
  g_auto (Run) run = { .count = self->signature.n_passed };

  if (!count_items (self, &items, error) || !check_work_groups (self, items, error) ||
      !check_scratch (self, error))
    return FALSE;
  for (guint i = 0; i < self->signature.n_slots; i++) {
    if (self->signature.slots[i].arg.sizes_state && self->numbers[i] != self->run_numbers[i])
      accel_kernel_reset (self);
    self->run_numbers[i] = self->numbers[i];
  }
  for (guint i = 0; i < run.count; i++) {
    const AccelSlot *slot = &self->signature.slots[i];

    if (!isnan (self->numbers[i]))
      run.args[i] = (AccelClArg){ .value = &self->raw_values[i], .size = slot->lane_bytes };
    else if (!(slot->size ? bind_scratch : bind_span) (self, &run, i, error))
      return FALSE;
  }
  if (!launch (self, &run, items, error))
    return FALSE;
  for (guint i = 0; i < run.count; i++)
    if (self->signature.slots[i].arg.kind == ACCEL_ARG_OUTPUT && run.buffers[i] &&
        !accel_copy (self->client, run.bindings[i].span, accel_buffer_span (run.buffers[i]), error))
      return FALSE;
  return TRUE;
}

gboolean
accel_kernel_run (AccelKernel *plan, gsize items, GError **error)
{
  gboolean ok = run_once (plan, items, error);

  for (guint i = 0; i < plan->signature.n_passed; i++)
    plan->spans[i] = (AccelSpan){ 0 };
  return ok;
}
