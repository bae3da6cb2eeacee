# What the plugins share. It has no installed headers, and its own installation directory.
gst_accel_deps = [gst_accel_public_dep, gst_base_dep, gst_audio_dep, gst_video_dep]
gst_accel_base_lib = shared_library(
  'gstaccelbase',
  files(
    'gstaccelaggregator.c',
    'gstaccelaggregatorpad.c',
    'gstaccelbasetransform.c',
    'gstacceldeviceselector.c',
    'gstaccelelement.c',
    'gstaccelenums.c',
    'gstaccelheartbeat.c',
    'gstaccellayoutconverter.c',
    'gstaccelmappedbuffer.c',
    'gstaccelmerger.c',
    'gstacceloutputallocator.c',
    'gstacceloutputqueue.c',
    'gstaccelprocessor.c',
    'gstaccelproperties.c',
    'gstaccelrunner.c',
    'gstacceltimeline.c',
    'gstaccelsource.c',
    'gstaccelstreaminfo.c',
    'gstaccelsyncplan.c',
    'gstaccelvideo.c',
  ),
  dependencies: gst_accel_deps,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gst-accel',
  install_rpath: '$ORIGIN/..',
)
gst_accel_base_dep = declare_dependency(link_with: gst_accel_base_lib, dependencies: gst_accel_deps)
