#include "core/workload/source/source.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "core/base/workload_limits.h"

namespace hone {

bool IsPlainHeaderName(absl::string_view name) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("_./-", c);
  };
  return !name.empty() && name[0] != '/' && !absl::StrContains(name, "..") &&
         std::ranges::all_of(name, is_plain);
}

std::string BlankComments(std::string text) {
  for (size_t at = 0; at < text.size(); ++at) {
    const char first = text[at];
    if (first == '"' || first == '\'') {
      for (++at; at < text.size() && text[at] != first && text[at] != '\n'; ++at) {
        if (text[at] == '\\') ++at;
      }
    } else if (first == '/' && (text[at + 1] == '/' || text[at + 1] == '*')) {
      const bool block = text[at + 1] == '*';
      size_t end = text.find(block ? "*/" : "\n", at + 2);
      end = end == std::string::npos ? text.size() : end + (block ? 2 : 0);
      for (; at < end; ++at) text[at] = text[at] == '\n' ? '\n' : ' ';
      --at;
    }
  }
  return text;
}

LineMap::LineMap(absl::string_view source) : stretches_({{1, "<parameters>", 1}}) {
  int64_t next = 1;
  for (absl::string_view text : absl::StrSplit(source, '\n')) {
    ++next;
    if (!absl::ConsumePrefix(&text, "#line ")) continue;
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(text, absl::MaxSplits(" \"", 1));
    int line = 0;
    if (!absl::SimpleAtoi(parts.first, &line)) continue;
    const absl::string_view file = absl::StripSuffix(parts.second, "\"");
    const bool named = !file.empty() && file.size() <= kMaxPathBytes;
    stretches_.push_back({next, named ? file : stretches_.back().file, line});
  }
}

const LineMap::Stretch& LineMap::StretchOf(int64_t line) const {
  return *(std::ranges::upper_bound(stretches_, line, {}, &Stretch::first) - 1);
}

int64_t LineMap::NumberOf(int64_t line) const {
  return StretchOf(line).line + line - StretchOf(line).first;
}

std::string LineMap::PlaceOf(int64_t line) const {
  return absl::StrCat(StretchOf(line).file, ":", NumberOf(line));
}

std::string RestoreLineNumbers(const std::string& log, const std::string& source) {
  const LineMap map(source);
  const std::vector<absl::string_view> pieces = absl::StrSplit(log, "<kernel>:");
  std::string restored(pieces[0]);
  for (const absl::string_view piece : absl::MakeSpan(pieces).subspan(1)) {
    const size_t colon = piece.find(':');
    int line = 0;
    if (colon != absl::string_view::npos && absl::SimpleAtoi(piece.substr(0, colon), &line) &&
        line > 0) {
      absl::StrAppend(&restored, map.PlaceOf(line), piece.substr(colon));
    } else {
      absl::StrAppend(&restored, "<kernel>:", piece);
    }
  }
  return restored;
}

}  // namespace hone
