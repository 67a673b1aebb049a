#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "compat/binaries/alternatives.hpp"
#include "compat/binaries/cuda_builds.hpp"
#include "compat/fixes/library_fix.hpp"
#include "compat/libraries/loaded.hpp"
#include "compat/libraries/packages.hpp"
#include "compat/packages/installed.hpp"
#include "compat/rule.hpp"
#include "model/matrix/packages.hpp"
#include "model/snapshot/library_name.hpp"
#include "model/snapshot/symbol_owner.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

namespace gpuvet::rules {
namespace {

Finding no_alternative(const Evidence& evidence, const GpuPackage& package,
                       const Alternatives& part) {
  const GpuBinary& newest = *part.all.back();
  Finding finding = package.finding(
      evidence, Cause::extension_mismatch,
      fmt::format("{} has no library for {}", package.description(), part.absent_for), newest);
  if (!has_gpu_code(newest)) finding.severity = std::max(finding.severity, Severity::warn);
  std::vector<std::string_view> names;
  names.reserve(part.all.size());
  for (const GpuBinary* binary : part.all) names.push_back(base_name(binary->file));
  finding.evidence.push_back(fmt::format("it loads one of {}", fmt::join(names, ", ")));
  finding.fix = {fmt::format("Install a release of {} that is built for {}.", package.title(),
                             part.absent_for)};
  return finding;
}

/// Each file of such a set wants another major of the same library, and the system has none.
bool none_can_load(const Alternatives& part) {
  std::set<std::vector<std::string>> lacking;
  for (const GpuBinary* binary : part.candidates) lacking.insert(binary->missing_system_libraries);
  return lacking.size() > 1 && !lacking.contains({});
}

Finding no_system_library(const Evidence& evidence, const GpuPackage& package,
                          const Alternatives& part) {
  const bool has_purpose = part.use != nullptr && !part.use->purpose.empty();
  const std::string_view wanted =
      has_purpose ? std::string_view(part.use->purpose)
                  : parse_library_name(part.chosen()->missing_system_libraries.front()).stem;
  Finding finding = package.finding(
      evidence, Cause::library_missing,
      fmt::format("{} finds no release of {} that it was built for", package.description(), wanted),
      *part.chosen());
  for (const GpuBinary* binary : part.candidates) {
    finding.evidence.push_back(fmt::format("{} needs {}", base_name(binary->file),
                                           fmt::join(binary->missing_system_libraries, ", ")));
  }
  finding.fix = {"Install the libraries that one of these files needs."};
  if (part.use != nullptr && !part.use->workaround.empty()) finding.fix = {part.use->workaround};
  finding.fix.commands = system_library_commands(evidence, *part.chosen());
  return finding;
}

/// Where no package manager lists a file, a script may set its search path, so that only the lack
/// of CUDA's libraries is telling.
std::vector<std::string> libraries_lacked(const Matrix& matrix, const GpuPackage& package,
                                          const GpuBinary& binary) {
  std::vector<std::string> libraries;
  // extension-links tells of these for a file that links against the framework.
  if (!links_its_framework(package, binary)) libraries = binary.missing_libraries;
  const bool is_listed =
      package.package != nullptr &&
      (is_conda_package(*package.package) || is_within(binary.file, package.package->path));
  for (const std::string& library : binary.missing_system_libraries) {
    if (is_listed || is_cuda_library(matrix, library)) libraries.push_back(library);
  }
  return libraries;
}

/// Whether the framework's Python opens the wheel of `library`, or of another that it supplies.
bool preloads(const PackageRecord& record, const LibraryPackage& library) {
  const auto is_of_it = [&](const std::string& file) {
    return matches_any(library.libraries, parse_library_name(file).stem);
  };
  return std::ranges::any_of(record.load_steps, [&](const auto& step) {
    return std::ranges::any_of(step.second.wheels, is_of_it);
  });
}

/// The framework whose import loads all of `libraries` from NVIDIA's wheels, or null.
const Framework* framework_that_loads(const Matrix& matrix, const GpuPackage& package,
                                      const GpuBinary& binary,
                                      const std::vector<std::string>& libraries) {
  if (package.environment == nullptr || links_its_framework(package, binary)) return nullptr;
  for (const Framework& framework : package.environment->frameworks) {
    const PackageRecord& record = record_named(matrix, framework.name);
    const auto is_brought = [&](const std::string& library) {
      const std::string wheel = wheel_supplying(matrix, library, binary.cuda.value).name;
      return find_package(*package.environment, wheel) != nullptr &&
             preloads(record, *find_library_package(matrix, library));
    };
    if (record.shares_libraries && framework.cuda.is_present() && binary.cuda.is_present() &&
        framework.cuda->part(0) == binary.cuda->part(0) &&
        std::ranges::all_of(libraries, is_brought)) {
      return &framework;
    }
  }
  return nullptr;
}

std::optional<Finding> no_library(const Evidence& evidence, const GpuPackage& package,
                                  const GpuBinary& binary) {
  const std::vector<std::string> libraries = libraries_lacked(evidence.matrix, package, binary);
  if (libraries.empty()) return std::nullopt;
  Finding finding = package.finding(
      evidence, Cause::library_missing,
      fmt::format("{} will not find {}", package.description(), fmt::join(libraries, ", ")),
      binary);
  finding.evidence.push_back("it is needed to load " + binary.file);
  if (const Framework* first = framework_that_loads(evidence.matrix, package, binary, libraries)) {
    finding.severity = std::max(finding.severity, Severity::warn);
    finding.summary += fmt::format(" unless {} is imported before it",
                                   package_title(evidence.matrix, first->name));
    finding.fix = {fmt::format("Put `import {}` first in the program.", first->name)};
    return finding;
  }
  finding.fix = missing_libraries_fix(evidence, package, binary, libraries);
  return finding;
}

std::optional<Finding> built_for_another_release(const Evidence& evidence,
                                                 const GpuPackage& package,
                                                 const GpuBinary& binary) {
  for (const MissingSymbol& symbol : binary.missing_symbols) {
    const std::string_view library = outermost_namespace(symbol.name);
    if (library.empty() || is_torch_symbol(symbol.name)) continue;
    Finding finding = package.finding(
        evidence, Cause::extension_mismatch,
        fmt::format("{} was built for another release of lib{} than the installed one",
                    package.description(), library),
        binary);
    finding.evidence.push_back(need_line(symbol));
    finding.fix = {fmt::format(
        "Install the release of lib{0} that {1} was built for, or build {1} from source here.",
        library, package.title())};
    return finding;
  }
  return std::nullopt;
}

std::optional<Finding> never_linked(const Evidence& evidence, const GpuPackage& package,
                                    const GpuBinary& binary) {
  for (const MissingSymbol& symbol : binary.missing_symbols) {
    const std::string_view library = cuda_library_defining(symbol.name);
    if (library.empty()) continue;
    Finding finding =
        package.finding(evidence, Cause::library_missing,
                        fmt::format("{} calls {} without linking it, so it cannot be imported",
                                    package.description(), library),
                        binary);
    finding.evidence.push_back(need_line(symbol));
    finding.fix = {fmt::format("Install another release of {}, or build it from source here.",
                               package.title())};
    return finding;
  }
  return std::nullopt;
}

/// Python imports only the modules that are named for its own release, or for none.
std::optional<Finding> built_for_another_python(const Evidence& evidence,
                                                const GpuPackage& package) {
  if (package.environment == nullptr || !package.environment->python.is_present() ||
      package.package == nullptr) {
    return std::nullopt;
  }
  const Version python = package.environment->python->truncated(2);
  const std::string own = fmt::format(".cpython-{}{}", python.part(0), python.part(1));
  const GpuBinary* foreign = nullptr;
  for (const GpuBinary* binary : package.binaries) {
    const std::string_view name = base_name(binary->file);
    if (contains(name, own) || contains(name, ".abi3.")) return std::nullopt;
    if (contains(name, ".cpython-")) foreign = binary;
  }
  if (foreign == nullptr) return std::nullopt;
  Finding finding = package.finding(
      evidence, Cause::extension_mismatch,
      fmt::format("{} has no module for Python {}", package.description(), python.text()),
      *foreign);
  finding.evidence.push_back("it has " + foreign->file);
  finding.fix = {
      fmt::format("Install a build of {} for Python {}, or use the Python that it names.",
                  package.title(), python.text())};
  return finding;
}

/// A wheel that is tagged for every system installs on any.
std::optional<Finding> built_for_windows(const Evidence& evidence, const GpuPackage& package) {
  const GpuBinary& module = *package.binaries.front();
  if (!module.file.starts_with('/') || !module.file.ends_with(".pyd")) return std::nullopt;
  Finding finding =
      package.finding(evidence, Cause::extension_mismatch,
                      fmt::format("{} is built for Windows alone", package.description()), module);
  finding.evidence.push_back("it imports " + module.file);
  finding.fix = {fmt::format("Install a build of {} for Linux, or build it from source here.",
                             package.title())};
  return finding;
}

std::optional<Finding> judge_package_parts(const Evidence& evidence, const GpuPackage& package) {
  const std::vector<Alternatives> parts = parts_of(package, evidence);
  if (parts.empty()) return std::nullopt;
  if (auto finding = wrong_cuda_build(package, evidence)) return finding;
  const Alternatives& largest = parts.front();
  if (largest.chosen() == nullptr) {
    if (package.use == Use::uncertain && !has_gpu_code(*largest.all.back())) return std::nullopt;
    return no_alternative(evidence, package, largest);
  }
  if (package.use == Use::wanted && none_can_load(largest)) {
    Finding finding = no_system_library(evidence, package, largest);
    const bool works_in_part = std::ranges::any_of(parts, [](const Alternatives& part) {
      return part.all.size() == 1 && part.all[0]->cuda.is_present() &&
             part.all[0]->missing_system_libraries.empty();
    });
    if (works_in_part) finding.severity = std::max(finding.severity, Severity::warn);
    return finding;
  }
  if (package.use == Use::uncertain) return std::nullopt;
  if (auto finding = built_for_windows(evidence, package)) return finding;
  if (auto finding = built_for_another_python(evidence, package)) return finding;
  if (const GpuBinary* bridge = bridge_to_framework(package, parts)) {
    if (auto finding = no_library(evidence, package, *bridge)) return finding;
  }
  for (const GpuBinary* binary : essential_binaries(parts)) {
    if (auto finding = no_library(evidence, package, *binary)) return finding;
    if (auto finding = never_linked(evidence, package, *binary)) return finding;
    if (auto finding = built_for_another_release(evidence, package, *binary)) return finding;
  }
  return std::nullopt;
}

std::vector<Finding> judge_package_libraries(const Evidence& evidence) {
  std::vector<Finding> findings;
  for (const GpuPackage& package : gpu_packages(evidence)) {
    // With a framework that has no CUDA, a package does not turn to its own CUDA libraries.
    const bool on_cpu = package.framework != nullptr &&
                        package.framework->backend.value.value_or(Backend::cuda) != Backend::cuda;
    if (on_cpu) continue;
    if (std::optional<Finding> finding = judge_package_parts(evidence, package))
      findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace

Rule package_libraries() {
  return {
      .id = "package-libraries",
      .causes = {Cause::library_missing, Cause::extension_mismatch},
      .summary = "Each GPU package has a library for this stack, and that library can load.",
      .reason =
          "A package that ships one library for each release of CUDA, PyTorch or FFmpeg installs "
          "anywhere, and fails at import where it has none that fits.",
      .sources = {"pkg:pypi/bitsandbytes@0.45.5", "pkg:pypi/torchcodec@0.7.0"},
      .judge = judge_package_libraries};
}

}  // namespace gpuvet::rules
