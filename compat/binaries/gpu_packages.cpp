#include "compat/binaries/gpu_packages.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compat/binaries/cuda_builds.hpp"
#include "compat/binaries/gpu_builds.hpp"
#include "compat/gpu_code/coverage.hpp"
#include "compat/host/usable_gpus.hpp"
#include "compat/packages/builds.hpp"
#include "compat/packages/installed.hpp"
#include "model/matrix/packages.hpp"
#include "model/snapshot/requirement.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

namespace gpuvet {
namespace {

const PackageRecord& record_for(const Matrix& matrix, const std::string& distribution) {
  const PackageRecord* record = record_providing(matrix, distribution);
  return record != nullptr ? *record : record_named(matrix, distribution);
}

bool answers_to(const Matrix& matrix, const std::string& distribution, const std::string& name) {
  return distribution == name || record_for(matrix, distribution).name == name;
}

void gather(std::vector<GpuPackage>& packages, const std::vector<GpuBinary>& binaries,
            const PythonEnvironment* environment, const Framework* framework,
            const Matrix& matrix) {
  for (const GpuBinary& binary : binaries) {
    auto owner = std::ranges::find(packages, binary.package, &GpuPackage::name);
    if (owner == packages.end()) {
      owner = packages.insert(
          owner,
          {.name = binary.package,
           .record = &record_for(matrix, binary.package),
           .environment = environment,
           .package = environment != nullptr ? find_package(*environment, binary.package) : nullptr,
           .framework = framework});
    }
    owner->binaries.push_back(&binary);
  }
}

/// That of its largest file, since the others may be alternatives to it.
std::int64_t amount_of_code(const GpuPackage& package, const Matrix& matrix) {
  if (package.package != nullptr && package.package->required_by) {
    const std::vector<std::string>& requirers = *package.package->required_by;
    const auto is_framework = [&](const std::string& name) {
      return is_framework_or_library(matrix, name);
    };
    // What a framework brings is the framework's to use or leave.
    if (!requirers.empty() && std::ranges::all_of(requirers, is_framework)) return 0;
  }
  std::int64_t most = 0;
  for (const GpuBinary* binary : package.binaries) {
    const bool compiles_kernels = binary->nvrtc || binary->nvrtc_for_ptx;
    if (has_gpu_code(*binary) || compiles_kernels) most = std::max(most, binary->size);
  }
  return most;
}

bool is_required_by_named(const GpuPackage& package, const Evidence& evidence) {
  if (package.package == nullptr || !package.package->required_by) return false;
  return std::ranges::any_of(evidence.question.frameworks, [&](const std::string& name) {
    return !is_framework_or_library(evidence.matrix, name) &&
           std::ranges::any_of(*package.package->required_by, [&](const std::string& requirer) {
             return answers_to(evidence.matrix, requirer, name);
           });
  });
}

bool was_brought_in(const GpuPackage& package, const Question& question) {
  if (was_chosen_by_extra(package) || is_build_for_one_gpu(package)) return false;
  return package.package != nullptr && package.package->required_by &&
         !package.package->required_by->empty() && !package.is_named(question) &&
         package.record->kind != PackageKind::application;
}

bool serves_an_application(const GpuPackage& package, const Matrix& matrix) {
  return std::ranges::any_of(package.package->required_by.value(), [&](const std::string& name) {
    return record_for(matrix, name).kind == PackageKind::application;
  });
}

void weigh(std::vector<GpuPackage>& packages, const Evidence& evidence) {
  // What has kernels of its own may need those of its dependencies for a few features alone.
  const bool has_own_kernels = std::ranges::any_of(packages, [&](const GpuPackage& package) {
    return !was_brought_in(package, evidence.question) &&
           amount_of_code(package, evidence.matrix) > 0 &&
           package.record->companion != Companionship::released_together;
  });
  std::vector<std::int64_t> amounts;
  amounts.reserve(packages.size());
  for (GpuPackage& package : packages) {
    const bool brought_in = was_brought_in(package, evidence.question);
    package.serves_application = brought_in && serves_an_application(package, evidence.matrix);
    package.serves_gpu_package =
        brought_in && std::ranges::any_of(packages, [&](const GpuPackage& other) {
          return std::ranges::count(*package.package->required_by, other.name) > 0;
        });
    const bool is_side_part = has_own_kernels && brought_in && !package.serves_application;
    amounts.push_back(is_side_part ? 0 : amount_of_code(package, evidence.matrix));
  }
  for (std::size_t index = 0; index < packages.size(); ++index) {
    GpuPackage& package = packages[index];
    package.largest = package.is_named(evidence.question) ||
                      (amounts[index] > 0 && amounts[index] == std::ranges::max(amounts));
    if (was_brought_in(package, evidence.question))
      package.use = package.largest ? Use::main : Use::uncertain;
  }
}

/// A library that another package brought, and that keeps its CUDA parts in a folder of plug-ins,
/// loads them only for a program that uses CUDA: UCX and UCC come with every Open MPI.
bool has_only_plugins(const GpuPackage& package, const Question& question) {
  const std::string folder = join_path(package.environment->prefix, "lib/" + package.name);
  return was_brought_in(package, question) &&
         std::ranges::all_of(package.binaries, [&](const GpuBinary* binary) {
           return is_within(binary->file, folder);
         });
}

std::vector<GpuPackage> packages_in(const PythonEnvironment& environment,
                                    const Evidence& evidence) {
  std::vector<GpuPackage> packages;
  for (const Framework& framework : environment.frameworks)
    gather(packages, framework.extensions, &environment, &framework, evidence.matrix);
  gather(packages, environment.binaries, &environment, nullptr, evidence.matrix);
  for (GpuPackage& package : packages) {
    for (const Framework& framework : environment.frameworks) {
      if (package.framework == nullptr && package.package != nullptr &&
          requires_framework(*package.package, framework)) {
        package.framework = &framework;
      }
    }
  }
  std::erase_if(packages,
                [&](const GpuPackage& each) { return has_only_plugins(each, evidence.question); });
  drop_unused_cuda_builds(packages, evidence);
  drop_builds_for_other_gpus(packages, evidence);
  weigh(packages, evidence);
  return packages;
}

}  // namespace

bool requires_framework(const Package& package, const Framework& framework) {
  return std::ranges::any_of(package.requirements, [&](std::string_view text) {
    const std::string name = required_name(text);
    return (name == framework.name || name == framework.package) && !contains(text, "extra");
  });
}

bool may_turn_to_triton(const GpuBinary& binary, const Host& host) {
  const std::vector<int> sms = compute_capabilities(host);
  const auto is_built_for = [&](int sm) { return coverage_of(*binary.gpu_code, sm).native > 0; };
  return !binary.triton_kernels.empty() && has_gpu_code(binary) && !sms.empty() &&
         std::ranges::none_of(sms, is_built_for);
}

const std::string& GpuPackage::title() const {
  return record->title == record->name ? name : record->title;
}

bool GpuPackage::is_named(const Question& question) const {
  return std::ranges::any_of(question.frameworks, [&](const std::string& each) {
    return each == name || each == record->name;
  });
}

std::string GpuPackage::description() const {
  return package != nullptr && !package->version.empty() ? title() + " " + package->version
                                                         : title();
}

Finding GpuPackage::finding(const Evidence& evidence, Cause cause, std::string summary,
                            const GpuBinary& binary) const {
  Finding made{.cause = cause,
               .severity = use == Use::uncertain ? Severity::warn : Severity::fail,
               .summary = std::move(summary),
               .environment = environment != nullptr ? environment->prefix : "",
               .framework = framework != nullptr ? framework->name : "",
               .path = binary.file,
               .location = package != nullptr ? package->location : std::nullopt};
  made.package = name;
  if (!is_named(evidence.question) && environment != nullptr && !environment->frameworks.empty())
    made.severity = std::max(made.severity, record->without_cuda);
  if (may_turn_to_triton(binary, evidence.snapshot.host)) {
    made.severity = std::max(made.severity, Severity::warn);
    made.evidence.push_back(fmt::format("on this GPU it may use the Triton kernels of {} instead",
                                        binary.triton_kernels));
  }
  if (use != Use::wanted && package != nullptr && package->required_by) {
    constexpr std::size_t most_named = 3;
    std::vector<std::string> names = *package->required_by;
    names.resize(std::min(names.size(), most_named));
    made.evidence.push_back(fmt::format("it was installed for {}", fmt::join(names, ", ")));
  }
  return made;
}

std::vector<GpuPackage> gpu_packages(const Evidence& evidence) {
  const Software& software = evidence.snapshot.software;
  std::vector<GpuPackage> packages;
  gather(packages, software.binaries, nullptr, nullptr, evidence.matrix);
  weigh(packages, evidence);
  const bool has_python_stack =
      std::ranges::any_of(software.environments, [&](const PythonEnvironment& each) {
        return evidence.snapshot.source != Source::file &&
               (!each.frameworks.empty() || !each.binaries.empty());
      });
  // Beside a Python stack, a stray program may be a tool or a leftover of the build.
  for (GpuPackage& package : packages) {
    if (has_python_stack && package.record->name.empty() && !package.is_named(evidence.question))
      package.use = Use::uncertain;
  }
  for (const PythonEnvironment& environment : software.environments)
    std::ranges::move(packages_in(environment, evidence), std::back_inserter(packages));

  const std::vector<std::string>& wanted = evidence.question.frameworks;
  std::erase_if(packages, [&](const GpuPackage& package) {
    const bool extends_wanted =
        package.framework != nullptr && std::ranges::count(wanted, package.framework->name) > 0 &&
        std::ranges::count(package.framework->extensions, package.name, &GpuBinary::package) > 0;
    return !wanted.empty() && !extends_wanted && !package.is_named(evidence.question) &&
           !is_required_by_named(package, evidence);
  });
  return packages;
}

bool has_gpu_package(const PythonEnvironment& environment, const Matrix& matrix,
                     const std::string& name) {
  if (record_named(matrix, name).kind == PackageKind::framework)
    return std::ranges::count(environment.frameworks, name, &Framework::name) > 0;
  const auto has_file = [&](const std::vector<GpuBinary>& binaries) {
    return std::ranges::count(binaries, name, &GpuBinary::package) > 0;
  };
  return has_file(environment.binaries) ||
         std::ranges::any_of(environment.frameworks, has_file, &Framework::extensions) ||
         std::ranges::any_of(environment.packages, [&](const Package& package) {
           return !package.shadowed && answers_to(matrix, package.name, name);
         });
}

bool is_built_on(const PythonEnvironment& environment, const Matrix& matrix,
                 const std::string& name, const Framework& framework) {
  const PackageRecord& record = record_named(matrix, name);
  if (record.kind == PackageKind::framework) return false;
  return record.extends == framework.name ||
         std::ranges::count(framework.extensions, name, &GpuBinary::package) > 0 ||
         std::ranges::any_of(environment.packages, [&](const Package& package) {
           return answers_to(matrix, package.name, name) && requires_framework(package, framework);
         });
}

void check_named_packages(const Evidence& evidence) {
  const Software& software = evidence.snapshot.software;
  for (const std::string& name : evidence.question.frameworks) {
    const bool installed =
        std::ranges::count(software.binaries, name, &GpuBinary::package) > 0 ||
        std::ranges::any_of(software.environments, [&](const PythonEnvironment& each) {
          return has_gpu_package(each, evidence.matrix, name);
        });
    const PackageRecord* record = find_record(evidence.matrix, name);
    if (!installed && (record == nullptr || record->kind >= PackageKind::library))
      refuse_framework_name(evidence.matrix, name);
  }
}

}  // namespace gpuvet
