conformance = executable(
  'test-conformance',
  files('cases.c', 'elements.c', 'main.c', 'ops.c', 'recorder.c'),
  link_with: common,
  dependencies: element_deps,
)
foreach variant, env : cpu + discrete
  test(
    'conformance ' + variant,
    conformance,
    env: env + plugin_env + huge_pages,
    depends: plugin_libs,
    suite: ['elements', variant],
    timeout: 900,
  )
endforeach
