check_dep = dependency('gstreamer-check-1.0', version: gst_version, required: get_option('tests'))
if not check_dep.found()
  subdir_done()
endif

element_tests = {'dlutsample': cpu + discrete, 'gpufft': cpu + unified + discrete, 'lifecycle': cpu + discrete}
element_tests += {'regions': cpu + discrete}
element_tests += {'dlutgather': cpu + discrete, 'dspconvert': cpu + discrete}
element_tests += {'gpufft-streams': cpu + discrete, 'restarts': cpu}
if 'accelradio' in plugins
  element_tests += {'gputranspose': cpu + unified + discrete, 'iqparse': cpu}
  element_tests += {'iqchannelizer': cpu + discrete, 'iqcorrect': cpu + discrete}
endif
if 'accelradio' in plugins and have_iq_files
  element_tests += {'gpufir-changes': cpu + discrete}
  element_tests += {'gpufir': cpu + discrete, 'iqdemod': cpu + discrete, 'iqfiles': cpu}
endif
if opencl_dep.found()
  element_tests += {'faults': unified + discrete, 'gpukernel': discrete}
endif
if 'accelview' in plugins
  element_tests += {'heartbeat': cpu, 'soak': cpu + discrete, 'waterfall': cpu}
endif

if 'accelradio' in plugins and have_iq_files and 'accelview' in plugins
  element_tests += {'file-lifecycle': cpu}
endif

# On OpenCL, these are too slow for a subsampled run under the sanitizers.
long_tests = ['gpufft-streams', 'gpufir', 'gpufir-changes', 'iqdemod']
element_deps = [support_dep, gst_accel_dep, check_dep, dependency('gstreamer-controller-1.0')]
common = static_library('common', 'common.c', 'scenarios.c', 'signals.c', dependencies: element_deps)
foreach name, variants : element_tests
  program = executable(
    'test-' + name,
    name + '.c',
    name == 'faults' ? 'shim.c' : [],
    link_with: common,
    dependencies: [element_deps, dependency('dl'), name == 'faults' ? opencl_dep : []],
    export_dynamic: name in ['dlutsample', 'faults'],
  )
  foreach variant, env : variants
    test(
      f'@name@ @variant@',
      program,
      # The soak test measures its resident size.
      env: env + plugin_env + (name == 'soak' ? [] : huge_pages),
      depends: plugin_libs,
      suite: ['elements', variant] + (variant in discrete and name in long_tests ? ['long'] : []),
      timeout: 300,
    )
  endforeach
endforeach

# SoapySDR is to find this module alone: others search the network.
have_soapy = 'accelradio' in plugins and soapy_dep.found()
if have_soapy and add_languages('cpp', required: get_option('tests'), native: false)
  driver = shared_module('counter', '../support/soapy-driver.cpp', dependencies: soapy_dep)
  foreach name : ['soapysrc', 'soapysrc-drivers']
    test(
      name,
      executable('test-' + name, name + '.c', link_with: common, dependencies: [element_deps, soapy_dep]),
      env: plugin_env + [
        'SOAPY_SDR_ROOT=' + meson.current_build_dir(),
        'SOAPY_SDR_PLUGIN_PATH=' + driver.full_path(),
      ],
      depends: plugin_libs + [driver],
      suite: 'elements',
    )
  endforeach
endif
