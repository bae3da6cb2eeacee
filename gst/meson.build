gst_accel_lib = shared_library(
  'gstaccel-' + api_version,
  files('accel/gstaccelcontext.c', 'accel/gstaccelmemory.c'),
  dependencies: [accel_dep, gst_dep],
  gnu_symbol_visibility: 'hidden',
  soversion: 0,
  install: true,
  install_rpath: '$ORIGIN',
)
gst_accel_public_dep = declare_dependency(
  link_with: gst_accel_lib,
  dependencies: [accel_dep, gst_dep],
)
meson.override_dependency('gstaccel-' + api_version, gst_accel_public_dep)
install_headers(
  'accel/gstaccel.h',
  'accel/gstaccelcontext.h',
  'accel/gstaccelmemory.h',
  subdir: include_directory / 'gst',
  preserve_path: true,
)
pkgconfig.generate(
  gst_accel_lib,
  description: 'The memory and context of the gst-accel elements',
  requires: ['accel-' + api_version, 'gstreamer-1.0'],
  subdirs: include_directory,
)

subdir('base')
subdir('formats')
