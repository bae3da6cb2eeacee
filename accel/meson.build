# Each directory adds its files to these lists, and names its installed headers in public_headers.
accel_sources = []
accel_vector_sources = [] # compiled once for each instruction set
accel_opencl_sources = []
accel_kernels = []
foreach directory : [
  'core',
  'cpu',
  'design',
  'opencl',
  'ops/convert',
  'ops/corrector',
  'ops/crossfade',
  'ops/demod',
  'ops/fft',
  'ops/fir',
  'ops/framer',
  'ops/kernel',
  'ops/lut1d',
  'ops/lut3d',
  'ops/mixer',
  'ops/overlap-add',
  'ops/percentile',
  'ops/resampler',
  'ops/sampler',
  'ops/select',
  'ops/stft',
  'ops/transpose',
]
  public_headers = []
  subdir(directory)
  install_headers(public_headers, subdir: include_directory / 'accel' / directory)
endforeach
install_headers('accel.h', subdir: include_directory / 'accel')

accel_args = [vector_args, '-DG_LOG_DOMAIN="accel"']

# ORC 0.4.33 generates wrong code for aarch64, so there its functions are compiled as plain C.
if host_machine.cpu_family() != 'x86_64'
  accel_args += '-DDISABLE_ORC'
endif

instruction_sets = {'base': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'avx2': ['-mavx2', '-mfma'],
    'avx512': ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mfma'],
  }
endif
accel_vector_libs = []
if 'avx512' in instruction_sets
  accel_vector_libs += static_library(
    'accel-vbmi',
    'ops/sampler/cpu-window.c',
    c_args: [accel_args, instruction_sets['avx512'], '-mavx512vbmi'],
    include_directories: root_inc,
    dependencies: glib_dep,
    gnu_symbol_visibility: 'hidden',
  )
endif
foreach isa, flags : instruction_sets
  accel_vector_libs += static_library(
    'accel-' + isa,
    accel_vector_sources,
    c_args: [accel_args, flags, '-DACCEL_ISA=' + isa, '-ffp-contract=fast'],
    include_directories: root_inc,
    dependencies: glib_dep,
    gnu_symbol_visibility: 'hidden',
  )
endforeach

orcc = [find_program('orcc'), '--include', 'glib.h', '--internal', '-o', '@OUTPUT@', '@INPUT@']
foreach part, suffix : {'--header': '.h', '--implementation': '.c'}
  accel_sources += custom_target(
    input: 'ops/convert/samples.orc',
    output: 'samples-orc' + suffix,
    command: [orcc, part],
  )
endforeach

# Kernel descriptors refer to their OpenCL source in every build.
embed = generator(
  python,
  output: '@BASENAME@-cl.c',
  depfile: '@BASENAME@-cl.d',
  arguments: [
    meson.current_source_dir() / 'opencl/embed.py',
    meson.project_source_root(),
    '@INPUT@',
    '@OUTPUT@',
    '@DEPFILE@',
  ],
)
accel_sources += embed.process(accel_kernels)
if opencl_dep.found()
  accel_sources += accel_opencl_sources
endif

accel_lib = shared_library(
  'accel-' + api_version,
  accel_sources,
  c_args: accel_args,
  include_directories: root_inc,
  dependencies: [glib_dep, orc_dep, opencl_dep, m_dep],
  link_with: accel_vector_libs,
  gnu_symbol_visibility: 'hidden',
  soversion: 0,
  install: true,
)
accel_dep = declare_dependency(
  link_with: accel_lib,
  include_directories: root_inc,
  dependencies: [glib_dep, m_dep],
)
meson.override_dependency('accel-' + api_version, accel_dep)

pkgconfig.generate(
  accel_lib,
  description: 'Streaming DSP on the CPU or an OpenCL device',
  requires: 'glib-2.0',
  subdirs: include_directory,
)
