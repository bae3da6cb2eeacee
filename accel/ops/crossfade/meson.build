accel_sources += files('crossfade.c', 'ramp.c')
accel_kernels += files('ramp.cl')
public_headers = files('crossfade.h')
