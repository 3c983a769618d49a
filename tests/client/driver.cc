// Uses libhone as client_scenarios.py tells it to: a line of JSON out for each line in. driver.py
// does the same with the Python package.

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <array>
#include <functional>
#include <future>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>

#include "hone/client.h"

namespace {

using nlohmann::json;

json Attempt(const std::function<json()>& body) {
  constexpr std::array kCodes = {"BadInput", "NoDaemon", "Unchecked", "OpenCl", "Refused"};
  try {
    return body();
  } catch (const hone::Error& error) {
    return {{"error", kCodes.at(static_cast<int>(error.code()))}, {"message", error.what()}};
  }
}

class Driver {
 public:
  explicit Driver(const hone::Options& options) : client_(context_(), device_(), options) {}

  // Runs the marked workload behind a closed gate, and says whose mark it left.
  json Run(const std::string& workload, int n, int queue_index, float value) {
    const cl::CommandQueue& queue = queues_.at(queue_index);
    std::vector<float> values(std::max(n, 1));
    const size_t size_bytes = values.size() * sizeof(float);
    const cl::Buffer x(context_, CL_MEM_COPY_HOST_PTR, size_bytes, values.data());
    const cl::Buffer y(context_, CL_MEM_COPY_HOST_PTR, size_bytes, values.data());
    cl::UserEvent gate(context_);
    std::vector<cl::Event> done(1);
    const auto choice =
        client_.Run(queue(), workload, {{"n", n}}, {{"y", y()}, {"x", x()}}, {gate()}, &done[0]());
    // Only a run that waits for the gate sees this.
    const cl::CommandQueue side(context_, device_);
    std::ranges::fill(values, value);
    side.enqueueWriteBuffer(x, CL_TRUE, 0, size_bytes, values.data());
    gate.setStatus(CL_COMPLETE);
    queue.flush();
    side.enqueueReadBuffer(y, CL_TRUE, 0, size_bytes, values.data(), &done);
    const bool even = std::ranges::count(values, values[0]) == n;
    return {{"provenance", hone::ToString(choice->provenance)},
            {"checked", choice->checked},
            {"strategy", choice->strategy},
            {"params", choice->params},
            {"mark", even ? json(64 * (values[0] - 2 * value)) : json("wrong")}};
  }

  // The distinct outcomes of many runs at once, on shared queues and at shared sizes.
  json Crowd(const std::string& workload) {
    std::vector<std::future<std::set<json>>> threads;
    for (int t = 0; t < 9; ++t) {
      threads.push_back(std::async(std::launch::async, [&, t] {
        std::set<json> seen;
        for (int k = 0; k < 6; ++k) seen.insert(Run(workload, 512 << k % 2, t % 3, 10 * t + k));
        return seen;
      }));
    }
    std::set<json> seen;
    for (auto& thread : threads) seen.merge(thread.get());
    return seen;
  }

  json WriteOnly(const std::string& workload, int queue_index) {
    const cl::CommandQueue& queue = queues_.at(queue_index);
    std::vector<float> values(512, 1);
    const cl::Buffer x(context_, CL_MEM_COPY_HOST_PTR, size_t{2048}, values.data());
    const cl::Buffer y(context_, CL_MEM_WRITE_ONLY, 2048);
    std::vector<cl::Event> done(1);
    client_.Run(queue(), workload, {}, {{"x", x()}, {"y", y()}}, {}, &done[0]());
    queue.enqueueReadBuffer(y, CL_TRUE, 0, 2048, values.data(), &done);
    return {
        {"last_command_copies", done[0].getInfo<CL_EVENT_COMMAND_TYPE>() == CL_COMMAND_COPY_BUFFER},
        {"y", values.back()}};
  }

  json Misuse(const std::string& workload) {
    const cl::Context other(device_);
    const cl::Buffer x(context_, CL_MEM_READ_ONLY, 2048);
    const cl::Buffer small(context_, CL_MEM_READ_WRITE, 2044);
    const cl::Buffer foreign(other, CL_MEM_READ_WRITE, 2048);
    cl::Buffer y(context_, CL_MEM_READ_WRITE, 4096);
    alignas(128) std::array<float, 544> host{};
    const cl::Buffer front(context_, CL_MEM_USE_HOST_PTR, size_t{2048}, host.data());
    const cl::Buffer back(context_, CL_MEM_USE_HOST_PTR, size_t{2048}, &host[32]);
    const cl::Buffer misaligned(context_, CL_MEM_USE_HOST_PTR, size_t{2048}, &host[4]);
    const cl_buffer_region region = {1024, 2048};
    const cl::Buffer part = y.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    const auto run = [&](const cl::CommandQueue& queue, hone::List<hone::Binding> buffers) {
      return Attempt([&] { return client_.Run(queue(), workload, {}, buffers)->strategy; });
    };
    return {{"missing", run(queues_[0], {{"x", x()}})},
            {"misnamed", run(queues_[0], {{"x", x()}, {"yy", y()}})},
            {"small", run(queues_[0], {{"x", x()}, {"y", small()}})},
            {"foreign", run(queues_[0], {{"x", x()}, {"y", foreign()}})},
            {"read_only", run(queues_[0], {{"x", y()}, {"y", x()}})},
            {"misaligned", run(queues_[0], {{"x", x()}, {"y", misaligned()}})},
            {"overlap", run(queues_[0], {{"x", y()}, {"y", part()}})},
            {"host_overlap", run(queues_[0], {{"x", front()}, {"y", back()}})},
            {"queue", run(cl::CommandQueue(other, device_), {{"x", x()}, {"y", y()}})},
            {"size", Attempt([&] { return client_.Lookup(workload, {{"m", 1}})->strategy; })}};
  }

  json Lookup(const std::string& workload) {
    return client_.Lookup(workload, {{"n", 512}})->params;
  }

  json Explain(const std::string& workload) {
    const hone::Explanation explanation = client_.Explain(workload);
    return {{"figures", explanation.figures},
            {"words", explanation.words},
            {"findings", explanation.findings}};
  }

  // Runs the smooth workload on the host's memory.
  json Smooth(const std::string& workload, std::vector<int> x, const std::vector<int>& weights) {
    const auto choice = client_.RunOnHost(
        workload, {}, {{"x", x.data(), x.size()}, {"weights", weights.data(), weights.size()}});
    return {{"params", choice->params}, {"x", x}};
  }

 private:
  const cl::Device device_ = cl::Device::getDefault();
  const cl::Context context_{device_};
  const std::array<cl::CommandQueue, 3> queues_ = {
      cl::CommandQueue(context_, device_, CL_QUEUE_PROFILING_ENABLE),
      cl::CommandQueue(context_, device_),
      cl::CommandQueue(context_, device_, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
  hone::Client client_;
};

}  // namespace

int main(int, char** argv) {
  const json options = json::parse(argv[1]);
  Driver driver({.allow_unchecked = options.value("allow_unchecked", false),
                 .start_daemon = options.value("start_daemon", true),
                 .check_wait = std::chrono::seconds(options.value("check_wait", 30))});
  for (std::string line; std::getline(std::cin, line);) {
    const json request = json::parse(line);
    const json reply = Attempt([&] {
      // NOLINTNEXTLINE(concurrency-mt-unsafe): applications do this, with the client alive.
      if (request["do"] == "exit") std::exit(0);
      if (request["do"] == "crowd") return driver.Crowd(request["workload"]);
      if (request["do"] == "explain") return driver.Explain(request["workload"]);
      if (request["do"] == "lookup") return driver.Lookup(request["workload"]);
      if (request["do"] == "misuse") return driver.Misuse(request["workload"]);
      if (request["do"] == "write_only")
        return driver.WriteOnly(request["workload"], request["queue"]);
      if (request["do"] == "smooth") {
        return driver.Smooth(request["workload"], request["x"], request["weights"]);
      }
      return driver.Run(request["workload"], request["n"], request["queue"], 1);
    });
    std::cout << reply << std::endl;
  }
}
