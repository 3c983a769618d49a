#ifndef HONE_CLIENT_CLI_PROGRESS_H_
#define HONE_CLIENT_CLI_PROGRESS_H_

#include <string>

#include "hone/v1/service.pb.h"

namespace hone::cli {

// Shows a job's events on standard error. A terminal gets a line for each new leader, above a
// "live" line that is redrawn in place. Anything else gets a plain line for each trial.
class ProgressView {
 public:
  ProgressView();
  ProgressView(const ProgressView&) = delete;
  ProgressView& operator=(const ProgressView&) = delete;
  ~ProgressView() { SetLiveLine(""); }

  void Show(const v1::JobAccepted& accepted);
  void Show(const v1::JobProgress& progress);

 private:
  void AddLine(const std::string& text) const;
  void SetLiveLine(const std::string& text) const;
  std::string SearchLine(const v1::JobProgress& progress) const;

  bool terminal_;
  v1::TuneOptions options_;
  // The stage and the second of a range's last progress. A log gets one line for each.
  std::pair<v1::RangeStage, int64_t> last_range_line_;
};

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_PROGRESS_H_
