/* SPDX-License-Identifier: LGPL-2.1-or-later */
// The SoapySDR module of the tests. Without a model it is the radio of soapy-counter.hpp. A model
// adds the behaviors that the source of that radio's driver shows.
//
//   driver=counter  model=lime|rtlsdr|airspy|sdrplay
#include <SoapySDR/Registry.hpp>

#include "soapy-counter.hpp"

namespace
{

// Never reports an overflow. A read spans any number of packets, and has the time of the first.
class Lime : public Counter
{
public:
  using Counter::Counter;

  size_t
  getStreamMTU (SoapySDR::Stream *) const override
  {
    return 500;
  }
  int
  readStream (SoapySDR::Stream *, void *const *buffers, size_t capacity, int &flags,
      long long &time, long) override
  {
    long long overflow = get_argument ("overflow", -1);

    for (size_t i = 0; i < capacity; i++) {
      if (next == overflow)
        next += get_argument ("lost", 0);
      if (i == 0)
        time = std::llround (next * 1e9 / rate);
      fill_samples (buffers[0], i, 1, 0);
    }
    flags = SOAPY_SDR_HAS_TIME;
    std::this_thread::sleep_until (deadline += get_duration (capacity));
    return capacity;
  }
};

// Samples become readable when their USB transfer is complete, and Q holds the frequency at which
// each was captured. The library distributes a frequency over the tunable components.
class UsbRadio : public Counter
{
  std::map<long long, double> frequencies{ { 0, 100e6 } }; // by the index of their first sample
  Clock::time_point start; // of sample 0

protected:
  const long long transfer_size;
  double stored_rate; // the hardware may be using another
  bool is_streaming = false;

public:
  UsbRadio (const SoapySDR::Kwargs &arguments, long long size, double default_rate)
      : Counter (arguments), transfer_size (size), stored_rate (default_rate)
  {
    rate = default_rate;
  }

  double
  getSampleRate (int, size_t) const override
  {
    return stored_rate;
  }
  size_t
  getStreamMTU (SoapySDR::Stream *) const override
  {
    return transfer_size;
  }
  Names
  listFrequencies (int, size_t) const override
  {
    return { "RF" };
  }
  SoapySDR::RangeList
  getFrequencyRange (int, size_t, const std::string &name) const override
  {
    return { name == "RF" ? SoapySDR::Range (24e6, 1764e6) : SoapySDR::Range (-1000, 1000) };
  }
  double
  getFrequency (int direction, size_t channel) const override
  {
    return Device::getFrequency (direction, channel);
  }
  double
  getFrequency (int, size_t, const std::string &name) const override
  {
    return get_state (name == "RF" ? "frequency" : name);
  }
  void
  setFrequency (
      int direction, size_t channel, double frequency, const SoapySDR::Kwargs &options) override
  {
    Device::setFrequency (direction, channel, frequency, options);
  }
  void
  setFrequency (
      int, size_t, const std::string &name, double value, const SoapySDR::Kwargs &) override
  {
    std::chrono::duration<double> elapsed = Clock::now () - start;

    set_state (name == "RF" ? "frequency" : name, std::trunc (value));
    if (name == "RF" && is_streaming)
      frequencies[std::llround (elapsed.count () * rate)] = value;
  }

  int
  activateStream (SoapySDR::Stream *, int, long long, size_t) override
  {
    if (!is_streaming) {
      start = Clock::now ();
      next = 0;
      frequencies = { { 0, get_state ("frequency") } };
    }
    set_state ("streaming", is_streaming = true);
    return 0;
  }
  int
  deactivateStream (SoapySDR::Stream *, int, long long) override
  {
    set_state ("streaming", is_streaming = false);
    return 0;
  }
  int
  readStream (SoapySDR::Stream *, void *const *buffers, size_t capacity, int &flags, long long &,
      long timeout) override
  {
    long long end = (next / transfer_size + 1) * transfer_size;
    size_t count = std::min<long long> (capacity, end - next);
    Clock::time_point ready = start + get_duration (end),
                      limit = Clock::now () + std::chrono::microseconds (timeout);

    std::this_thread::sleep_until (std::min (ready, limit));
    if (ready > limit)
      return SOAPY_SDR_TIMEOUT;
    for (size_t i = 0; i < count;) {
      auto later = frequencies.upper_bound (next);
      size_t length = later == frequencies.end ()
          ? count - i
          : std::min<size_t> (count - i, later->first - next);

      fill_samples (buffers[0], i, length, std::prev (later)->second);
      i += length;
    }
    flags = next < end ? SOAPY_SDR_MORE_FRAGMENTS : 0;
    return count;
  }
};

//   fail_rate=RATE: a supported rate that fails    idle=1: no signal at the antenna
class RtlSdr : public UsbRadio
{
public:
  explicit RtlSdr (const SoapySDR::Kwargs &arguments) : UsbRadio (arguments, 131072, 2.048e6)
  {
    args["format"] = "CS8";
  }

  std::string
  getDriverKey () const override
  {
    return "RTLSDR";
  }
  Names
  listFrequencies (int, size_t) const override
  {
    return { "RF", "CORR" };
  }
  SoapySDR::RangeList
  getSampleRateRange (int, size_t) const override
  {
    return { { 225001, 300000 }, { 900001, 3200000 } };
  }
  void
  setSampleRate (int, size_t, double requested) override
  {
    stored_rate = requested;
    if (requested <= 225000 || (requested > 300000 && requested <= 900000) || requested > 3200000 ||
        requested == get_argument ("fail_rate", 0))
      throw std::runtime_error ("setSampleRate failed");
    rate = requested;
  }
  int
  readStream (SoapySDR::Stream *stream, void *const *buffers, size_t capacity, int &flags,
      long long &time, long timeout) override
  {
    // The tick counter advances by the bytes of each transfer, which is twice its samples.
    time = std::llround ((next + next / transfer_size * transfer_size) * 1e9 / stored_rate);

    int count = UsbRadio::readStream (stream, buffers, capacity, flags, time, timeout);
    flags |= SOAPY_SDR_HAS_TIME;
    // The converter's bytes average 127.4, and the driver subtracts 128.
    for (int i = 0, end = args.count ("idle") ? 2 * count : 0; i < end; i++)
      static_cast<signed char *> (buffers[0])[i] = (i / 2 % 5 < 2 ? 128 : 127) - 128;
    return count;
  }
};

// Stores any rate or frequency, and starts with a rate that this hardware does not have.
class Airspy : public UsbRadio
{
public:
  explicit Airspy (const SoapySDR::Kwargs &arguments) : UsbRadio (arguments, 65536, 3e6)
  {
    rate = 10e6;
    gain_ranges = { { "LNA", { 0, 15 } }, { "MIX", { 0, 15 } }, { "VGA", { 0, 15 } } };
  }

  std::vector<double>
  listSampleRates (int, size_t) const override
  {
    return { 10e6, 2.5e6 };
  }
  void
  setSampleRate (int, size_t, double requested) override
  {
    stored_rate = requested;
    if (requested == 10e6 || requested == 2.5e6)
      rate = requested;
  }
  int
  readStream (SoapySDR::Stream *stream, void *const *buffers, size_t capacity, int &flags,
      long long &time, long timeout) override
  {
    set_state ("reads", get_state ("reads") + 1);
    if (next >= get_argument ("unplug", 1e18))
      return 0;
    return UsbRadio::readStream (stream, buffers, capacity, flags, time, timeout);
  }
};

// Only closing stops the stream, and only if it was activated once. A new rate stalls a running
// one.
class SdrPlay : public UsbRadio
{
  int n_activations = 0;
  bool is_stalled = false;

public:
  explicit SdrPlay (const SoapySDR::Kwargs &arguments) : UsbRadio (arguments, 65536, 2e6)
  {
    gain_ranges = { { "IFGR", { 20, 59 } }, { "RFGR", { 0, 9 } } };
  }

  void
  setSampleRate (int, size_t, double requested) override
  {
    rate = stored_rate = requested;
    is_stalled = is_streaming;
  }
  int
  activateStream (SoapySDR::Stream *stream, int flags, long long time, size_t count) override
  {
    n_activations++;
    return UsbRadio::activateStream (stream, flags, time, count);
  }
  int
  deactivateStream (SoapySDR::Stream *, int, long long) override
  {
    return 0;
  }
  void
  closeStream (SoapySDR::Stream *stream) override
  {
    if (--n_activations == 0)
      UsbRadio::deactivateStream (stream, 0, 0);
    is_stalled &= is_streaming;
  }
  int
  readStream (SoapySDR::Stream *stream, void *const *buffers, size_t capacity, int &flags,
      long long &time, long timeout) override
  {
    if (!is_stalled)
      return UsbRadio::readStream (stream, buffers, capacity, flags, time, timeout);
    std::this_thread::sleep_for (std::chrono::microseconds (timeout));
    return SOAPY_SDR_TIMEOUT;
  }
};

SoapySDR::Device *
make_device (const SoapySDR::Kwargs &args)
{
  std::string model = args.count ("model") ? args.at ("model") : "";

  if (model == "lime")
    return new Lime (args);
  if (model == "rtlsdr")
    return new RtlSdr (args);
  if (model == "airspy")
    return new Airspy (args);
  return model == "sdrplay" ? new SdrPlay (args) : new Counter (args);
}

SoapySDR::Registry entry (
    "counter", [] (const SoapySDR::Kwargs &args) { return SoapySDR::KwargsList{ args }; },
    make_device, SOAPY_SDR_ABI_VERSION);

} // namespace
