/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For files that interpose a library's functions. They define _GNU_SOURCE first. */
#pragma once

#include <dlfcn.h>

#define REAL(name) ((__typeof__ (&(name))) dlsym (RTLD_NEXT, #name))

/* The last parameters of OpenCL's commands. */
#define WAITS cl_uint count, const cl_event *waits, cl_event *event
