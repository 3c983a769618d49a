#ifndef HONE_CORE_RANGE_SPANS_H_
#define HONE_CORE_RANGE_SPANS_H_

// Spans and sets of sizes. A list of spans has one for each size, in the order of the sizes' names.

#include <span>
#include <string>
#include <vector>

#include "core/range/selector.h"
#include "core/workload/scope.h"
#include "hone/v1/range.pb.h"

namespace hone {

using Spans = google::protobuf::RepeatedPtrField<v1::Span>;

SizeValues ValuesOf(const Sizes& sizes);
// Returns `names` with `values`, of which there must be as many.
Sizes WithValues(Sizes names, std::span<const int64_t> values);

// Whether there is one span for each of `size_count` sizes, and each is in order and has a step.
bool AreValid(const Spans& spans, size_t size_count);
bool Holds(const Spans& spans, std::span<const int64_t> values);
bool HoldsAll(const Spans& spans, const Spans& others);

// Widens `spans`, which may be empty, and shortens their steps, until they hold the argument.
void Widen(Spans& spans, std::span<const int64_t> values);
void Widen(Spans& spans, const Spans& others);

// How many sets of sizes the spans hold.
double CountSizes(const Spans& spans);
// All of those, in ascending order.
std::vector<SizeValues> ListSizes(const Spans& spans);
// The span's largest value that is not above `value`, or else its lowest.
int64_t RoundInto(const v1::Span& span, int64_t value);

// Returns text such as "1..8192:256", or "512" for one value.
std::string SpanText(const v1::Span& span);

}  // namespace hone

#endif  // HONE_CORE_RANGE_SPANS_H_
