pango_dep = dependency('pangocairo', required: get_option('view'))

kernel_sources = []
if opencl_dep.found()
  kernel_sources = ['accel/kernel/gstgpukernel.c', 'accel/kernel/kernelop.c']
endif
plugins = {
  'accel': {
    'sources': [
      'accel/channelselection.c',
      'accel/convertconfig.c',
      'accel/fftconfig.c',
      'accel/fftvideoop.c',
      'accel/firconfig.c',
      'accel/firtaps.c',
      'accel/gstacceldeviceprovider.c',
      'accel/gstdspconvert.c',
      'accel/gstgpufft.c',
      'accel/gstgpufir.c',
      'accel/gstgpuresample.c',
      'accel/gstgputranspose.c',
      'accel/plugin.c',
      'accel/sample/colormapop.c',
      'accel/sample/curvetable.c',
      'accel/sample/gstdlutgather.c',
      'accel/sample/gstdlutsample.c',
      'accel/sample/gstdlutwarp.c',
      'accel/sample/lut1dop.c',
      'accel/sample/lut3dop.c',
      'accel/sample/patchextractop.c',
      'accel/sample/regionmap.c',
      'accel/sample/remap.c',
      'accel/sample/remapop.c',
      'accel/sample/sampling.c',
      'accel/transposeconfig.c',
      kernel_sources,
    ],
  },
  'accelfiles': {
    'sources': ['files/gstarrayfilesink.c', 'files/gstarrayfilesrc.c', 'files/plugin.c'],
  },
}
if get_option('radio').allowed()
  radio_sources = [
    'radio/demodmonitor.c',
    'radio/frequencylist.c',
    'radio/gstiqchannelizer.c',
    'radio/gstiqcorrect.c',
    'radio/gstiqdemod.c',
    'radio/gstiqparse.c',
    'radio/gstiqparsepush.c',
    'radio/plugin.c',
    'radio/timestamps.c',
  ]
  if have_iq_files
    radio_sources += [
      'radio/gstiqfilesink.c',
      'radio/gstiqfilesrc.c',
    ]
  endif
  if soapy_dep.found()
    radio_sources += ['radio/gstsoapysrc.c', 'radio/receiver.c', 'radio/receiverconfig.c']
  endif
  plugins += {
    'accelradio': {'sources': radio_sources, 'dependencies': [soapy_dep]},
  }
endif
if pango_dep.found()
  plugins += {
    'accelview': {
      'sources': [
        'view/gstwaterfall.c',
        'view/history.c',
        'view/plot.c',
        'view/plugin.c',
        'view/renderer.c',
        'view/timeline.c',
        'view/visualizer.c',
      ],
      'dependencies': [pango_dep],
    },
  }
endif

plugin_libs = []
foreach name, plugin : plugins
  plugin_libs += shared_module(
    'gst' + name,
    plugin['sources'],
    c_args: vector_args,
    dependencies: [gst_accel_dep, plugin.get('dependencies', [])],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: get_option('libdir') / 'gstreamer-1.0',
    install_rpath: '$ORIGIN/..:$ORIGIN/../gst-accel',
  )
endforeach
plugin_path = meson.current_build_dir()
meson.add_devenv({'GST_PLUGIN_PATH': plugin_path}, method: 'prepend')
