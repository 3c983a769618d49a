// What the targets that reach the database share.

#include <filesystem>

#include "core/workload/describe.h"
#include "core/workload/manifest/manifest.h"
#include "daemon/explain/present.h"
#include "daemon/store/export.h"
#include "daemon/store/import.h"
#include "daemon/store/retention.h"
#include "daemon/tuning/answer.h"
#include "daemon/tuning/profile.h"
#include "tests/fuzz/targets.h"

namespace hone::fuzz {

Bundle SmallBundle() {
  return {.files = {{"k.cl", ""}, {kManifestName, R"toml(name = "small"
sizes = {n = 1000}
buffers.y = {type = "float", shape = ["n"], role = "inout", fill = "uniform(0, 1)"}
bands = {size = "n", counts = [3]}
[[strategies]]
name = "only"
source = "k.cl"
params = {WG = [64, 32]}
launches = [{kernel = "k", global = ["n"], args = ["y"]}])toml"}}};
}

v1::Device SmallDevice() {
  v1::Device device;
  device.set_name("GPU");
  device.set_type(v1::DEVICE_TYPE_GPU);
  device.set_vendor("nvidia");
  device.add_extensions("cl_khr_fp64");
  device.set_compute_units(8);
  device.set_max_work_group_size(256);
  device.set_local_memory_bytes(1 << 15);
  device.set_global_memory_bytes(int64_t{16} << 30);
  device.set_max_allocation_bytes(int64_t{4} << 30);
  return device;
}

const Study& SmallStudy(v1::Objective objective) {
  static std::map<v1::Objective, std::shared_ptr<const Study>> studies;
  if (!studies.contains(objective)) {
    Files files(SmallBundle());
    studies[objective] = Surely(Study::Create(Surely(ReadManifest(files)), {}, SmallDevice(),
                                              v1::CACHE_MODE_COLD, objective));
  }
  return *studies[objective];
}

absl::Status Import(Database& database, const std::string& file) {
  size_t offset = 0;
  const auto source = [&](std::string& piece) {
    piece = file.substr(offset, 2 * offset + 9);
    offset += piece.size();
    return !piece.empty();
  };
  const auto archive = Archive::Receive(source, std::filesystem::temp_directory_path());
  return archive.ok() ? ImportArchive(database, *archive).status() : archive.status();
}

std::string Export(Database& database) {
  std::string file;
  Surely(ExportArchive(database, {}, [&](const std::string& piece) {
    file += piece;
    return absl::OkStatus();
  }));
  return file;
}

void UseResults(Database& database, const Study& study) {
  ResultStore results(database);
  ExplanationStore explanations(database);
  for (StoredTrial& stored : Surely(results.Trials(study.key(), Samples::kWith))) {
    AddProfile(study, stored.trial);
    RequireSendable(stored.trial);
  }
  v1::GetProfileResponse profile;
  *profile.mutable_study() = Describe(study);
  const absl::Status presented = PresentProfile(study, {}, results, explanations, profile);
  if (!absl::IsFailedPrecondition(presented)) Surely(presented);  // All may have failed.
  RequireSendable(profile);
  Surely(Import(*Surely(Database::Open(":memory:")), Export(database)));
  Surely(Sweep(database, {}, absl::Now() + 2 * kRetention));
}

}  // namespace hone::fuzz
