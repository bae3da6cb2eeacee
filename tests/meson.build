fftw_dep = dependency('fftw3', required: get_option('tests'))
if not fftw_dep.found()
  subdir_done()
endif

# The references take most of a core test's time, so sanitizer builds leave them uninstrumented.
reference_args = get_option('b_sanitize') == 'none' ? [] : ['-O2', '-fno-sanitize=all']
support_dep = declare_dependency(
  link_with: static_library(
    'support',
    'support/reference-fft.c',
    'support/support.c',
    c_args: reference_args,
    dependencies: [accel_dep, fftw_dep],
  ),
  dependencies: [accel_dep, fftw_dep],
)

# The environment of each way to run a test. One that this machine lacks is skipped.
cpus = {}
foreach isa : host_machine.cpu_family() == 'x86_64' ? ['sse2', 'avx2', 'avx512'] : ['']
  cpus += {isa == '' ? 'cpu' : isa: ['TEST_BACKEND=cpu', 'ACCEL_CPU=' + isa]}
endforeach
cpu = {'cpu': ['TEST_BACKEND=cpu']}
opencl = ['TEST_BACKEND=opencl']
unified = {'opencl-unified': opencl + 'ACCEL_CL_MEMORY=unified'}
discrete = {'opencl-discrete': opencl + 'ACCEL_CL_MEMORY=discrete'}
small = {
  'opencl-small': opencl + ['ACCEL_CL_WORK_ITEMS=64', 'ACCEL_CL_LOCAL_BYTES=16384', 'TEST_CASES=12'],
}

# One kernel for all the sampler's plans lets a test try more of them than could be compiled.
general = {'opencl-general': opencl + 'ACCEL_CL_ONE_SAMPLER=1'}

# Elements load the same programs again and again, which PoCL's own cache does slowly. A cached
# binary has kernels for any work-group size, so PoCL need not compile them again for each size.
plugin_env = [
  'POCL_WORK_GROUP_SPECIALIZATION=0',
  'ACCEL_CL_CACHE=' + meson.current_build_dir() / 'program-cache',
  'GST_PLUGIN_PATH=' + plugin_path,
  'GST_REGISTRY=' + meson.current_build_dir() / 'registry.bin',
]

# Meson sets MALLOC_PERTURB_, so glibc fills every allocation: PoCL's buffers, and the 256 MiB that it
# takes to export a program. Huge pages make that faster. The limit keeps the buffers between the
# stages of a chain small; the core's tests and most pipelines have them at their full size.
huge_pages = ['GLIBC_TUNABLES=glibc.malloc.hugetlb=1']
plugin_env += 'ACCEL_CL_BUFFER_BYTES=67108864'

# LeakSanitizer would report the tracer itself.
if get_option('b_sanitize') == 'none'
  plugin_env += ['GST_TRACERS=leaks', 'G_DEBUG=fatal-warnings']
endif

preload_deps = [glib_dep, dependency('dl'), declare_dependency(include_directories: root_inc)]
shared_module('for-tsan', 'support/for-tsan.c', dependencies: preload_deps)
if opencl_dep.found()
  shared_module(
    'for-oclgrind',
    'support/for-oclgrind.c',
    dependencies: [preload_deps, opencl_dep.partial_dependency(compile_args: true)],
  )
endif

subdir('core')
subdir('elements')
if check_dep.found()
  subdir('conformance')
endif
subdir('fuzz')
subdir('benchmarks')

# They are run, from an installed copy, by install.sh. This gives them warnings and lint.
app_dep = dependency('gstreamer-app-1.0', required: false)
executable('embed-core', '../examples/embed/core.c', dependencies: accel_dep)
if opencl_dep.found() and app_dep.found()
  executable(
    'embed-app',
    '../examples/embed/app.c',
    dependencies: [gst_accel_public_dep, app_dep, opencl_dep],
  )
endif
