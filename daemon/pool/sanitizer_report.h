#ifndef HONE_DAEMON_POOL_SANITIZER_REPORT_H_
#define HONE_DAEMON_POOL_SANITIZER_REPORT_H_

#include <string>

namespace hone {

// What compute-sanitizer's racecheck has printed.
struct SanitizerReport {
  bool has_ended = false;
  // The first race, in one line. Hazards that it only warns of, within one warp, do not count.
  std::string race;
  // The first error of another kind, which means that the tool has not done its work.
  std::string failure;
};

SanitizerReport ReadSanitizerReport(const std::string& printed);

}  // namespace hone

#endif  // HONE_DAEMON_POOL_SANITIZER_REPORT_H_
