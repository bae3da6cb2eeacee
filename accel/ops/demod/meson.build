accel_sources += files('control.c', 'demod-op.c', 'demod.c', 'detector.c', 'equalizer.c')
accel_vector_sources += files('cpu-control.c', 'cpu-detector.c')
accel_kernels += files('control.cl', 'detector.cl')
public_headers = files('demod-op.h', 'demod.h', 'level.h')
