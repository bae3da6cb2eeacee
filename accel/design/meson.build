accel_sources += files('colormap.c', 'low-pass.c', 'warp.c', 'window.c')
accel_vector_sources += files('cpu-warp.c')
public_headers = files('colormap.h', 'low-pass.h', 'warp.h', 'window.h')
