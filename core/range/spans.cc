#include "core/range/spans.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"

namespace hone {

SizeValues ValuesOf(const Sizes& sizes) {
  SizeValues values;
  for (const auto& [name, value] : sizes) values.push_back(value);
  return values;
}

Sizes WithValues(Sizes names, std::span<const int64_t> values) {
  for (size_t k = 0; auto& [name, value] : names) value = values[k++];
  return names;
}

bool AreValid(const Spans& spans, size_t size_count) {
  return std::cmp_equal(spans.size(), size_count) &&
         std::ranges::all_of(spans, [](const v1::Span& span) {
           return span.low() >= 0 && span.high() >= span.low() && span.step() > 0;
         });
}

bool Holds(const Spans& spans, std::span<const int64_t> values) {
  return std::ranges::equal(spans, values, [](const v1::Span& span, int64_t value) {
    return value >= span.low() && value <= span.high() && (value - span.low()) % span.step() == 0;
  });
}

void Widen(Spans& spans, std::span<const int64_t> values) {
  for (int k = 0; k < std::ssize(values); ++k) {
    if (k == spans.size()) {
      spans.Add()->set_low(values[k]);
      spans[k].set_high(values[k]);
    }
    v1::Span& span = spans[k];
    const int64_t step =
        std::gcd(span.low() == span.high() ? 0 : span.step(), values[k] - span.low());
    span.set_step(std::max<int64_t>(step, 1));
    span.set_low(std::min(span.low(), values[k]));
    span.set_high(std::max(span.high(), values[k]));
  }
}

void Widen(Spans& spans, const Spans& others) {
  SizeValues lows, seconds, highs;
  for (const v1::Span& span : others) {
    lows.push_back(span.low());
    seconds.push_back(span.high() - span.low() < span.step() ? span.low()
                                                             : span.low() + span.step());
    highs.push_back(RoundInto(span, span.high()));
  }
  for (const SizeValues& values : {lows, seconds, highs}) Widen(spans, values);
}

bool HoldsAll(const Spans& spans, const Spans& others) {
  if (spans.size() != others.size()) return false;
  Spans widened = spans;
  Widen(widened, others);
  return std::ranges::equal(widened, spans, {}, SpanText, SpanText);
}

double CountSizes(const Spans& spans) {
  double count = 1;
  for (const v1::Span& span : spans) {
    const int64_t step_count = (span.high() - span.low()) / span.step();
    count *= static_cast<double>(step_count) + 1;
  }
  return count;
}

std::vector<SizeValues> ListSizes(const Spans& spans) {
  std::vector<SizeValues> all = {{}};
  for (const v1::Span& span : spans) {
    std::vector<SizeValues> longer;
    for (const SizeValues& start : all) {
      for (int64_t k = 0; k <= (span.high() - span.low()) / span.step(); ++k) {
        longer.emplace_back(start).push_back(span.low() + k * span.step());
      }
    }
    all = std::move(longer);
  }
  return all;
}

int64_t RoundInto(const v1::Span& span, int64_t value) {
  const int64_t above_low = std::clamp(value, span.low(), span.high()) - span.low();
  return span.low() + above_low / span.step() * span.step();
}

std::string SpanText(const v1::Span& span) {
  if (span.low() == span.high()) return absl::StrCat(span.low());
  return absl::StrCat(span.low(), "..", span.high(),
                      span.step() > 1 ? absl::StrCat(":", span.step()) : "");
}

}  // namespace hone
