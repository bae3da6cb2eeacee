/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Preloaded under TSan, which does not intercept the futexes that implement GLib's locks. */
#define _GNU_SOURCE
#include <glib.h>

#include "tests/support/interpose.h"

void __tsan_acquire (void *address);
void __tsan_release (void *address);

void
g_mutex_lock (GMutex *mutex)
{
  REAL (g_mutex_lock) (mutex);
  __tsan_acquire (mutex);
}

gboolean
g_mutex_trylock (GMutex *mutex)
{
  gboolean locked = REAL (g_mutex_trylock) (mutex);

  if (locked)
    __tsan_acquire (mutex);
  return locked;
}

void
g_mutex_unlock (GMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_mutex_unlock) (mutex);
}

void
g_cond_wait (GCond *cond, GMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_cond_wait) (cond, mutex);
  __tsan_acquire (mutex);
}
