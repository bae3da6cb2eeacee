/* SPDX-License-Identifier: LGPL-2.1-or-later */
// What the peers in C++ share.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#define CHECK(call) \
  do { \
    if (int status = (int) (call)) { \
      fprintf (stderr, "%s returned %d\n", #call, status); \
      exit (1); \
    } \
  } while (0)

// The method of bench_time(): the best of nine rounds of 20 ms, with runs queued back to back.
template <class Work, class Wait>
static double
measure_seconds (Work work, Wait wait)
{
  double best = 1;

  for (int round = -2; round < 9; round++) {
    int runs = 1 + (int) (0.02 / best);
    auto start = std::chrono::steady_clock::now ();

    for (int i = 0; i < runs; i++)
      work ();
    wait ();
    best = std::min (best,
        std::chrono::duration<double> (std::chrono::steady_clock::now () - start).count () / runs);
  }
  return best;
}
