#include "client/layer/sites.h"

namespace hone::layer {
namespace {

constexpr uint32_t kMostProbes = 128;
constexpr std::chrono::seconds kAnswerPatience(5);

uint64_t SiteId(uint64_t id, const Shape& shape) {
  for (const Extents& extents : {shape.global, shape.local}) {
    for (const uint64_t extent : extents) {
      id = (id ^ extent) * 0x9E3779B97F4A7C15;
      id ^= id >> 29;
    }
  }
  return id | 1;
}

struct Probe {
  Site* site = nullptr;
  bool claimed = false;  // Then the caller has to announce it.
};

// The sites are an open-addressed table, from which nothing is removed.
Probe Look(uint64_t id, bool may_claim) {
  for (uint32_t step = 0; step < kMostProbes; ++step) {
    Site& site = session->board().sites[(id / 2 + step) % Board::kSiteCount];
    uint64_t found = site.id;
    if (found == 0 && !may_claim) break;
    if (found == 0 && site.id.compare_exchange_strong(found, id)) return {&site, true};
    if (found == id) return {&site};
  }
  return {};
}

void Announce(Site& site, uint64_t kernel_id, const Shape& shape) {
  site.kernel_id = kernel_id;
  site.shape = shape;
  site.stage = Stage::kNew;
  session->Ring();
}

Site* Answered(Site* site) {
  static std::atomic<bool> patient = true;
  if (site != nullptr && site->stage <= Stage::kNew && patient) {
    if (!session->AwaitAnswer(*site, kAnswerPatience)) patient = false;
  }
  return site;
}

}  // namespace

Site* FindSite(cl_kernel kernel, KernelState& state, cl_device_id device, const Shape& shape) {
  const uint64_t kernel_id = KernelId(kernel, state, device);
  const uint64_t id = SiteId(kernel_id, shape);
  if (Site* const known = Look(id, /*may_claim=*/false).site) return Answered(known);

  const Probe own = Look(kernel_id, /*may_claim=*/true);
  if (own.claimed) {
    const std::string record = Encode(DescribeKernel(kernel, state, device));
    if (session->HostLives()) Append(session->KernelPath(kernel_id), record.data(), record.size());
    Announce(*own.site, kernel_id, {});
  }
  if (Answered(own.site) == nullptr || own.site->shape_count >= Board::kMostShapes) return own.site;

  const Probe sized = Look(id, /*may_claim=*/true);
  if (sized.claimed) {
    ++own.site->shape_count;
    Announce(*sized.site, kernel_id, shape);
  }
  return sized.site != nullptr ? Answered(sized.site) : own.site;
}

}  // namespace hone::layer
