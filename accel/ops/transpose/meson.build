accel_sources += files('transpose-op.c', 'transpose.c')
accel_vector_sources += files('cpu-blit.c')
accel_kernels += files('blit.cl', 'tiles.cl')
public_headers = files('transpose-op.h', 'transpose.h')
