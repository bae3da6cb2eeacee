/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One pool of worker threads for the whole process.
 *
 * GThreadPool allocates and sleeps for every job, which costs more than a typical buffer's work.
 * These workers spin briefly first, so that they are awake for a stream's next buffer. The caller
 * never waits for a worker to start: it processes the remaining items itself.
 */
#include "accel/cpu/cpu.h"

#include <stdatomic.h>

#define MAX_WORKERS 64
#define SPIN_MICROSECONDS 50
/* Several chunks per worker balance the load when some start late. */
#define CHUNKS_PER_WORKER 4

static struct {
  /* A worker starts on its own range, which it may have in its cache from the previous job. */
  struct {
    _Alignas(ACCEL_ALIGNMENT) atomic_size_t next;
    gsize end;
  } ranges[MAX_WORKERS];

  GMutex owner; /* held by the thread whose job is running */
  guint n_threads; /* started so far */

  AccelCpuTask task;
  gpointer data;
  guint n_workers;
  gsize chunk_size;
  atomic_uint last_worker; /* workers up to this index may join; 0 between jobs */
  atomic_uint n_active;

  GMutex lock;
  GCond wake[MAX_WORKERS];
  atomic_bool sleeping[MAX_WORKERS];
  atomic_uint job_counts[MAX_WORKERS]; /* the count of jobs posted to each worker */
} pool;

static inline void
pause_cpu (void)
{
#ifdef __x86_64__
  __builtin_ia32_pause ();
#endif
}

static void
process_chunks (guint worker)
{
  for (guint i = 0; i < pool.n_workers; i++) {
    guint owner = (worker + i) % pool.n_workers;
    gsize begin = 0, end = pool.ranges[owner].end;

    while (pool.ranges[owner].next < end &&
        (begin = atomic_fetch_add (&pool.ranges[owner].next, pool.chunk_size)) < end)
      pool.task (pool.data, begin, MIN (begin + pool.chunk_size, end), worker);
  }
}

static void
wait_for_job (guint worker, guint job_count)
{
  gint64 deadline = g_get_monotonic_time () + SPIN_MICROSECONDS;

  while (pool.job_counts[worker] == job_count && g_get_monotonic_time () < deadline)
    pause_cpu ();
  if (pool.job_counts[worker] != job_count)
    return;
  g_mutex_lock (&pool.lock);
  pool.sleeping[worker] = TRUE;
  while (pool.job_counts[worker] == job_count)
    g_cond_wait (&pool.wake[worker], &pool.lock);
  pool.sleeping[worker] = FALSE;
  g_mutex_unlock (&pool.lock);
}

static gpointer
run_worker (gpointer data)
{
  guint worker = GPOINTER_TO_UINT (data);

  for (guint job_count = 0;;) {
    wait_for_job (worker, job_count);
    job_count = pool.job_counts[worker];
    pool.n_active++;
    if (worker <= pool.last_worker)
      process_chunks (worker);
    pool.n_active--;
  }
  return NULL;
}

static void
wake_workers (guint last_worker)
{
  while (pool.n_threads < last_worker) {
    GThread *thread =
        g_thread_try_new ("accel-cpu", run_worker, GUINT_TO_POINTER (pool.n_threads + 1), NULL);

    if (!thread)
      break;
    g_thread_unref (thread);
    pool.n_threads++;
  }
  pool.last_worker = last_worker;
  for (guint worker = 1; worker <= last_worker; worker++) {
    pool.job_counts[worker]++;
    if (pool.sleeping[worker]) {
      g_mutex_lock (&pool.lock);
      g_cond_signal (&pool.wake[worker]);
      g_mutex_unlock (&pool.lock);
    }
  }
}

void
accel_cpu_run_parallel (guint workers, gsize count, AccelCpuTask task, gpointer data)
{
  workers = MIN (workers, count);
  /* If another stream is using the pool, the cores are busy anyway. */
  if (workers <= 1 || !g_mutex_trylock (&pool.owner)) {
    task (data, 0, count, 0);
    return;
  }

  pool.task = task;
  pool.data = data;
  pool.n_workers = workers;
  pool.chunk_size = ACCEL_DIV_UP (count, (gsize) workers * CHUNKS_PER_WORKER);
  for (gsize w = 0; w < workers; w++) {
    pool.ranges[w].next = count * w / workers;
    pool.ranges[w].end = count * (w + 1) / workers;
  }
  wake_workers (workers - 1);
  process_chunks (0);
  pool.last_worker = 0;
  for (guint spins = 0; pool.n_active > 0; spins++) {
    if (spins < 1000)
      pause_cpu ();
    else
      g_thread_yield ();
  }
  g_mutex_unlock (&pool.owner);
}

guint
accel_cpu_get_max_workers (const AccelClient *client)
{
  guint n_threads = client->n_threads ? client->n_threads : client->device->info.compute_units;

  return MIN (n_threads, MAX_WORKERS);
}
