// The input is text that the layer has found in a program's memory.

#include <algorithm>

#include "client/layer/code_filter.h"
#include "tests/fuzz/targets.h"

namespace hone::fuzz {

void FuzzMemory(const std::string& input) {
  const std::string code = layer::WithoutComments(input);
  Require(std::ranges::count(code, '\n') == std::ranges::count(input, '\n'), "it keeps its lines");
  // Three names in a row are no declaration, whatever follows, unless one is a keyword.
  Require(!layer::IsWhollyCode("some secret words\n" + code, "-DN=1"), "prose is refused");
  layer::IsWhollyCode(code, input);
}

}  // namespace hone::fuzz
