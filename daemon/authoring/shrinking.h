#ifndef HONE_DAEMON_AUTHORING_SHRINKING_H_
#define HONE_DAEMON_AUTHORING_SHRINKING_H_

#include <functional>

#include "absl/status/statusor.h"
#include "core/range/spans.h"

namespace hone {

// Given sizes at which something fails, gives smaller ones within `spans` at which it fails too.
//
// It lowers one size after another, as far as it goes, and asks `fails` at most `most_probes`
// times. Each size's lowest 128 values are all tried, and others by halving the distance.
absl::StatusOr<SizeValues> ShrinkSizes(
    const Spans& spans, SizeValues failing, int most_probes,
    const std::function<absl::StatusOr<bool>(const SizeValues&)>& fails);

}  // namespace hone

#endif  // HONE_DAEMON_AUTHORING_SHRINKING_H_
