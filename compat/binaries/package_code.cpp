// A package's kernels are not all meant for every GPU. Those for one or two generations, or with
// `a` and `f` targets, are picked by the GPU at run time. And a package that has machine code for a
// GPU was built with it in mind, so what its other files leave out is left out on purpose.

#include "compat/binaries/package_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <tuple>

#include "compat/binaries/alternatives.hpp"
#include "compat/binaries/gpu_builds.hpp"
#include "compat/fixes/extension_fix.hpp"
#include "compat/gpu_code/coverage.hpp"
#include "compat/gpu_code/targets.hpp"
#include "compat/libraries/libcuda.hpp"
#include "model/matrix/gpu_mentions.hpp"
#include "model/matrix/packages.hpp"

namespace gpuvet {
namespace {

std::size_t architectures_in(const GpuCodeGroup& group) {
  std::set<int> sms;
  for (const GpuTarget& target : group.targets) sms.insert(target.sm);
  return sms.size();
}

int oldest_target(const GpuCodeGroup& group) {
  return std::ranges::min(group.targets, {}, &GpuTarget::sm).sm;
}

bool is_for_chosen_gpus(const GpuCodeGroup& group) {
  return architectures_in(group) <= 2 ||
         std::ranges::any_of(group.targets,
                             [](const GpuTarget& each) { return !each.suffix.empty(); });
}

/// A build that leaves some kernels out for older GPUs takes their targets from its one list. A
/// group with a target that no running one has is of another build, linked in statically.
const GpuCodeGroup* other_build_without(const std::vector<GpuCodeGroup>& groups, int sm) {
  std::set<int> listed;
  for (const GpuCodeGroup& group : groups) {
    if (best_fit(group.targets, sm) == CodeFit::none) continue;
    for (const GpuTarget& target : group.targets) listed.insert(target.sm);
  }
  const auto found = std::ranges::find_if(groups, [&](const GpuCodeGroup& group) {
    return !is_for_chosen_gpus(group) && oldest_target(group) > sm &&
           oldest_target(group) < first_specialised_sm &&
           std::ranges::any_of(
               group.targets, [&](auto& each) { return !listed.contains(each.sm); });
  });
  return found == groups.end() ? nullptr : &*found;
}

/// How one file serves one GPU.
struct FileFit {
  const GpuBinary* binary = nullptr;
  const BinaryUse* use = nullptr;
  CodeFit fit = CodeFit::none;
  /// The largest group that does not run; in a file that runs, one that it may need all the same.
  GpuCodeGroup failing;
};

/// The driver must compile it whatever the fatbins beside it hold.
bool is_ptx_text(const GpuCodeGroup& group) { return group.fatbins == 0; }

/// Takes out of `groups` those that are left to other GPUs, and returns them.
std::vector<GpuCodeGroup> take_chosen_for_others(std::vector<GpuCodeGroup>& groups,
                                                 const auto& runs) {
  std::size_t widest_running = 0;
  for (const GpuCodeGroup& group : groups) {
    if (runs(group)) widest_running = std::max(widest_running, architectures_in(group));
  }
  std::vector<GpuCodeGroup> taken;
  std::erase_if(groups, [&](const GpuCodeGroup& group) {
    const bool is_left = !runs(group) && is_for_chosen_gpus(group) && widest_running > 0 &&
                         (architectures_in(group) <= widest_running || widest_running > 2);
    if (is_left) taken.push_back(group);
    return is_left;
  });
  return taken;
}

FileFit fit_of(const Alternatives& part, int sm, const std::optional<Version>& newest_ptx) {
  std::vector<GpuCodeGroup> groups = *part.chosen()->gpu_code;
  for (const GpuCodeGroup& group : groups) {
    if (is_ptx_text(group) && best_fit(group.targets, sm, newest_ptx) == CodeFit::ptx_too_new)
      return {part.chosen(), part.use, CodeFit::ptx_too_new, group};
  }
  std::erase_if(groups, [](auto& group) { return group.targets.empty() || is_ptx_text(group); });
  const auto runs = [&](const GpuCodeGroup& group) {
    return best_fit(group.targets, sm, newest_ptx) >= CodeFit::jit;
  };
  const std::vector<GpuCodeGroup> left = take_chosen_for_others(groups, runs);
  const Coverage coverage = coverage_of(groups, sm, newest_ptx);
  FileFit file{part.chosen(), part.use, coverage.native > 0 ? CodeFit::native : CodeFit::jit};
  // NVIDIA's libraries, which many link statically, have a separate set of kernels for each
  // generation.
  if (coverage.total() > 0 && (coverage.lacking >= coverage.with_code() ||
                               coverage.newer_only >= 2 * coverage.with_code() ||
                               10 * coverage.with_code() < coverage.total())) {
    file.fit = CodeFit::none;
    std::erase_if(groups, runs);
    file.failing = std::ranges::max(groups, {}, [&](const GpuCodeGroup& group) {
      const bool is_general = !is_for_chosen_gpus(group) && 10 * group.fatbins >= coverage.total();
      return std::pair(is_general, group.fatbins);
    });
  } else if (coverage.ptx_too_new > 0 && 10 * coverage.ptx_too_new >= coverage.total()) {
    file.fit = CodeFit::ptx_too_new;
    file.failing = *coverage.uncompilable;
  } else if (const GpuCodeGroup* group = other_build_without(groups, sm)) {
    file.failing = *group;
  } else {
    // Kernels for an older GPU that far outnumber those that run are no mere speciality.
    for (const GpuCodeGroup& each : left) {
      if (each.fatbins > 2 * coverage.with_code() && coverage_of({&each, 1}, sm).lacking > 0)
        file.failing = each;
    }
  }
  return file;
}

/// A package that has only a file each for a few generations picks one by the GPU, and most likely
/// does without on the others.
bool has_only_special_files(const std::vector<FileFit>& files) {
  const auto has_no_gpu_in_common = [&](const FileFit& file) {
    return std::ranges::none_of(file.failing.targets, [&](const GpuTarget& target) {
      return std::ranges::count(files.front().failing.targets, target.sm, &GpuTarget::sm) > 0;
    });
  };
  return std::ranges::all_of(files, is_for_chosen_gpus, &FileFit::failing) &&
         std::ranges::any_of(files, has_no_gpu_in_common);
}

/// A library that is linked statically can hide that a file's own kernels do not run. Those have
/// the targets for which another file of the package is built throughout.
void look_past_static_libraries(std::vector<FileFit>& files) {
  for (const FileFit& plain : std::vector(files)) {
    if (plain.fit != CodeFit::none || plain.binary->gpu_code->size() != 1 ||
        is_for_chosen_gpus(plain.failing)) {
      continue;
    }
    for (FileFit& file : files) {
      for (const GpuCodeGroup& group : *file.binary->gpu_code) {
        if (group.fatbins >= plain.failing.fatbins &&
            target_names(group.targets) == target_names(plain.failing.targets)) {
          file = {file.binary, file.use, CodeFit::none, group};
        }
      }
    }
  }
}

/// Then most of the package uses CUDA's libraries alone, and its kernels serve a side feature.
bool is_mostly_without_kernels(const GpuPackage& package) {
  const GpuBinary& largest = *std::ranges::max(package.binaries, {}, &GpuBinary::size);
  return !has_gpu_code(largest) && largest.cuda.is_present();
}

/// One source file's kernels, for one architecture, in a large library: they serve one feature.
bool has_only_a_trace_of_gpu_code(const GpuBinary& binary) {
  constexpr std::int64_t large = 50'000'000;
  const std::vector<GpuCodeGroup>& groups = *binary.gpu_code;
  return binary.size > large && groups.size() == 1 && groups[0].fatbins == 1 &&
         architectures_in(groups[0]) == 1;
}

struct Fault {
  const FileFit* file = nullptr;
  /// The package has no other code that would do.
  bool certain = true;
};

std::optional<Fault> find_fault(const std::vector<FileFit>& files, int sm) {
  const auto first = [&](const auto& holds) -> const FileFit* {
    const auto found = std::ranges::find_if(files, holds);
    return found == files.end() ? nullptr : &*found;
  };
  const auto fails = [](const FileFit& file) { return file.fit < CodeFit::jit; };
  if (const FileFit* file =
          first([&](const FileFit& each) { return fails(each) && each.use != nullptr; }))
    return Fault{file};
  const bool built_for_it =
      first([](const FileFit& each) { return each.fit == CodeFit::native; }) != nullptr;
  const auto was_outgrown = [&](const FileFit& file) {
    return file.fit == CodeFit::none && !is_for_chosen_gpus(file.failing) &&
           oldest_target(file.failing) < sm;
  };
  // Beside a larger file that the driver can compile, it is a plug-in or serves one feature.
  if (const FileFit* file = first(was_outgrown))
    return Fault{file, !built_for_it && fails(files.front())};
  if (const FileFit* file =
          first([](const FileFit& each) { return each.fit == CodeFit::ptx_too_new; }))
    return Fault{file, !built_for_it};
  if (files.empty()) return std::nullopt;
  if (!std::ranges::all_of(files, fails)) {
    const FileFit& largest = files.front();
    if (fails(largest) || largest.failing.targets.empty()) return std::nullopt;
    return Fault{&largest, false};
  }
  const auto most_general = std::ranges::min_element(files, {}, [](const FileFit& each) {
    return std::pair(oldest_target(each.failing), -std::ssize(each.failing.targets));
  });
  return Fault{&*most_general, !has_only_special_files(files)};
}

/// Where a file has a set of kernels for each generation, the largest set says little.
std::string built_for(const FileFit& file) {
  if (file.fit != CodeFit::none || !is_for_chosen_gpus(file.failing))
    return target_names(file.failing.targets);
  std::map<std::tuple<GpuCodeKind, int, std::string>, GpuTarget> targets;
  for (const GpuCodeGroup& group : *file.binary->gpu_code) {
    if (!is_for_chosen_gpus(group)) continue;
    for (const GpuTarget& each : group.targets) targets[{each.kind, each.sm, each.suffix}] = each;
  }
  const auto sorted = std::views::values(targets);
  return target_names(std::vector(sorted.begin(), sorted.end()));
}

Finding describe_fault(const GpuPackage& package, const FileFit& file, const Gpu& gpu,
                       const std::optional<Version>& newest_ptx, const Evidence& evidence) {
  const bool has_purpose = file.use != nullptr && !file.use->purpose.empty();
  const std::string subject = package.title() + (has_purpose ? "'s " + file.use->purpose : "");
  const bool too_new = file.fit == CodeFit::ptx_too_new;
  Finding finding = package.finding(
      evidence, too_new ? Cause::ptx_too_new : Cause::gpu_unsupported,
      too_new ? fmt::format("{} cannot run on {} with this driver", subject, describe_target(gpu))
              : fmt::format("{} holds no code for {}", subject, describe_target(gpu)),
      *file.binary);
  finding.unverified = gpu.sm.basis == Basis::unverified ||
                       (file.use != nullptr && file.use->source == "unverified");
  finding.evidence.insert(finding.evidence.begin(),
                          fmt::format("{} is built for {}", file.failing.file, built_for(file)));
  finding.fix = rebuild_fix(evidence.matrix, package);
  if (too_new) {
    const Version needed = ptx_isa_needed(file.failing, *gpu.sm);
    finding.evidence.push_back(fmt::format("its PTX is {}, and the driver compiles up to {}",
                                           needed.text(), newest_ptx.value().text()));
    advise_driver_for_ptx(finding, evidence, needed,
                          fmt::format("Or build it with code for sm_{}.", *gpu.sm));
  }
  if (file.use != nullptr) {
    if (!file.use->workaround.empty()) finding.fix.summary += " " + file.use->workaround;
    if (!finding.unverified) finding.sources.push_back(file.use->source);
  }
  return finding;
}

/// Whether another dependency, of a like size, is built for the GPU. Then what brought them both
/// has several back ends, and need not do without all.
bool has_serving_sibling(const GpuPackage& package, const std::vector<GpuPackage>& all, int sm) {
  const auto largest_of = [](const GpuPackage& each) {
    return std::ranges::max(each.binaries, {}, &GpuBinary::size);
  };
  return std::ranges::any_of(all, [&](const GpuPackage& other) {
    const GpuBinary& binary = *largest_of(other);
    if (other.use != Use::uncertain || other.environment != package.environment ||
        !has_gpu_code(binary) || 10 * binary.size < largest_of(package)->size) {
      return false;
    }
    const Coverage coverage = coverage_of(*binary.gpu_code, sm);
    return 2 * coverage.native > coverage.total();
  });
}

std::optional<Finding> judge_package_code(const GpuPackage& package,
                                          const std::vector<GpuPackage>& all, const Gpu& gpu,
                                          const Evidence& evidence) {
  const Framework none;
  const Framework& framework = package.framework != nullptr ? *package.framework : none;
  const std::optional<Version> newest_ptx = newest_ptx_isa(evidence, framework);
  std::vector<FileFit> files;
  for (const Alternatives& part : parts_of(package, evidence, *gpu.sm)) {
    const GpuBinary* binary = part.chosen();
    if (binary == nullptr || !has_gpu_code(*binary)) continue;
    FileFit file = fit_of(part, *gpu.sm, newest_ptx);
    if (const int sm = sm_for_build(*gpu.sm, framework); file.fit == CodeFit::none && sm != *gpu.sm)
      file = fit_of(part, sm, newest_ptx);
    // A newer driver is no sure cure, since the package may refuse a GPU that has no build.
    if (file.fit == CodeFit::ptx_too_new && is_build_for_one_gpu(package)) file.fit = CodeFit::none;
    // Beside a file a hundred times its size, one that needs a newer driver decides nothing.
    const bool is_tiny = !files.empty() && 100 * binary->size < files.front().binary->size;
    if (file.fit != CodeFit::ptx_too_new || !is_tiny || file.use != nullptr)
      files.push_back(std::move(file));
  }
  look_past_static_libraries(files);
  const std::optional<Fault> fault = find_fault(files, *gpu.sm);
  if (!fault) return std::nullopt;

  const int oldest = oldest_target(fault->file->failing);
  const bool recorded = fault->file->use != nullptr;
  const bool for_newer_gpus = oldest > *gpu.sm;
  const bool may_be_left_unused =
      !fault->certain || for_newer_gpus || oldest >= first_specialised_sm;
  if (package.use == Use::uncertain && may_be_left_unused) return std::nullopt;
  if (package.use == Use::main && oldest >= first_specialised_sm && !recorded) return std::nullopt;
  Finding finding = describe_fault(package, *fault->file, gpu, newest_ptx, evidence);
  // Programs commonly fall back from an extension that is made for newer GPUs alone.
  const bool may_be_done_without =
      package.use == Use::main
          ? !package.serves_application &&
                ((!package.environment->frameworks.empty() && !package.serves_gpu_package) ||
                 has_serving_sibling(package, all, *gpu.sm))
          : (!package.largest || is_mostly_without_kernels(package)) &&
                package.record->kind != PackageKind::application;
  const bool is_doubtful = !fault->certain || (!recorded && !is_named_for_cuda(package.name) &&
                                               has_only_a_trace_of_gpu_code(*fault->file->binary));
  if (is_doubtful || (for_newer_gpus && may_be_done_without && !recorded))
    finding.severity = std::max(finding.severity, Severity::warn);
  return finding;
}

}  // namespace

bool is_for_later_gpus_alone(const GpuBinary& binary, int sm) {
  return has_code_only_from(binary, std::max(sm + 1, first_specialised_sm));
}

std::vector<Finding> package_code_faults(const Evidence& evidence, const Gpu& gpu, Cause cause,
                                         const std::vector<const Framework*>& failed) {
  std::vector<Finding> findings;
  const std::vector<GpuPackage> packages = gpu_packages(evidence);
  for (const GpuPackage& package : packages) {
    const Framework* framework = package.framework;
    if (framework != nullptr &&
        (std::ranges::count(failed, framework) > 0 ||
         framework->backend.value.value_or(Backend::cuda) != Backend::cuda)) {
      continue;
    }
    std::optional<Finding> finding = judge_package_code(package, packages, gpu, evidence);
    if (finding && finding->cause == cause) findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace gpuvet
