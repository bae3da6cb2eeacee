accel_sources += files('stft.c')
public_headers = files('stft.h')
