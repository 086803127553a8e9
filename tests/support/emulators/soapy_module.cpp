// A SoapySDR module that hands every call to soapy.py over a Unix socket. It never searches for anything.
// "emulated" is used directly. "emulated_uhd" goes through the real SoapyUHD, libuhd and UHD's Soapy adapter.
#include <SoapySDR/Device.hpp>
#include <SoapySDR/Registry.hpp>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>
#include <mutex>
#include <stdexcept>

namespace {

using SoapySDR::Kwargs;
using SoapySDR::Range;
using SoapySDR::RangeList;
using SoapySDR::Stream;
using Names = std::vector<std::string>;

struct Call {
    char verb[16];
    int32_t direction, flags;
    int64_t count, time_ns, timeout_us;
    double value;
};

class Line {
public:
    Line(const std::string &path, int direction, size_t channels = 1)
        : direction(direction), channels(channels), fd(socket(AF_UNIX, SOCK_STREAM, 0)) {
        sockaddr_un address{AF_UNIX, {}};
        path.copy(address.sun_path, sizeof address.sun_path - 1);
        if (connect(fd, reinterpret_cast<sockaddr *>(&address), sizeof address) != 0) {
            close(fd);
            throw std::runtime_error("no emulator is listening");
        }
    }
    ~Line() { close(fd); }

    Call ask(const char *verb, Call call = {}, const void *outgoing = nullptr, void *const *incoming = nullptr) {
        std::lock_guard<std::mutex> turn(mutex);
        std::strncpy(call.verb, verb, sizeof call.verb - 1);
        put(&call, sizeof call);
        if (outgoing) put(outgoing, call.count * 8);
        take(&call, sizeof call);
        for (size_t channel = 0; incoming && call.count > 0 && channel < channels; channel++)
            take(incoming[channel], call.count * 8);
        return call;
    }

    const int direction;
    const size_t channels;

private:
    void put(const void *bytes, ssize_t size) { require(send(fd, bytes, size, MSG_NOSIGNAL) == size); }
    void take(void *bytes, ssize_t size) { require(recv(fd, bytes, size, MSG_WAITALL) == size); }
    static void require(bool moved) {
        if (!moved) throw std::runtime_error("the device is gone");
    }

    const int fd;
    std::mutex mutex;
};

class Emulated : public SoapySDR::Device {
public:
    explicit Emulated(const Kwargs &arguments) : path(arguments.at("socket")), control(path, -1) {}

    std::string getDriverKey() const override { return "emulated"; }
    std::string getHardwareKey() const override { return "Emulated SoapySDR"; }
    size_t getNumChannels(int direction) const override { return get("channels", direction); }
    bool getFullDuplex(int, size_t) const override { return true; }
    double getMasterClockRate() const override { return 32e6; }

    Names listAntennas(int direction, size_t) const override {
        return direction == SOAPY_SDR_RX ? Names{"TX/RX", "RX2"} : Names{"TX/RX"};
    }
    void setAntenna(int direction, size_t, const std::string &name) override { set("shared", direction, name == "TX/RX"); }
    std::string getAntenna(int direction, size_t) const override { return get("shared", direction) ? "TX/RX" : "RX2"; }

    Names listGains(int, size_t) const override { return {"PGA"}; }
    Range getGainRange(int direction, size_t, const std::string &) const override {
        return direction == SOAPY_SDR_RX ? Range(0, 76, 1) : Range(0, 89.75, 0.25);
    }
    void setGain(int direction, size_t, const std::string &, double gain) override { set("gain", direction, gain); }
    double getGain(int direction, size_t, const std::string &) const override { return get("gain", direction); }

    Names listFrequencies(int, size_t) const override { return {"RF"}; }
    RangeList getFrequencyRange(int, size_t, const std::string &) const override { return {Range(70e6, 6e9)}; }
    void setFrequency(int direction, size_t, const std::string &, double hertz, const Kwargs &) override {
        set("frequency", direction, hertz);
    }
    double getFrequency(int direction, size_t, const std::string &) const override { return get("frequency", direction); }

    RangeList getSampleRateRange(int, size_t) const override { return {Range(2e5, 61.44e6)}; }
    void setSampleRate(int direction, size_t, double rate) override { set("rate", direction, rate); }
    double getSampleRate(int direction, size_t) const override { return get("rate", direction); }
    RangeList getBandwidthRange(int, size_t) const override { return {Range(2e5, 56e6)}; }

    Names listClockSources() const override { return {"internal", "external"}; }
    Names listTimeSources() const override { return {"internal", "external"}; }
    void setClockSource(const std::string &source) override { set("external", 0, source == "external"); }
    void setTimeSource(const std::string &source) override { set("external", 1, source == "external"); }
    Names listSensors() const override { return {"ref_locked"}; }
    std::string readSensor(const std::string &) const override { return get("locked", 0) ? "true" : "false"; }

    bool hasHardwareTime(const std::string &) const override { return get("timed", 0); }
    long long getHardwareTime(const std::string &) const override { return control.ask("time").time_ns; }
    void setHardwareTime(long long time_ns, const std::string &what) override {
        control.ask("set_time", {{}, 0, what == "PPS", 0, time_ns});
    }

    Stream *setupStream(int direction, const std::string &format, const std::vector<size_t> &channels, const Kwargs &) override {
        if (format != "CF32") throw std::runtime_error("only CF32 is emulated");
        return reinterpret_cast<Stream *>(new Line(path, direction, channels.empty() ? 1 : channels.size()));
    }
    void closeStream(Stream *stream) override { delete &line(stream); }
    size_t getStreamMTU(Stream *) const override { return 2040; }
    int activateStream(Stream *stream, int, long long, size_t) override {
        return line(stream).ask("activate", {{}, line(stream).direction}).count;
    }
    int deactivateStream(Stream *stream, int, long long) override {
        return line(stream).ask("deactivate", {{}, line(stream).direction}).count;
    }
    int readStream(Stream *stream, void *const *buffers, size_t count, int &flags, long long &time_ns, long timeout_us) override {
        const Call call{{}, 0, int32_t(line(stream).channels), int64_t(count), 0, timeout_us};
        return unpack(line(stream).ask("read", call, nullptr, buffers), flags, time_ns);
    }
    int writeStream(Stream *stream, const void *const *buffers, size_t count, int &flags, long long time_ns, long timeout_us) override {
        return line(stream).ask("write", {{}, 0, flags, int64_t(count), time_ns, timeout_us}, buffers[0]).count;
    }
    int readStreamStatus(Stream *stream, size_t &channels, int &flags, long long &time_ns, long) override {
        channels = 1;
        return unpack(line(stream).ask("status"), flags, time_ns);
    }

private:
    static Line &line(Stream *stream) { return *reinterpret_cast<Line *>(stream); }
    static int unpack(const Call &answer, int &flags, long long &time_ns) {
        flags = answer.flags;
        time_ns = answer.time_ns;
        return answer.count;
    }
    void set(const char *name, int direction, double value) { control.ask(name, {{}, direction, 1, 0, 0, 0, value}); }
    double get(const char *name, int direction) const { return control.ask(name, {{}, direction}).value; }

    const std::string path;
    mutable Line control;
};

SoapySDR::KwargsList find(const Kwargs &arguments) {
    return arguments.count("socket") ? SoapySDR::KwargsList{arguments} : SoapySDR::KwargsList{};
}

SoapySDR::Device *make(const Kwargs &arguments) { return new Emulated(arguments); }

SoapySDR::Device *make_through_uhd(const Kwargs &arguments) {
    const Kwargs inner{{"type", "soapy"}, {"driver", "emulated"}, {"socket", arguments.at("socket")}};
    return SoapySDR::Registry::listMakeFunctions().at("uhd")(inner);
}

const SoapySDR::Registry direct("emulated", find, make, SOAPY_SDR_ABI_VERSION);
const SoapySDR::Registry through_uhd("emulated_uhd", find, make_through_uhd, SOAPY_SDR_ABI_VERSION);

}  // namespace
