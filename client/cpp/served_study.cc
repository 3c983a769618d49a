#include "client/cpp/served_study.h"

#include <utility>

#include "core/base/durations.h"

namespace hone::library {
namespace {

// Returns false if the run has yet to end. One that failed has no time.
bool AddTime(const runtime::Device& device, const ServedStudy::Sample& sample,
             v1::TimingReport& report) {
  if (const auto* wall = std::get_if<absl::Duration>(&sample)) {
    *report.add_times() = ToProto(*wall);
    return true;
  }
  const auto& run = std::get<RunEvents>(sample);
  try {
    if (device.StateOf(run.last) == runtime::EventState::kPending) return false;
    *report.add_times() = ToProto(device.Elapsed(run.first, run.last));
  } catch (const runtime::DeviceError&) {
    // The application learns of it from its own queue.
  }
  return true;
}

}  // namespace

std::shared_ptr<Executable> ServedStudy::Current() {
  const std::scoped_lock lock(mutex_);
  used_ = true;
  return executable_;
}

ServedStudy::Use ServedStudy::StartRun(bool can_time) {
  const std::scoped_lock lock(mutex_);
  used_ = true;
  ++call_count_;
  if (executable_->was_enqueued()) previous_ = nullptr;
  // A driver may finish building during a plan's first run.
  if (++run_count_ == 1 || !can_time || samples_.size() >= kMostSamples)
    return {executable_, false};
  const auto now = std::chrono::steady_clock::now();
  if (run_count_ > 1 + kMostSamples && now < next_sample_) return {executable_, false};
  next_sample_ = now + kSampleInterval;
  return {executable_, true};
}

void ServedStudy::AddSample(const Use& use, Sample sample) {
  const std::scoped_lock lock(mutex_);
  if (use.executable == executable_ && samples_.size() < kMostSamples) {
    samples_.push_back(std::move(sample));
  }
}

void ServedStudy::Swap(uint64_t revision, std::shared_ptr<Executable> executable) {
  revision_ = revision;
  if (executable == nullptr) return;
  const std::scoped_lock lock(mutex_);
  if (executable_->was_enqueued()) previous_ = executable_;
  if (is_withdrawn_.exchange(false)) previous_ = nullptr;
  executable_.swap(executable);
  run_count_ = 0;
  samples_.clear();
}

bool ServedStudy::FallBack(const Use& use) {
  const std::scoped_lock lock(mutex_);
  if (use.executable != executable_) return true;
  if (previous_ == nullptr || executable_->was_enqueued()) return false;
  executable_ = std::exchange(previous_, nullptr);
  return true;
}

std::optional<v1::TimingReport> ServedStudy::TakeReport(const runtime::Device& device,
                                                        bool even_if_idle) {
  const std::scoped_lock lock(mutex_);
  if (!used_ && samples_.empty() && !even_if_idle) return std::nullopt;
  v1::TimingReport report;
  std::erase_if(samples_, [&](const Sample& sample) { return AddTime(device, sample, report); });
  report.set_idle(!std::exchange(used_, false) && report.times().empty());
  if (report.idle() && !even_if_idle) return std::nullopt;
  *report.mutable_study() = selector_;
  if (executable_->trial_id()) report.set_trial_id(*executable_->trial_id());
  report.set_call_count(std::exchange(call_count_, 0));
  return report;
}

}  // namespace hone::library
