if not (have_iq_files and yaml_dep.found())
  subdir_done()
endif

parsers = files('../../accel/ops/kernel/signature.c', 'parsers.c')
parser_deps = [gst_accel_dep]
test(
  'findings',
  executable('test-parsers', parsers, dependencies: parser_deps),
  args: [meson.current_source_dir() / 'seeds', meson.current_source_dir() / 'findings'],
  suite: 'elements',
)
if '-fsanitize=fuzzer-no-link' in get_option('c_args')
  executable(
    'fuzz-parsers',
    parsers,
    c_args: '-DFUZZING',
    link_args: '-fsanitize=fuzzer',
    dependencies: parser_deps,
  )
endif
