/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <glib.h>

/* GLib test functions, for an ElementCase and for an OpCase. */
void check_element (gconstpointer data);
void check_op (gconstpointer data);
