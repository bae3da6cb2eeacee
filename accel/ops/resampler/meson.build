accel_sources += files('plan.c', 'polyphase.c', 'resampler.c', 'subband.c', 'tuner.c')
accel_vector_sources += files('cpu-polyphase.c', 'cpu-subband.c')
accel_kernels += files('polyphase.cl', 'subband.cl')
public_headers = files('resampler.h')
