// The input is a T1 file, and then the files that it names, each after a line "--- PATH".

#include "core/workload/manifest/t1_reader.h"
#include "tests/fuzz/targets.h"

namespace hone::fuzz {

void FuzzT1(const std::string& input) {
  Bundle bundle = SplitFiles(input, "t1.json");
  if (input.size() % 4 == 0) {  // As --dialect does.
    Files files(bundle);
    if (!SetT1Dialect(files, input.size() % 8 == 0 ? "kt" : "ktt").ok()) return;
    bundle.files[bundle.manifest_path] = files.used().files.at(bundle.manifest_path);
  }
  UseBundle(std::move(bundle));
}

}  // namespace hone::fuzz
