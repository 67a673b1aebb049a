#include <fmt/format.h>

#include <algorithm>

#include "compat/binaries/alternatives.hpp"
#include "compat/fixes/dependencies.hpp"
#include "compat/fixes/install_commands.hpp"
#include "compat/gpu_code/coverage.hpp"
#include "compat/host/driver_floor.hpp"
#include "compat/libraries/libcuda.hpp"
#include "compat/libraries/loaded.hpp"
#include "compat/libraries/packages.hpp"
#include "compat/packages/installed.hpp"
#include "compat/packages/releases.hpp"
#include "compat/rule.hpp"
#include "model/matrix/cuda.hpp"
#include "model/matrix/gpus.hpp"
#include "model/matrix/packages.hpp"
#include "model/snapshot/library_name.hpp"

namespace gpuvet::rules {
namespace {

std::optional<Finding> misfit(const Evidence& evidence, const InstalledFramework& installed,
                              const Version& nvrtc) {
  const auto finding = [&](Cause cause, const std::string& fault) {
    return library_finding(
        installed, cause,
        fmt::format("will compile its kernels with CUDA {}, which {}", nvrtc.part(0), fault));
  };
  const CudaRelease* release = nearest_cuda(evidence.matrix, nvrtc);
  for (const Gpu* gpu : evidence.gpus()) {
    if (release != nullptr && !release->sm.empty() && gpu->sm.is_present() &&
        *gpu->sm < release->sm.front()) {
      return finding(Cause::gpu_unsupported, "dropped " + describe_target(*gpu));
    }
  }
  if (!driver_is_too_old(evidence.snapshot, evidence.matrix, nvrtc)) return std::nullopt;
  return finding(
      Cause::driver_too_old,
      fmt::format("driver {} cannot run", describe_driver(evidence.snapshot.host.driver)));
}

/// Empty unless a wheel supplies NVRTC, and every package that asks for it would take this release.
std::string nvrtc_wheel_command(const Evidence& evidence, const GpuPackage& package,
                                const Version& cuda) {
  const std::string wheel = wheel_supplying(evidence.matrix, "libnvrtc.so", cuda).name;
  if (package.environment == nullptr || find_package(*package.environment, wheel) == nullptr)
    return "";
  const SpecifierSet release(fmt::format("=={}.*", cuda.text()));
  for (const Need& need : needs_in(*package.environment, evidence)) {
    if (need.wanted.name == wheel && !overlap(release, need.wanted.specifiers)) return "";
  }
  return install_command(*package.environment, {wheel + release.text()});
}

std::optional<Finding> too_new_for_driver(const Evidence& evidence, const GpuPackage& package,
                                          const GpuBinary& binary) {
  if (!binary.nvrtc_for_ptx || binary.nvrtc_for_ptx->parts().size() < 2) return std::nullopt;
  const Version nvrtc = binary.nvrtc_for_ptx->truncated(2);
  const CudaRelease* release = nearest_cuda(evidence.matrix, nvrtc);
  const std::optional<Version> newest = newest_ptx_isa(evidence, {});
  if (release == nullptr || !newest || release->ptx_isa <= *newest ||
      driver_is_too_old(evidence.snapshot, evidence.matrix, nvrtc)) {
    return std::nullopt;
  }
  Finding finding = package.finding(
      evidence, Cause::ptx_too_new,
      fmt::format(
          "{} compiles its kernels with CUDA {} to PTX that this driver cannot load (error 222)",
          package.description(), nvrtc.text()),
      binary);
  finding.evidence.push_back(fmt::format("its PTX is {}, and the driver compiles up to {}",
                                         release->ptx_isa.text(), newest->text()));
  const Version& fitting = first_cuda_with_ptx(evidence.matrix, *newest)->version;
  const std::string older = fmt::format("the NVRTC of CUDA {}.", fitting.text());
  finding.fix = {"Use a newer driver, or " + older};
  advise_driver_for_ptx(finding, evidence, release->ptx_isa, "Or give it " + older);
  if (std::string command = nvrtc_wheel_command(evidence, package, fitting); !command.empty())
    finding.fix = {"Install " + older, {std::move(command)}};
  return finding;
}

/// Only its source shows whether it has another way, so without a record this is a warning.
std::optional<Finding> too_old_for_gpu(const Evidence& evidence, const GpuPackage& package,
                                       const GpuBinary& binary) {
  if (!binary.nvrtc || binary.nvrtc->parts().size() < 2 || !package.record->compiles_for.empty())
    return std::nullopt;
  for (const Gpu* gpu : evidence.gpus()) {
    const Architecture* architecture =
        gpu->sm.is_present() ? find_architecture(evidence.matrix, *gpu->sm) : nullptr;
    if (architecture == nullptr || *binary.nvrtc >= architecture->first_cuda) continue;
    Finding finding =
        package.finding(evidence, Cause::gpu_unsupported,
                        fmt::format("{} compiles its kernels with CUDA {}, which does not know {}",
                                    package.description(), binary.nvrtc->truncated(2).text(),
                                    describe_target(*gpu)),
                        binary);
    finding.severity = std::max(finding.severity, Severity::warn);
    finding.fix = {fmt::format("Use a build of {} that loads the NVRTC of CUDA {} or later.",
                               package.title(), architecture->first_cuda.text())};
    return finding;
  }
  return std::nullopt;
}

/// The NVRTC that a framework will load; where its files were not read, the last of its CUDA.
const CudaRelease* nvrtc_of(const Framework& framework, const Matrix& matrix) {
  for (const NeededLibrary& library : libraries_of(framework)) {
    if (parse_library_name(library.name).stem != "libnvrtc") continue;
    const LibraryCandidate* copy = library.winner();
    const bool has_minor =
        copy != nullptr && copy->version.is_present() && copy->version->parts().size() > 1;
    return has_minor ? nearest_cuda(matrix, *copy->version) : nullptr;
  }
  const CudaRelease* last = nullptr;
  for (const CudaRelease& release : matrix.rows<CudaRelease>()) {
    if (framework.cuda.is_present() && release.version.part(0) == framework.cuda->part(0))
      last = &release;
  }
  return last;
}

/// It asks for the newest GPU that its NVRTC knows, whose machine code no later generation runs.
std::optional<Finding> writes_stale_code(const Evidence& evidence,
                                         const InstalledFramework& installed) {
  const std::string& variable = installed.record.ptx_variable;
  const std::string* setting = evidence.snapshot.environment.find(variable);
  if (variable.empty() || (setting != nullptr && *setting == "1")) return std::nullopt;
  const CudaRelease* nvrtc = nvrtc_of(installed.framework, evidence.matrix);
  // An earlier NVRTC writes only PTX.
  if (nvrtc == nullptr || nvrtc->sm.empty() || nvrtc->version < Version("11.1"))
    return std::nullopt;
  for (const Gpu* gpu : distinct_gpus(evidence)) {
    const Architecture* architecture = find_architecture(evidence.matrix, *gpu->sm);
    if (architecture == nullptr || std::ranges::max(nvrtc->sm) / 10 >= *gpu->sm / 10) continue;
    Finding finding =
        library_finding(installed, Cause::gpu_unsupported,
                        fmt::format("will compile its kernels with CUDA {}, which does not know {}",
                                    nvrtc->version.text(), describe_target(*gpu)));
    const Version& needed = architecture->first_cuda;
    finding.evidence.push_back(fmt::format("{}=1 has the driver compile them instead", variable));
    finding.fix = {fmt::format("Give it the NVRTC of CUDA {} or later.", needed.text())};
    finding.needs_plan = needed.part(0) > nvrtc->version.part(0);
    return finding;
  }
  return std::nullopt;
}

std::vector<Finding> judge_nvrtc_fits(const Evidence& evidence) {
  std::vector<Finding> findings;
  for (const GpuPackage& package : gpu_packages(evidence)) {
    const std::vector<const GpuBinary*> essential = essential_binaries(parts_of(package, evidence));
    // Beside kernels that were compiled beforehand, NVRTC may serve one feature.
    if (package.use == Use::uncertain || essential.empty() || has_gpu_code(*essential.front()))
      continue;
    for (const auto judge : {too_new_for_driver, too_old_for_gpu}) {
      if (std::optional<Finding> finding = judge(evidence, package, *essential.front()))
        findings.push_back(std::move(*finding));
    }
  }
  for (const InstalledFramework& installed : evidence.frameworks()) {
    if (std::optional<Finding> finding = writes_stale_code(evidence, installed))
      findings.push_back(std::move(*finding));
    const Fact<Version>& cuda = installed.framework.cuda;
    for (const NeededLibrary& library : libraries_of(installed.framework)) {
      const auto [stem, nvrtc] = parse_library_name(library.name);
      const LibraryCandidate* copy = library.winner();
      if (stem != "libnvrtc" || !nvrtc || copy == nullptr || library.optional ||
          !cuda.is_present() || nvrtc->part(0) <= cuda->part(0)) {
        continue;
      }
      std::optional<Finding> finding = misfit(evidence, installed, *nvrtc);
      if (!finding) continue;
      finding->evidence.push_back(copy_line(*copy));
      const LibraryWheel wheel = wheel_supplying(evidence.matrix, "libnvrtc.so", cuda.value);
      if (copy->bundled || wheel.name.empty()) {
        finding->fix = {
            fmt::format("Keep only the NVRTC of CUDA {} within its reach.", cuda->part(0))};
      } else {
        finding->fix = {
            fmt::format("Install the NVRTC of CUDA {}, which it will find first.", cuda->part(0)),
            {install_command(installed.environment, {wheel.name + wheel.versions})}};
      }
      findings.push_back(std::move(*finding));
    }
  }
  return findings;
}

}  // namespace

Rule nvrtc_fits() {
  return {
      .id = "nvrtc-fits",
      .causes = {Cause::driver_too_old, Cause::gpu_unsupported, Cause::ptx_too_new},
      .summary =
          "The NVRTC that a framework or package finds can compile for the GPU and the driver.",
      .reason =
          "CuPy 14 takes the newest NVRTC that it finds, so its build for CUDA 12 compiles "
          "with a system's CUDA 13. With an NVRTC that is older than the GPU, CuPy writes machine "
          "code that does not load. A wheel that carries an NVRTC cannot compile for later GPUs. "
          "A program that has NVRTC write only PTX, as OpenMM does, needs a driver as new as that "
          "NVRTC.",
      .sources = {"pkg:pypi/cupy-cuda12x@14.3.0", "pkg:pypi/cuda-pathfinder@1.10.2",
                  "https://github.com/cupy/cupy/issues/9121",
                  "https://github.com/openmm/openmm/issues/3598"},
      .judge = judge_nvrtc_fits};
}

}  // namespace gpuvet::rules
