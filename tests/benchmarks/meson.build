ffmpeg = ['libavfilter', 'libavutil']
# For each program: its peers' libraries, and its sources.
benchmarks = {
  'fft': [['fftw3f', 'volk', 'dl'], ['fft.c', 'mkl.c']],
  'filter': [ffmpeg, ['filter.c', 'ffmpeg.c']],
  'rates': [['soxr'], ['rates.c']],
  'sample': [ffmpeg, ['sample.c', 'ffmpeg.c']],
  'transpose': [ffmpeg, ['transpose.c', 'ffmpeg.c']],
  'trip': [['gstreamer-app-1.0'], ['end-to-end.c', 'cases.c']],
  'wide': [[], ['formats.c', 'cases.c']],
}
foreach name, inputs : get_option('benchmarks').allowed() ? benchmarks : {}
  deps = [support_dep, gst_accel_dep]
  foreach peer : inputs[0]
    deps += dependency(peer, required: get_option('benchmarks'), disabler: true)
  endforeach
  executable('bench-' + name, 'bench.c', inputs[1], dependencies: deps)
endforeach
