#ifndef HONE_DAEMON_SERVICE_SHIPPING_H_
#define HONE_DAEMON_SERVICE_SHIPPING_H_

#include <filesystem>
#include <functional>

#include "daemon/scheduler/scheduler.h"
#include "daemon/service/resolver.h"
#include "daemon/store/archive_file.h"
#include "daemon/store/results.h"

namespace hone {

// The calls that fix results and carry them elsewhere, apart from gRPC. Safe from any thread.
class Shipping {
 public:
  // The references must outlive it. An archive waits in `folder` while it is imported.
  Shipping(Resolver resolver, Database& database, ResultStore& results, Scheduler& scheduler,
           std::filesystem::path folder)
      : resolver_(resolver),
        database_(database),
        results_(results),
        scheduler_(scheduler),
        folder_(std::move(folder)) {}

  // Waits for the device if the trial has yet to be verified.
  absl::StatusOr<v1::PinResponse> Pin(const v1::PinRequest& request,
                                      const std::function<bool()>& caller_left);
  absl::StatusOr<v1::UnpinResponse> Unpin(const v1::UnpinRequest& request);
  // Gives `begin` the first response, which has no content.
  absl::Status Export(const v1::ExportRequest& request,
                      const std::function<void(const v1::ExportResponse&)>& begin,
                      const ByteSink& sink);
  absl::StatusOr<Archive> Receive(const ByteSource& source) const {
    return Archive::Receive(source, folder_);
  }
  absl::StatusOr<v1::ImportResponse> Import(const Archive& archive, bool replace_names);
  absl::Status ExportHeader(const v1::ExportHeaderRequest& request, const ByteSink& sink);

 private:
  const Resolver resolver_;
  Database& database_;
  ResultStore& results_;
  Scheduler& scheduler_;
  const std::filesystem::path folder_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_SHIPPING_H_
