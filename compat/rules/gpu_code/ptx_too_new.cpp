#include <fmt/format.h>

#include <algorithm>

#include "compat/binaries/package_code.hpp"
#include "compat/gpu_code/coverage.hpp"
#include "compat/gpu_code/targets.hpp"
#include "compat/libraries/libcuda.hpp"
#include "compat/packages/builds.hpp"

namespace gpuvet::rules {
namespace {

Finding too_new(const Evidence& evidence, const InstalledFramework& installed, const Gpu& gpu,
                const Coverage& coverage, const Version& newest) {
  const GpuCodeGroup& group = *coverage.uncompilable;
  const Version needed = ptx_isa_needed(group, *gpu.sm);
  Finding finding =
      code_finding(installed, Cause::ptx_too_new,
                   fmt::format("{} has only PTX {} for sm_{}, and the driver compiles up to {}",
                               describe(installed), needed.text(), *gpu.sm, newest.text()),
                   gpu, group);
  if (10 * coverage.ptx_too_new < coverage.total()) {
    finding.severity = Severity::warn;
    finding.needs_plan = false;
  }
  advise_driver_for_ptx(finding, evidence, needed,
                        fmt::format("Or build it with code for sm_{}.", *gpu.sm));
  return finding;
}

Finding compiled_at_start(const InstalledFramework& installed, const Gpu& gpu) {
  Finding finding = installed.finding(
      Cause::note, fmt::format("{} has no machine code for sm_{}, so the driver compiles its PTX, "
                               "which makes the first run slow",
                               describe(installed), *gpu.sm));
  finding.severity = Severity::info;
  return finding;
}

std::vector<Finding> judge_ptx_too_new(const Evidence& evidence) {
  std::vector<Finding> findings;
  for (const Gpu* gpu : distinct_gpus(evidence)) {
    std::vector<const Framework*> failed;
    for (const InstalledFramework& installed : frameworks_with_code(evidence)) {
      const std::optional<Version> newest = newest_ptx_isa(evidence, installed.framework);
      const Coverage coverage = coverage_of(*installed.framework.gpu_code, *gpu->sm, newest);
      if (is_unsupported(coverage)) {
        failed.push_back(&installed.framework);
      } else if (coverage.ptx_too_new > 0) {
        findings.push_back(too_new(evidence, installed, *gpu, coverage, *newest));
      } else if (coverage.jit > coverage.native) {
        findings.push_back(compiled_at_start(installed, *gpu));
      }
    }
    std::ranges::move(package_code_faults(evidence, *gpu, Cause::ptx_too_new, failed),
                      std::back_inserter(findings));
  }
  return findings;
}

}  // namespace

Rule ptx_too_new() {
  return {
      .id = "ptx-too-new",
      .causes = {Cause::ptx_too_new, Cause::note},
      .summary = "Where the GPU must run on PTX, the driver can compile that PTX's ISA version.",
      .reason =
          "Minor-version compatibility covers machine code alone. PTX from a toolkit newer "
          "than the driver fails with error 222.",
      .sources = {"https://docs.nvidia.com/deploy/cuda-compatibility/forward-compatibility.html",
                  "https://github.com/NVIDIA/nvbandwidth/issues/61"},
      .judge = judge_ptx_too_new};
}

}  // namespace gpuvet::rules
