# A standalone project, which finds gst-accel installed or else as a subproject.
project('embed', 'c')

m_dep = meson.get_compiler('c').find_library('m')
executable('core', 'core.c', dependencies: [dependency('accel-0.1'), m_dep])
