#ifndef HONE_DAEMON_SERVICE_EXPORT_HANDLERS_H_
#define HONE_DAEMON_SERVICE_EXPORT_HANDLERS_H_

#include <filesystem>
#include <functional>

#include "daemon/service/binaries.h"
#include "daemon/service/catalog.h"
#include "daemon/store/archive_file.h"
#include "daemon/store/results.h"
#include "daemon/store/versions.h"

namespace hone {

// Answers the calls that export and import results, without knowing of gRPC. Safe from any thread.
class ExportHandlers {
 public:
  // The references must outlive this object. An archive is kept in `folder` while it is imported.
  ExportHandlers(Catalog& catalog, Database& database, ResultStore& results, Binaries& binaries,
                 std::filesystem::path folder)
      : catalog_(catalog),
        database_(database),
        results_(results),
        binaries_(binaries),
        folder_(std::move(folder)) {}

  // Gives `begin` the first response, which has no content, and then `sink` the archive.
  absl::Status Export(const v1::ExportRequest& request,
                      const std::function<void(const v1::ExportResponse&)>& begin,
                      const ByteSink& sink);
  // Likewise for a header, but `begin` is called only if there are notices.
  absl::Status ExportHeader(const v1::ExportHeaderRequest& request,
                            const std::function<void(const v1::ExportResponse&)>& begin,
                            const ByteSink& sink);
  // `read` gives the next message, or false at the end of the stream.
  absl::StatusOr<v1::ImportResponse> Import(
      const std::function<absl::StatusOr<bool>(v1::ImportRequest&)>& read);

 private:
  // Returns the workloads with these names or ids. With none, returns all that the store knows of.
  absl::StatusOr<Versions> FindWorkloads(std::vector<std::string> names);

  Catalog& catalog_;
  Database& database_;
  ResultStore& results_;
  Binaries& binaries_;
  const std::filesystem::path folder_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_EXPORT_HANDLERS_H_
