format_sources = files(
  'gstaccelarray.c',
  'gstaccelcalibration.c',
  'gstaccelcsvread.c',
  'gstaccelcsvwrite.c',
  'gstaccelcube.c',
  'gstacceldocument.c',
  'gstaccelfile.c',
  'gstaccelnpy.c',
  'gstacceloutputfile.c',
  'gstaccelsampleformat.c',
  'gstacceltext.c',
  'gstaccelwav.c',
)
if have_iq_files
  format_sources += files(
    'gstaccelrawname.c',
    'gstaccelrecording.c',
    'gstaccelsigmf.c',
    'gstaccelsigmfmeta.c',
    'gstaccelsigmfwriter.c',
  )
endif

# Static, so that each plugin links only the formats, and the libraries, that it uses.
format_deps = [gst_accel_base_dep, yaml_dep, json_dep, archive_dep]
gst_accel_dep = declare_dependency(
  link_with: static_library(
    'gstaccelformats',
    format_sources,
    c_args: vector_args,
    dependencies: format_deps,
    gnu_symbol_visibility: 'hidden',
  ),
  dependencies: format_deps,
)
