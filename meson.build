project(
  'gst-accel',
  'c',
  version: '0.2.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
python = find_program('python3')
pkgconfig = import('pkgconfig')
gst_version = '>= 1.22'
api_version = '0.1'
include_directory = 'gst-accel-' + api_version

m_dep = cc.find_library('m', required: false)
glib_dep = dependency('glib-2.0', version: '>= 2.68')
orc_dep = dependency('orc-0.4', version: '>= 0.4.33')
opencl_dep = dependency('OpenCL', required: get_option('opencl'))
yaml_dep = dependency('yaml-0.1', required: get_option('yaml'))
json_dep = dependency('json-glib-1.0', required: get_option('iqfiles'))
archive_dep = dependency('libarchive', required: get_option('iqfiles'))
have_iq_files = json_dep.found() and archive_dep.found()
soapy_dep = dependency('SoapySDR', version: '>= 0.8', required: get_option('soapy'))
gst_dep = dependency('gstreamer-1.0', version: gst_version)
gst_base_dep = dependency('gstreamer-base-1.0', version: gst_version)
gst_audio_dep = dependency('gstreamer-audio-1.0', version: gst_version)
gst_video_dep = dependency('gstreamer-video-1.0', version: gst_version)

config = configuration_data()
config.set_quoted('PACKAGE', meson.project_name())
config.set_quoted('VERSION', meson.project_version())
config.set_quoted('PACKAGE_ORIGIN', 'Unknown package origin')
config.set('HAVE_OPENCL', opencl_dep.found())
config.set('HAVE_YAML', yaml_dep.found())
config.set('HAVE_IQ_FILES', have_iq_files)
config.set('HAVE_SOAPY', soapy_dep.found())
configure_file(output: 'config.h', configuration: config)

add_project_arguments(
  cc.get_supported_arguments(
    '-Wno-unused-parameter',
    '-Wno-missing-field-initializers',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wvla',
    '-fno-math-errno',
    '-fno-strict-aliasing',
  ),
  '-DCL_TARGET_OPENCL_VERSION=120',
  language: 'c',
)
# For code whose plain loops must vectorise.
vector_args = cc.get_supported_arguments('-fno-trapping-math', '-fno-thread-jumps')
if get_option('optimization') not in ['0', 'g']
  vector_args += '-O3'
endif
root_inc = include_directories('.')

subdir('accel')
subdir('gst')
subdir('plugins')
if get_option('tests').disable_auto_if(meson.is_subproject()).allowed()
  subdir('tests')
endif
