checks = static_library(
  'checks',
  files('fft-check.c', 'sampler-reference.c'),
  c_args: reference_args,
  dependencies: support_dep,
)
core_tests = {
  'buffers': cpu + unified + discrete,
  'chain': cpu + small,
  'convert': cpus + discrete,
  'fft-lengths': cpus + unified,
  'fft-stages': cpus + discrete + small,
  'fir': cpus + small,
  'lut1d': cpus + small,
  'lut3d': cpus + small,
  'resampler': cpus + small,
  'sampler': cpus + small + general,
  'transpose': cpus + unified + small,
}
foreach name, variants : core_tests
  program = executable('test-' + name, name + '.c', link_with: checks, dependencies: support_dep)
  foreach variant, env : variants
    test(
      f'@name@ @variant@',
      program,
      # Each program is built once, and PoCL would compile it twice to fill the cache.
      env: env + huge_pages + 'ACCEL_CL_CACHE=',
      suite: ['core', variant],
      timeout: 900,
      # The longest starts first.
      priority: (name == 'fft-lengths' and variant in unified).to_int(),
    )
  endforeach
endforeach
