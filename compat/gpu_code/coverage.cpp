#include "compat/gpu_code/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compat/gpu_code/targets.hpp"
#include "compat/packages/builds.hpp"
#include "compat/plan/system.hpp"
#include "model/matrix/cuda.hpp"
#include "model/matrix/frameworks.hpp"

namespace gpuvet {
namespace {

void keep_larger(const GpuCodeGroup*& kept, const GpuCodeGroup& group) {
  if (kept == nullptr || group.fatbins > kept->fatbins) kept = &group;
}

int& count_of_unserved(Coverage& coverage, const GpuCodeGroup& group, int sm) {
  const auto is_specific = [](const GpuTarget& target) { return !target.suffix.empty(); };
  const auto is_newer = [&](const GpuTarget& target) { return target.sm > sm; };
  if (std::ranges::all_of(group.targets, is_specific)) return coverage.extras;
  return std::ranges::all_of(group.targets, is_newer) ? coverage.newer_only : coverage.lacking;
}

}  // namespace

Coverage coverage_of(std::span<const GpuCodeGroup> groups, int sm,
                     const std::optional<Version>& newest_ptx_isa) {
  Coverage coverage;
  const GpuCodeGroup* largest_extra = nullptr;
  for (const GpuCodeGroup& group : groups) {
    if (group.targets.empty()) continue;
    switch (best_fit(group.targets, sm, newest_ptx_isa)) {
      case CodeFit::native:
        coverage.native += group.fatbins;
        break;
      case CodeFit::jit:
        coverage.jit += group.fatbins;
        break;
      case CodeFit::ptx_too_new:
        coverage.ptx_too_new += group.fatbins;
        keep_larger(coverage.uncompilable, group);
        break;
      case CodeFit::none:
        int& count = count_of_unserved(coverage, group, sm);
        count += group.fatbins;
        keep_larger(&count == &coverage.extras ? largest_extra : coverage.unserved, group);
    }
  }
  if (coverage.unserved == nullptr) coverage.unserved = largest_extra;
  return coverage;
}

bool is_unsupported(const Coverage& coverage) {
  return coverage.total() > 0 &&
         (coverage.newer_only >= coverage.with_code() || 10 * coverage.lacking >= coverage.total());
}

Finding code_finding(const InstalledFramework& installed, Cause cause, std::string summary,
                     const Gpu& gpu, const GpuCodeGroup& group) {
  const Framework& framework = installed.framework;
  Finding made = installed.finding(cause, std::move(summary));
  made.path = group.file;
  made.evidence = {group.file.empty()
                       ? "it is built for " + target_names(group.targets)
                       : fmt::format("{}: {} of its fatbins hold only {}", group.file,
                                     group.fatbins, target_names(group.targets))};
  made.unverified =
      gpu.sm.basis == Basis::unverified || framework.gpu_code.basis == Basis::unverified;
  made.needs_plan = framework.version.is_present() || !framework.package.empty();
  made.fix = {
      made.needs_plan
          ? fmt::format("Install a build that has code for sm_{}.", *gpu.sm)
          : fmt::format(
                "Use a build with code for sm_{0}, as from -gencode arch=compute_{0},code=sm_{0}.",
                *gpu.sm)};
  return made;
}

std::vector<InstalledFramework> frameworks_with_code(const Evidence& evidence) {
  std::vector<InstalledFramework> found;
  for (const InstalledFramework& installed : evidence.frameworks()) {
    const Framework& framework = installed.framework;
    if (framework.backend.value.value_or(Backend::cuda) == Backend::cuda &&
        framework.gpu_code.is_present())
      found.push_back(installed);
  }
  return found;
}

int sm_for_build(int sm, const Framework& framework) {
  constexpr int orin = 87;
  constexpr int nearest_discrete = 86;
  const bool shares_cubins =
      sm == orin && framework.cuda.is_present() && *framework.cuda >= Version::from_parts({13, 2});
  return shares_cubins ? nearest_discrete : sm;
}

Version ptx_isa_needed(const GpuCodeGroup& group, int sm) {
  std::optional<Version> needed;
  for (const GpuTarget& target : group.targets) {
    if (runs_on(target, sm) && target.ptx_isa && (!needed || *target.ptx_isa < *needed))
      needed = target.ptx_isa;
  }
  return needed.value();
}

void advise_driver_for_ptx(Finding& finding, const Evidence& evidence, const Version& isa,
                           std::string_view other_way) {
  const CudaRelease* toolkit = first_cuda_with_ptx(evidence.matrix, isa);
  if (toolkit == nullptr) return;
  finding.evidence.push_back(
      fmt::format("PTX {} needs driver {} or later", isa.text(), toolkit->driver_branch));
  const DriverBranch* branch =
      oldest_supported_driver(evidence.snapshot.host, evidence.matrix, toolkit->version);
  if (branch == nullptr || finding.needs_plan) return;
  finding.fix = driver_change_fix(evidence.snapshot, evidence.matrix, *branch);
  finding.fix.summary += fmt::format(" {}", other_way);
}

std::string target_names(std::span<const GpuTarget> targets) {
  std::string names;
  for (const GpuTarget& target : targets)
    names += (names.empty() ? "" : ", ") + target_name(target);
  return names;
}

std::string describe_target(const Gpu& gpu) {
  const std::string sm = fmt::format("sm_{}", *gpu.sm);
  return gpu.name.empty() || gpu.name == sm ? sm : fmt::format("the {} ({})", gpu.name, sm);
}

std::vector<const Gpu*> distinct_gpus(const Evidence& evidence) {
  std::vector<const Gpu*> gpus;
  for (const Gpu* gpu : evidence.gpus()) {
    const auto is_alike = [&](const Gpu* other) { return other->sm.value == gpu->sm.value; };
    if (gpu->sm.is_present() && std::ranges::none_of(gpus, is_alike)) gpus.push_back(gpu);
  }
  return gpus;
}

}  // namespace gpuvet
