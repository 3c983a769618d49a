#include "daemon/service/metrics.h"

#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>

#include <limits>
#include <map>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/base/durations.h"
#include "core/base/status.h"

namespace hone {
namespace {

using prometheus::MetricFamily;
using Labels = std::vector<prometheus::ClientMetric::Label>;

class MetricList {
 public:
  // A name that ends in "_total" is a counter's, and any other a gauge's.
  template <typename Number>
  void Add(const std::string& name, const char* help, Number value, Labels labels = {}) {
    auto family = std::ranges::find(families_, "hone_" + name, &MetricFamily::name);
    if (family == families_.end()) {
      using enum prometheus::MetricType;
      family = families_.insert(family,
                                {"hone_" + name, help, name.ends_with("_total") ? Counter : Gauge});
    }
    family->metric.push_back({.label = std::move(labels),
                              .counter = {static_cast<double>(value)},
                              .gauge = {static_cast<double>(value)}});
  }

  void AddEach(const std::string& name, const char* help, const char* label,
               const google::protobuf::Map<std::string, int64_t>& counts) {
    for (const auto& [key, count] : std::map<std::string, int64_t>(counts.begin(), counts.end())) {
      Add(name, help, count, {{label, key}});
    }
  }

  std::vector<MetricFamily> Take() { return std::move(families_); }

 private:
  std::vector<MetricFamily> families_;
};

void AddDeviceMetrics(const v1::DeviceStatus& device, MetricList& out) {
  const Labels labels = {{"device", absl::StrCat(device.index())}, {"name", device.name()}};
  const v1::DeviceStats& stats = device.device_stats();
  const auto seconds = [](const auto& time) { return absl::ToDoubleSeconds(FromProto(time)); };
  out.Add("device_busy", "Whether a job has the device.", device.busy(), labels);
  out.Add("queued_jobs", "The jobs that wait for the device.", device.queued_job_count(), labels);
  out.Add("device_job_seconds_total", "How long jobs have had the device, pauses included.",
          seconds(stats.wall_time()), labels);
  out.Add("device_kernel_seconds_total", "How long their kernels have run on it.",
          seconds(stats.total_kernel_time()), labels);
  if (stats.has_gpu_utilization()) {
    out.Add("device_utilization_ratio", "The share of the jobs' time in which a kernel ran.",
            stats.gpu_utilization() / 100, labels);
  }
}

void AddFleetMetrics(const v1::FleetStatus& fleet, MetricList& out) {
  out.Add("fleet_connected", "Whether the broker can be used.", fleet.connected());
  out.Add("fleet_outages_total", "How often the broker was lost.", fleet.outage_count());
  out.Add("fleet_pending_reports", "Results and winners that wait to be sent.",
          fleet.pending_count());
  out.Add("fleet_held_claims", "The claims that this node holds.", fleet.held_claim_count());
  out.Add("fleet_sent_total", "Results and winners that the broker acknowledged.",
          fleet.sent_count());
  out.Add("fleet_received_total", "Results, winners and claims read.", fleet.received_count());
  out.Add("fleet_rejected_total", "Those that were malformed or past a limit.",
          fleet.rejected_count());
  for (const auto& [verdict, count] : {std::pair("accepted", fleet.accepted_winner_count()),
                                       std::pair("refused", fleet.refused_winner_count())}) {
    out.Add("fleet_winners_total", "Other nodes' winners that were tried here.", count,
            {{"verdict", verdict}});
  }
}

MetricFamily LatencyFamily(const QueryTally& tally) {
  prometheus::ClientMetric::Histogram histogram{.sample_sum =
                                                    static_cast<double>(tally.total_ns) / 1e9};
  for (size_t k = 0; k < tally.by_latency.size(); ++k) {
    histogram.sample_count += tally.by_latency[k];
    histogram.bucket.push_back(
        {histogram.sample_count, k < QueryTally::kBoundsSeconds.size()
                                     ? QueryTally::kBoundsSeconds[k]
                                     : std::numeric_limits<double>::infinity()});
  }
  return {"hone_query_duration_seconds",
          "The daemon's own time for a GetBest call.",
          prometheus::MetricType::Histogram,
          {{.histogram = std::move(histogram)}}};
}

class StatusCollector final : public prometheus::Collectable {
 public:
  explicit StatusCollector(const StatusReporter& reporter) : reporter_(reporter) {}

  std::vector<MetricFamily> Collect() const override {
    const absl::StatusOr<v1::GetStatusResponse> status = reporter_.GetStatus();
    MetricList out;
    out.Add("healthy", "Whether the daemon can read its database.", status.ok());
    if (!status.ok()) return out.Take();
    out.Add("build_info", "The daemon's version.", 1, {{"version", status->version()}});
    out.Add("start_time_seconds", "When it started.", status->start_time().seconds());
    out.Add("database_bytes", "The size of its database.", status->database_bytes());
    out.AddEach("queries_total", "GetBest calls.", "provenance", status->query_counts());
    out.AddEach("trials_total", "Trials that reached a status.", "status", status->trial_counts());
    out.AddEach("refusals_total", "Connections and calls that were turned away.", "cause",
                status->refusal_counts());
    out.Add("worker_restarts_total", "Workers that were replaced after a fault.",
            status->worker_restart_count());
    for (const v1::Protection& protection : status->protections()) {
      out.Add("protection_active", "Whether a protection confines the workers.",
              protection.active(), {{"protection", protection.name()}});
    }
    for (const v1::DeviceStatus& device : status->devices()) AddDeviceMetrics(device, out);
    if (status->has_fleet()) AddFleetMetrics(status->fleet(), out);
    std::vector<MetricFamily> families = out.Take();
    families.push_back(LatencyFamily(reporter_.queries));
    return families;
  }

 private:
  const StatusReporter& reporter_;
};

}  // namespace

absl::StatusOr<MetricsServer> MetricsServer::Listen(const std::string& address) {
  constexpr absl::string_view kHost = "127.0.0.1:";
  absl::string_view rest = address;
  uint32_t port = 0;
  if (!(absl::ConsumePrefix(&rest, kHost) || absl::ConsumePrefix(&rest, "localhost:")) ||
      !absl::SimpleAtoi(rest, &port) || port > UINT16_MAX) {
    return Invalid("metrics ", address, ": they have no credentials, so they are served on ",
                   "loopback only; write 127.0.0.1:PORT");
  }
  MetricsServer server;
  try {
    server.exposer_ = std::make_shared<prometheus::Exposer>(absl::StrCat(kHost, port));
  } catch (const std::exception&) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot serve metrics on ", address, ": the port is taken, or not allowed"));
  }
  server.url_ = absl::StrCat("http://", kHost, server.exposer_->GetListeningPorts()[0], "/metrics");
  return server;
}

void MetricsServer::Publish(const StatusReporter& reporter) {
  collector_ = std::make_shared<StatusCollector>(reporter);
  exposer_->RegisterCollectable(collector_);
}

}  // namespace hone
