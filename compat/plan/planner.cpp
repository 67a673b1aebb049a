#include "compat/plan/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>

#include "compat/complete/complete.hpp"
#include "compat/gpu_code/targets.hpp"
#include "compat/host/driver_floor.hpp"
#include "compat/host/jetpack.hpp"
#include "compat/host/usable_gpus.hpp"
#include "compat/install/wheels.hpp"
#include "compat/judge.hpp"
#include "compat/packages/builds.hpp"
#include "compat/packages/releases.hpp"
#include "compat/plan/applications.hpp"
#include "model/matrix/cuda.hpp"
#include "model/matrix/frameworks.hpp"
#include "model/matrix/packages.hpp"

namespace gpuvet {
namespace {

constexpr std::string_view plan_origin = "the plan";

bool has_code_for(const FrameworkBuild& build, int sm, const Snapshot& target,
                  const Matrix& matrix) {
  const std::vector<GpuTarget> targets = targets_of(build, target, matrix);
  const CudaRelease* toolkit = nearest_cuda(matrix, build.cuda);
  const CodeFit fit = targets.empty() ? CodeFit::none : best_fit(targets, sm);
  if (toolkit == nullptr || sm < toolkit->sm.front() || sm < build.oldest_sm.value_or(0))
    return false;
  if (fit == CodeFit::native) return true;
  // Builds for each minor differ too much in their targets for an unknown list to be a safe bet.
  if (targets.empty() && record_named(matrix, build.framework).tied_to_cuda_minor) return false;
  // Only from CUDA 12 can its libraries compile themselves for a generation that they predate.
  const bool knows_generation = toolkit->sm.back() / 10 >= sm / 10;
  return targets.empty() ? knows_generation
                         : fit == CodeFit::jit && (knows_generation || build.cuda.part(0) >= 12);
}

/// Rules out most choices far sooner than the rules would.
bool may_suit(const Choice& choice, const Snapshot& target, const Matrix& matrix) {
  const Fact<Version>& python = target.software.environments.front().python;
  const OperatingSystem& os = target.software.os;
  if (choice.python.is_empty() || (python.is_present() && !choice.python.holds(*python)))
    return false;
  if (os.glibc.is_present() && choice.build->min_glibc > os.glibc.value) return false;
  return std::ranges::all_of(choice.releases,
                             [&](auto* each) { return is_installable(*each, python, os); }) &&
         !driver_is_too_old(target, matrix, choice.build->cuda) &&
         std::ranges::all_of(compute_capabilities(target.host), [&](int sm) {
           return has_code_for(*choice.build, sm, target, matrix);
         });
}

void plan_system_libraries(Plan& plan, const Wishes& wishes) {
  for (const Choice& choice : plan.choices) {
    const FrameworkBuild& build = *choice.build;
    if (!wishes.conda_forge && build.libraries == LibrarySupply::system) {
      plan.toolkit = std::max(plan.toolkit, std::optional(build.cuda));
      if (build.cudnn)
        plan.system_cudnn = std::max(plan.system_cudnn, std::optional(build.cudnn->truncated(2)));
    }
  }
  for (const Choice& choice : plan.choices) {
    // PyTorch refuses to build extensions with another major, and warns of another minor.
    if (choice.build->framework == "torch" && !wishes.source_builds.empty())
      plan.toolkit = choice.build->cuda;
  }
}

void install_into(Snapshot& stack, const Plan& plan, const Wishes& wishes) {
  PythonEnvironment& environment = stack.software.environments.front();
  environment.packages_complete = true;
  const auto from_conda = [](const PlannedPackage& package) {
    return Requirement{.name = normalise_package_name(package.name),
                       .specifiers = SpecifierSet("==" + package.version->text()),
                       .index = "conda-forge",
                       .build = package.build};
  };
  for (const PlannedPackage& package : plan.applications) {
    if (package.route == Route::conda)
      environment.requests.push_back({Installer::conda, {from_conda(package)}});
  }
  for (const PlannedPackage& package : plan.packages()) {
    if (!wishes.conda_forge) break;
    environment.packages.push_back({.name = package.name,
                                    .version = package.version.value_or(Version()).text(),
                                    .installer = Installer::conda,
                                    .build = package.build,
                                    .channel = "conda-forge"});
  }
  std::ranges::move(wheel_installs(plan, wishes), std::back_inserter(environment.requests));
  if (wishes.conda_forge && !plan.choices.empty()) {
    environment.packages.push_back({.name = "cuda-version",
                                    .version = plan.choices.front().build->cuda.text(),
                                    .installer = Installer::conda});
  }
  const std::string origin(plan_origin);
  const auto planned = [&](const Version& version) {
    return Fact<Version>::present(version, origin, Basis::declared);
  };
  if (plan.toolkit) {
    stack.software.toolkits =
        Fact<std::vector<Toolkit>>::present({{.version = planned(*plan.toolkit)}}, origin);
  }
  if (plan.system_cudnn) {
    stack.software.cudnn_installs = Fact<std::vector<CudnnInstall>>::present(
        {{.library_version = planned(*plan.system_cudnn)}}, origin);
  }
}

/// Branch and bound over one choice for each framework.
class Search {
 public:
  Search(const Wishes& wishes, const Snapshot& target, const Matrix& matrix)
      : wishes_(wishes), target_(target), matrix_(matrix) {
    for (const std::string& framework : wishes.frameworks(matrix)) {
      std::vector<Choice>& choices =
          choices_.emplace_back(choices_for(framework, wishes, target, matrix));
      std::erase_if(choices,
                    [&](const Choice& choice) { return !may_suit(choice, target, matrix); });
    }
  }

  std::optional<Plan> run() {
    if (std::ranges::none_of(choices_, &std::vector<Choice>::empty)) extend(0);
    return std::move(best_);
  }

 private:
  void extend(int cost) {
    const std::size_t depth = chosen_.size();
    if (depth == choices_.size()) {
      std::vector<Choice> choices;
      choices.reserve(depth);
      for (const Choice* choice : chosen_) choices.push_back(*choice);
      Plan plan = judge_choices(std::move(choices), wishes_, target_, matrix_);
      if (plan.python.is_empty() || std::ranges::any_of(plan.findings, is_obstacle)) return;
      best_ = std::move(plan);
      best_cost_ = cost;
      return;
    }
    int cheapest_rest = 0;
    for (std::size_t later = depth + 1; later < choices_.size(); ++later)
      cheapest_rest += choices_[later].front().cost;
    for (const Choice& choice : choices_[depth]) {
      if (cost + choice.cost + cheapest_rest >= best_cost_) break;
      const auto goes_with = [&](const Choice* other) { return are_compatible(*other, choice); };
      if (!std::ranges::all_of(chosen_, goes_with) || !suits_alone(choice)) continue;
      chosen_.push_back(&choice);
      extend(cost + choice.cost);
      chosen_.pop_back();
    }
  }

  bool are_compatible(const Choice& one, const Choice& other) {
    if (one.build->cuda.part(0) != other.build->cuda.part(0)) return false;
    const auto [known, is_new] = compatible_.try_emplace({&one, &other});
    if (is_new) known->second = clash_between(one, other, matrix_).empty();
    return known->second;
  }

  /// Spares judging every combination that a bad choice is in.
  bool suits_alone(const Choice& choice) {
    if (choices_.size() == 1) return true;
    const auto [known, is_new] = suits_.try_emplace(&choice);
    if (is_new) {
      const Wishes alone{.source_builds = wishes_.source_builds,
                         .conda_forge = wishes_.conda_forge};
      known->second = std::ranges::none_of(
          judge_choices({choice}, alone, target_, matrix_).findings, is_obstacle);
    }
    return known->second;
  }

  const Wishes& wishes_;
  const Snapshot& target_;
  const Matrix& matrix_;
  std::vector<std::vector<Choice>> choices_;
  std::vector<const Choice*> chosen_;
  std::map<std::pair<const Choice*, const Choice*>, bool> compatible_;
  std::map<const Choice*, bool> suits_;
  std::optional<Plan> best_;
  int best_cost_ = std::numeric_limits<int>::max();
};

}  // namespace

std::vector<PlannedPackage> Plan::packages() const {
  std::vector<PlannedPackage> all;
  for (const Choice& choice : choices)
    all.insert(all.end(), choice.packages.begin(), choice.packages.end());
  if (cudnn_pin) all.push_back(*cudnn_pin);
  // PyTorch pins CUDA's wheels exactly, so it goes first, and the others then accept its choice.
  std::ranges::stable_partition(all,
                                [](const PlannedPackage& each) { return !each.index.empty(); });
  return all;
}

std::vector<InstallRequest> wheel_installs(const Plan& plan, const Wishes& wishes) {
  std::vector<InstallRequest> installs;
  const auto install_from = [&](const std::string& index) -> InstallRequest& {
    if (installs.empty() || installs.back().index != index) installs.push_back({.index = index});
    return installs.back();
  };
  std::vector<Requirement> rest;
  bool prereleases = false;
  for (const PlannedPackage& package : plan.applications) {
    if (package.route != Route::wheel) continue;
    rest.push_back(parse_requirement(package.requirement()));
    prereleases = prereleases || package.release->needs_prereleases;
  }
  rest.insert(rest.end(), wishes.others.begin(), wishes.others.end());
  std::vector<Requirement> held;
  for (const PlannedPackage& package :
       wishes.conda_forge ? std::vector<PlannedPackage>() : plan.packages()) {
    const Requirement requirement = parse_requirement(package.requirement());
    install_from(package.index).requirements.push_back(requirement);
    if (!package.index.empty()) held.push_back(requirement);
  }
  if (rest.empty()) return installs;
  InstallRequest& last = install_from("");
  last.prereleases = prereleases;
  // Named again, the builds from another index cannot be replaced to please a dependency.
  last.requirements.insert(last.requirements.end(), held.begin(), held.end());
  last.requirements.insert(last.requirements.end(), rest.begin(), rest.end());
  return installs;
}

Snapshot planning_target(const Snapshot& snapshot, const Fact<Version>& python) {
  const Host& host = snapshot.host;
  Snapshot target{.source = Source::plan,
                  .host = {.described = true, .wsl = host.wsl, .jetson = host.jetson},
                  .software = {.os = snapshot.software.os, .environments = {{.python = python}}}};
  std::vector<Gpu> gpus;
  for (const Gpu* gpu : usable_gpus(host))
    gpus.push_back({.name = gpu->name, .sm = gpu->sm, .memory_bytes = gpu->memory_bytes});
  if (!gpus.empty())
    target.host.gpus = Fact<std::vector<Gpu>>::present(std::move(gpus), host.gpus.origin);
  if (host.driver.release().is_present()) target.host.driver.kernel_module = host.driver.release();
  if (host.driver.cuda_level.is_present()) target.host.driver.cuda_level = host.driver.cuda_level;
  return target;
}

std::optional<Plan> find_plan(const Wishes& wishes, const Snapshot& target, const Matrix& matrix) {
  Plan bare = judge_choices({}, {}, target, matrix);
  if (std::ranges::any_of(bare.findings, is_obstacle)) return std::nullopt;
  if (wishes.packages.empty() && wishes.applications.empty() && wishes.settled.empty()) return bare;
  if (needs_jetpack_builds(target.host, matrix)) return std::nullopt;
  for (const Wishes& settled : settle_applications(wishes, bare.stack, matrix)) {
    if (std::optional<Plan> plan = Search(settled, bare.stack, matrix).run()) return plan;
  }
  return std::nullopt;
}

Plan judge_choices(std::vector<Choice> choices, const Wishes& wishes, const Snapshot& target,
                   const Matrix& matrix) {
  Plan plan{.choices = std::move(choices), .stack = target, .applications = wishes.settled};
  for (const PlannedPackage& each : plan.applications) {
    if (each.release != nullptr)
      plan.python.narrow(each.release->python_min, each.release->python_max);
  }
  for (const Choice& choice : plan.choices)
    plan.python.narrow(choice.python.oldest, choice.python.newest);
  plan.cudnn_pin = cudnn_pin_for(plan.choices, wishes, target, matrix);
  plan_system_libraries(plan, wishes);
  install_into(plan.stack, plan, wishes);
  complete(plan.stack, matrix);
  plan.findings = judge({plan.stack, matrix, {}});
  return plan;
}

std::string clash_between(const Choice& one, const Choice& other, const Matrix& matrix) {
  const auto title = [&](const Choice& choice) {
    return package_title(matrix, choice.build->framework) + " " + choice.version.text();
  };
  const auto serves_its_major = [&](const Choice& choice) {
    return record_named(matrix, choice.build->framework).distribution_per_cuda;
  };
  // conda installs one CUDA for all; wheels of two majors overwrite each other's cuDNN.
  const std::size_t parts =
      one.releases.empty() && !serves_its_major(one) && !serves_its_major(other) ? 2 : 1;
  if (one.build->cuda.truncated(parts) != other.build->cuda.truncated(parts)) {
    return fmt::format("{} is built for CUDA {}, and {} for CUDA {}", title(one),
                       one.build->cuda.text(), title(other), other.build->cuda.text());
  }
  PythonRange python = one.python;
  python.narrow(other.python.oldest, other.python.newest);
  if (python.is_empty()) {
    return fmt::format("{} needs Python {}, and {} Python {}", title(one), one.python.text(),
                       title(other), other.python.text());
  }
  const std::vector<Requirement> theirs = other.shared_requirements(matrix);
  for (const Requirement& ours : one.shared_requirements(matrix)) {
    for (const Requirement& their : theirs) {
      if (ours.name != their.name || overlap(ours.specifiers, their.specifiers)) continue;
      return fmt::format("{} needs {}, and {} needs {}", title(one), ours.text(), title(other),
                         their.text());
    }
  }
  return "";
}

std::optional<PlannedPackage> cudnn_pin_for(const std::vector<Choice>& choices,
                                            const Wishes& wishes, const Snapshot& target,
                                            const Matrix& matrix) {
  const std::vector<int> sms = compute_capabilities(target.host);
  std::optional<PlannedPackage> pin;
  for (const Choice& choice : choices) {
    const FrameworkBuild& build = *choice.build;
    if (sms.empty() || !build.cudnn) continue;
    const std::string name = fmt::format("nvidia-cudnn-cu{}", build.cuda.part(0));
    const std::vector<Requirement> shared = choice.shared_requirements(matrix);
    const auto asked = std::ranges::find(shared, name, &Requirement::name);
    if (asked != shared.end() && asked->specifiers.pinned()) return std::nullopt;
    const CudnnRelease* last = last_cudnn_for(matrix, *build.cudnn, sms.front());
    if ((asked == shared.end() && !wishes.conda_forge) || last == nullptr ||
        last == nearest_cudnn(matrix, Version::from_parts({build.cudnn->part(0), 999}))) {
      continue;
    }
    pin = {.name = wishes.conda_forge ? "cudnn" : name,
           .version = last->version,
           .cuda = build.cuda.truncated(1)};
  }
  return pin;
}

bool is_obstacle(const Finding& finding) {
  return finding.severity <= Severity::unknown ||
         (finding.unverified && finding.severity == Severity::warn) ||
         (finding.cause == Cause::package_conflict && finding.severity == Severity::warn);
}

}  // namespace gpuvet
