// hone-counter: runs one plan in Oclgrind, to count what it executes or to look for races. honed
// starts it, and speaks to it as to a worker: open, allocate, upload, and then simulate.

#include <cstdlib>
#include <deque>
#include <iostream>

#include "core/base/child.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/expr/random.h"
#include "core/workload/data/contents.h"
#include "daemon/counter/simulation.h"

namespace hone::counter {
namespace {

class SimulationHandler {
 public:
  absl::StatusOr<worker::Reply> Handle(const worker::Request& request) {
    if (request.has_simulate()) return Run(request.simulate());
    if (request.has_open()) {
      device_ = request.open();
    } else if (request.has_allocate()) {
      allocated_ = request.allocate();
      for (const worker::BufferSetup& setup : allocated_.buffers()) {
        HONE_ASSIGN_OR_RETURN(LazyBuffer buffer, LazyBuffer::Create(setup.buffer()));
        buffers_.push_back(std::move(buffer));
      }
    } else if (request.has_upload()) {
      HONE_RETURN_IF_ERROR(buffers_.at(request.upload().buffer()).Upload(request.upload()));
    } else {
      return Invalid("hone-counter does not take this request");
    }
    worker::Reply reply;
    reply.set_status(v1::TRIAL_STATUS_OK);
    return reply;
  }

 private:
  absl::StatusOr<worker::Reply> Run(const worker::Simulate& request) {
    const Sizes sizes(allocated_.sizes().begin(), allocated_.sizes().end());
    for (int k = 0; k < allocated_.buffers_size(); ++k) {
      HONE_RETURN_IF_ERROR(buffers_[k].SetFill(allocated_.buffers(k), sizes, device_,
                                               expr::RandomBits(request.seed(), k)));
    }
    HONE_ASSIGN_OR_RETURN(const std::vector<std::byte> scalars,
                          DrawScalars(allocated_, device_, request.seed()));
    runtime::CallValues values{{scalars.begin(), scalars.end()}};
    // Counts are those of a sample, which has no offsets.
    for (int k = 0; k < allocated_.buffers_size() && request.mode() != worker::Simulate::MODE_COUNT;
         ++k) {
      values.offsets.push_back(
          DrawOffset(allocated_.buffers(k).buffer(), expr::RandomBits(~request.seed(), k), 0));
    }
    return Simulate(request, device_, buffers_, values);
  }

  v1::Device device_;
  worker::Allocate allocated_;
  std::deque<LazyBuffer> buffers_;
};

}  // namespace
}  // namespace hone::counter

int main() {
  if (!hone::BecomeDaemonsChild()) {
    std::cerr << "hone-counter is started by honed; see `hone --help`\n";
    return 2;
  }
  hone::Channel channel{hone::Descriptor(hone::kWorkerDescriptor)};
  hone::counter::SimulationHandler handler;
  for (hone::worker::Request request; channel.Receive(request).ok();) {
    const absl::StatusOr<hone::worker::Reply> result = handler.Handle(request);
    hone::worker::Reply reply = result.value_or(hone::worker::Reply());
    reply.set_error_code(result.status().raw_code());
    reply.set_detail(
        hone::ValidUtf8(result.ok() ? reply.detail() : std::string(result.status().message())));
    if (!channel.Send(reply).ok()) break;
  }
  std::_Exit(0);
}
