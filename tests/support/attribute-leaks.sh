#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Runs a test with ASan's fast unwinder, which stops in GLib for lack of frame pointers. Only if that
# finds a leak does the test run again, with the stacks that reports and suppressions need.
set -u

output=$(ASAN_OPTIONS=$ASAN_OPTIONS:fast_unwind_on_malloc=1 "$@" 2>&1)
status=$?
[[ $output != *"LeakSanitizer: detected memory leaks"* ]] || exec "$@"
echo "$output"
exit "$status"
