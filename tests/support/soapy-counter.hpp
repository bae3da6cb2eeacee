/* SPDX-License-Identifier: LGPL-2.1-or-later */
// A SoapySDR radio for the tests. In real time, I counts the samples and Q holds one setting.
//
//   driver=counter  format=CS16  scale=32768  time=1  q=frequency|gain|antenna|bandwidth
//   overflow=SAMPLE  lost=SAMPLES  abrupt=1  unplug=SAMPLE  silence=SAMPLE  fail_start=1
//   jitter=NANOSECONDS
//
// readSetting() returns the state of the simulated hardware.
#pragma once

#include <SoapySDR/Device.hpp>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <mutex>
#include <stdexcept>
#include <thread>

using Clock = std::chrono::steady_clock;
using Names = std::vector<std::string>;

const size_t PACKET_SIZE = 700;

class Counter : public SoapySDR::Device
{
  mutable std::mutex mutex;
  std::map<std::string, double> state{ { "frequency", 100e6 } };
  std::string format;

protected:
  SoapySDR::Kwargs args;
  std::map<std::string, SoapySDR::Range> gain_ranges;
  double rate = 1e5;
  long long next = 0;
  Clock::time_point deadline;

  double
  get_state (const std::string &key) const
  {
    std::lock_guard<std::mutex> lock (mutex);

    return state.count (key) ? state.at (key) : 0;
  }

  void
  set_state (const std::string &key, double value)
  {
    std::lock_guard<std::mutex> lock (mutex);

    state[key] = value;
  }

  Clock::duration
  get_duration (double samples) const
  {
    return std::chrono::nanoseconds (std::llround (samples * 1e9 / rate));
  }

  double
  get_argument (const char *key, double default_value) const
  {
    return args.count (key) ? std::stod (args.at (key)) : default_value;
  }

  template <class Component>
  void
  fill_components (void *data, size_t offset, size_t count, double q)
  {
    Component *samples = static_cast<Component *> (data) + 2 * offset;

    for (size_t i = 0; i < count; i++) {
      samples[2 * i] = static_cast<Component> ((next + i) % 101);
      samples[2 * i + 1] = static_cast<Component> (q > 1e5 ? q / 1e6 : q);
    }
  }

  // Writes the next @count samples from index @offset of @data.
  void
  fill_samples (void *data, size_t offset, size_t count, double q)
  {
    if (format == "CF32")
      fill_components<float> (data, offset, count, q);
    else if (format == "CS16")
      fill_components<short> (data, offset, count, q);
    else
      fill_components<char> (data, offset, count, q);
    next += count;
  }

public:
  explicit Counter (const SoapySDR::Kwargs &arguments) : args (arguments)
  {
    args.emplace ("format", "CS16");
  }

  std::string
  readSetting (const std::string &key) const override
  {
    return std::to_string (get_state (key));
  }
  size_t
  getNumChannels (int) const override
  {
    return 1;
  }
  Names
  getStreamFormats (int, size_t) const override
  {
    return { "CF32", "CS16", args.at ("format") };
  }
  std::string
  getNativeStreamFormat (int, size_t, double &scale) const override
  {
    scale = get_argument ("scale", 32768);
    return args.at ("format");
  }
  Names
  listAntennas (int, size_t) const override
  {
    return { "RX", "LOOP" };
  }
  void
  setAntenna (int, size_t, const std::string &name) override
  {
    set_state ("antenna", name == "LOOP");
  }
  bool
  hasGainMode (int, size_t) const override
  {
    return true;
  }
  void
  setGainMode (int, size_t, bool automatic) override
  {
    set_state ("agc", automatic);
    set_state ("gain", automatic ? 99 : 0);
  }
  void
  setGain (int direction, size_t channel, double gain) override
  {
    Device::setGain (direction, channel, gain);
    set_state ("gain", gain);
  }
  Names
  listGains (int, size_t) const override
  {
    Names names;

    for (const auto &element : gain_ranges)
      names.push_back (element.first);
    return names;
  }
  SoapySDR::Range
  getGainRange (int, size_t, const std::string &name) const override
  {
    return gain_ranges.at (name);
  }
  double
  getGain (int, size_t, const std::string &name) const override
  {
    return get_state (name);
  }
  void
  setGain (int, size_t, const std::string &name, double gain) override
  {
    set_state (name, gain);
  }
  void
  setBandwidth (int, size_t, double bandwidth) override
  {
    set_state ("bandwidth", bandwidth);
  }
  void
  setSampleRate (int, size_t, double requested) override
  {
    rate = std::round (requested / 1000) * 1000;
  }
  double
  getSampleRate (int, size_t) const override
  {
    return rate;
  }
  double
  getFrequency (int, size_t) const override
  {
    return get_state ("frequency");
  }
  void
  setFrequency (int, size_t, double frequency, const SoapySDR::Kwargs &) override
  {
    if (frequency > 120e6)
      throw std::out_of_range ("tunes up to 120 MHz");
    set_state ("frequency", frequency);
  }

  SoapySDR::Stream *
  setupStream (int, const std::string &requested, const std::vector<size_t> &,
      const SoapySDR::Kwargs &) override
  {
    format = requested;
    return reinterpret_cast<SoapySDR::Stream *> (this);
  }

  int
  activateStream (SoapySDR::Stream *, int, long long, size_t) override
  {
    deadline = Clock::now ();
    return get_argument ("fail_start", 0) ? SOAPY_SDR_STREAM_ERROR : 0;
  }

  int
  readStream (SoapySDR::Stream *, void *const *buffers, size_t capacity, int &flags,
      long long &time, long timeout) override
  {
    double stop = std::min ({ get_argument ("overflow", 1e18), get_argument ("unplug", 1e18),
        get_argument ("silence", 1e18) });
    size_t count = std::min<double> (std::min (capacity, PACKET_SIZE), stop - next);
    auto skip_lost_samples = [&] {
      args.erase ("overflow");
      next += get_argument ("lost", 0);
      std::this_thread::sleep_until (deadline += get_duration (get_argument ("lost", 0)));
    };

    if (next == get_argument ("overflow", -1)) {
      skip_lost_samples ();
      return SOAPY_SDR_OVERFLOW;
    }
    if (next == get_argument ("unplug", -1))
      return SOAPY_SDR_STREAM_ERROR;
    if (count == 0) {
      std::this_thread::sleep_for (std::chrono::microseconds (timeout));
      return SOAPY_SDR_TIMEOUT;
    }
    flags = get_argument ("time", 0) ? SOAPY_SDR_HAS_TIME : 0;
    time = 123456789 + std::llround (next * 1e9 / rate - next % 3 * get_argument ("jitter", 0));
    fill_samples (buffers[0], 0, count, get_state (args.count ("q") ? args["q"] : "frequency"));
    std::this_thread::sleep_until (deadline += get_duration (count));
    if (get_argument ("abrupt", 0) && next == get_argument ("overflow", -1)) {
      flags |= SOAPY_SDR_END_ABRUPT;
      skip_lost_samples ();
    }
    return count;
  }
};
