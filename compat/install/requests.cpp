#include "compat/install/requests.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "compat/host/platform.hpp"
#include "compat/install/dependent_releases.hpp"
#include "compat/install/dependents.hpp"
#include "compat/install/recorded_binaries.hpp"
#include "compat/install/resolver.hpp"
#include "compat/install/wheels.hpp"
#include "compat/packages/builds.hpp"
#include "compat/packages/installed.hpp"
#include "compat/packages/releases.hpp"
#include "model/matrix/cuda.hpp"
#include "model/matrix/dependents.hpp"
#include "model/matrix/frameworks.hpp"
#include "model/matrix/packages.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace gpuvet {
namespace {

constexpr std::size_t most_gpu_packages = 1000;

/// Whether all that a recipe installs before this request is known.
bool follows_all_before(const InstallRequest& request, const PythonEnvironment& environment,
                        const Snapshot& snapshot, const Matrix& matrix) {
  const auto may_have_installed = [&](const Gap& gap) {
    return gap.impact != GapImpact::never &&
           (!gap.location || !request.location || gap.location->file != request.location->file ||
            gap.location->line <= request.location->line);
  };
  // Such an application has brought a framework, of a release that the matrix does not know.
  const auto has_unknown_pins = [&](const Package& package) {
    const PackageRecord* record = record_providing(matrix, package.name);
    return record != nullptr && record->kind == PackageKind::application &&
           releases_of(matrix, package.name).empty() && !is_dependent(matrix, package.name);
  };
  return std::ranges::none_of(snapshot.gaps, may_have_installed) &&
         std::ranges::none_of(environment.packages, has_unknown_pins);
}

/// Whether a package that the environment does not list is known not to be there by this request.
bool sees_all_before(const InstallRequest& request, const PythonEnvironment& environment,
                     const Snapshot& snapshot, const Matrix& matrix) {
  if (snapshot.source == Source::requirements || snapshot.source == Source::plan) return true;
  return environment.packages_complete &&
         (snapshot.source != Source::dockerfile ||
          follows_all_before(request, environment, snapshot, matrix));
}

/// Works out one request.
class Installation {
 public:
  Installation(PythonEnvironment& environment, InstallRequest& request, const Snapshot& snapshot,
               const Matrix& matrix)
      : environment_(environment),
        request_(request),
        snapshot_(snapshot),
        matrix_(matrix),
        indexes_(request, environment.python, snapshot.software.os, matrix),
        sees_all_(sees_all_before(request, environment, snapshot, matrix)),
        constraints_(applicable(request.constraints)) {
    for (const Requirement& requirement : request.requirements) {
      if (is_gpu_package(matrix, requirement.name) && applies(requirement)) want(requirement);
      // Each is compared with the others, here and in the rules.
      if (environment.packages.size() + wanted_.size() > most_gpu_packages) {
        throw InputError(
            fmt::format("the installs are past the limit of {} GPU packages", most_gpu_packages));
      }
    }
    contradicts_itself_ = !std::ranges::all_of(wanted_, is_satisfiable, &Requirement::specifiers);
  }

  void run() {
    if (request_.uninstall) {
      for (const Requirement& requirement : wanted_) remove(requirement.name);
    } else if (request_.installer == Installer::conda || request_.installer == Installer::pixi) {
      for (const Requirement& requirement : wanted_) add_conda_package(requirement);
    } else {
      install_wheels();
    }
  }

 private:
  bool applies(const Requirement& requirement) const {
    const OperatingSystem& os = snapshot_.software.os;
    const MarkerEnvironment machine{.family = os.family.value.value_or("linux"),
                                    .machine = os.machine.value.value_or("x86_64"),
                                    .python = environment_.python.value};
    return marker_holds(requirement.marker, machine).value_or(true);
  }

  /// A lock file may offer several releases under markers that cannot be decided; the last stands.
  void want(const Requirement& requirement) {
    const auto earlier = std::ranges::find(wanted_, requirement.name, &Requirement::name);
    if (earlier == wanted_.end()) {
      wanted_.push_back(requirement);
    } else if (!requirement.marker.empty() && !earlier->marker.empty()) {
      *earlier = requirement;
    } else {
      earlier->specifiers.intersect(requirement.specifiers);
      earlier->extras.insert(earlier->extras.end(), requirement.extras.begin(),
                             requirement.extras.end());
    }
  }

  Requirement wanted(const std::string& name) const {
    const auto found = std::ranges::find(wanted_, name, &Requirement::name);
    if (found != wanted_.end()) return *found;
    return {.name = name, .location = wanted_.empty() ? request_.location : wanted_[0].location};
  }

  void remove(const std::string& name) {
    std::erase_if(environment_.packages, [&](const Package& each) { return each.name == name; });
    std::erase_if(environment_.binaries,
                  [&](const GpuBinary& each) { return each.package == name; });
    std::erase_if(environment_.frameworks, [&](const Framework& each) {
      return each.package == name || (!record_named(matrix_, each.name).plugins.empty() &&
                                      family_of(matrix_, name) == each.name);
    });
  }

  void add(const Requirement& requirement, std::string version, std::string channel = "") {
    const Package* present = find_package(environment_, requirement.name);
    if (present != nullptr && (version.empty() || present->version == version)) return;
    remove(requirement.name);
    environment_.packages.push_back(
        {.name = requirement.name,
         .version = std::move(version),
         .installer = request_.installer,
         .build = requirement.build,
         .channel = std::move(channel),
         .location = requirement.location ? requirement.location : request_.location});
  }

  /// conda's releases are not in the matrix, so only a pin or a series gives a version.
  void add_conda_package(const Requirement& requirement) {
    const auto& clauses = requirement.specifiers.clauses();
    const bool exact = clauses.size() == 1 && clauses[0].comparison == "==";
    const std::string first_channel =
        request_.extra_indexes.empty() ? "" : request_.extra_indexes.front();
    add(requirement, exact ? clauses[0].version.text() : "",
        requirement.index.empty() ? first_channel : requirement.index);
    if (!requirement.build.empty()) describe_binaries(requirement.name);
  }

  /// conda's pytorch is pip's torch.
  const Package* present_as(const std::string& name) const {
    if (const Package* package = find_package(environment_, name)) return package;
    const auto provider = std::ranges::find_if(environment_.packages, [&](const Package& each) {
      return is_conda_package(each) && usual_package_name(matrix_, each.name) == name;
    });
    return provider == environment_.packages.end() ? nullptr : &*provider;
  }

  /// A base image's torchvision, whatever its release, pins the torch that came with it.
  std::optional<Requirement> pin_of_base_companion(const Package& package) const {
    const Package* torch = find_package(environment_, "torch");
    if (!package.version.empty() || !package.location || torch == nullptr || !torch->location ||
        !package.location->instruction.starts_with("FROM") ||
        torch->location->line != package.location->line ||
        !is_released_with(matrix_, package.name, "torch")) {
      return std::nullopt;
    }
    const std::optional<SpecifierSet> pin = SpecifierSet::parse("==" + torch->version);
    return pin ? std::optional(Requirement{.name = "torch", .specifiers = *pin}) : std::nullopt;
  }

  std::optional<PresentPackage> present(const std::string& name) const {
    const Package* package = present_as(name);
    if (package == nullptr) {
      // A dependency may have come by a way that was not followed.
      const bool may_be_there =
          !sees_all_ && std::ranges::count(wanted_, name, &Requirement::name) == 0;
      return may_be_there ? std::optional(PresentPackage{}) : std::nullopt;
    }
    PresentPackage found{.version = Version::parse(package->version)};
    if (const std::optional<Requirement> pin = pin_of_base_companion(*package))
      found.requirements = {*pin};
    if (package->path.empty() || is_conda_package(*package)) return found;
    std::vector<Requirement>& own = found.requirements.emplace();
    for (const std::string& line : package->requirements) {
      try {
        if (Requirement each = parse_requirement(line); applies(each))
          own.push_back(std::move(each));
      } catch (const InputError&) {
        continue;  // installers pass over these too
      }
    }
    return found;
  }

  /// What is installed stays, if the request is content with it.
  bool stays(const Requirement& requirement) const {
    const Package* present = present_as(requirement.name);
    if (present == nullptr || request_.upgrade || request_.reinstall) return false;
    const std::optional<Version> version = Version::parse(present->version);
    return version ? requirement.specifiers.admits(*version) : !requirement.specifiers.pinned();
  }

  std::vector<Requirement> applicable(std::vector<Requirement> requirements) const {
    std::erase_if(requirements, [&](const Requirement& each) {
      return !is_gpu_package(matrix_, each.name) || !applies(each);
    });
    return requirements;
  }

  /// A repository or an archive is no release that the matrix lists.
  bool is_resolved(const Requirement& requirement) const {
    return !(!requirement.url.empty() && requirement.specifiers.empty()) &&
           !releases_of(matrix_, requirement.name).empty();
  }

  /// Triton is not resolved, but a cap on it holds PyTorch back.
  void want_brought(const Requirement& need) {
    const Requirement bare{
        .name = need.name, .specifiers = need.specifiers, .location = need.location};
    if (need.name == "triton") return constraints_.push_back(bare);
    if (std::ranges::count(wanted_, need.name, &Requirement::name) == 0) brought_.insert(need.name);
    want(bare);
  }

  /// In a base image that is known only in part, they are absent if nothing else requires PyTorch.
  bool knows_dependents() const {
    const Package* torch = find_package(environment_, "torch");
    return sees_all_ || (torch != nullptr && torch->path.empty() && torch->required_by &&
                         follows_all_before(request_, environment_, snapshot_, matrix_));
  }

  void want_what_dependents_bring() {
    if (request_.locked || !knows_dependents()) return;
    const auto is_followed = [&](const Requirement& each) {
      return applies(each) &&
             (sees_all_ || is_dependent(matrix_, each.name) || present_as(each.name) != nullptr);
    };
    const auto resolve_with = [&](const std::vector<Requirement>& needs) {
      Installation trial = *this;
      for (const Requirement& need : needs) trial.want_brought(need);
      return trial.resolve_together(trial.resolvable());
    };
    for (const Requirement& need :
         needs_of_dependents({request_, environment_, is_followed, resolve_with}, matrix_)) {
      want_brought(need);
    }
  }

  std::vector<Requirement> resolvable() const {
    std::vector<Requirement> open;
    std::ranges::copy_if(wanted_, std::back_inserter(open),
                         [&](const Requirement& each) { return is_resolved(each); });
    return open;
  }

  Resolution resolve_together(std::vector<Requirement> requirements) const {
    return resolve({.request = request_,
                    .wanted = std::move(requirements),
                    .brought = brought_,
                    .constraints = constraints_,
                    .overrides = applicable(request_.overrides),
                    .indexes = indexes_,
                    .present = [this](const std::string& name) { return present(name); }},
                   matrix_);
  }

  /// What it would be on its own; failing that, the newest release that it admits.
  Offer nearest_offer(const Requirement& requirement) const {
    if (stays(requirement)) return {.installed = true};
    const std::vector<Offer> offers = indexes_.offers(requirement);
    if (!offers.empty()) return offers.front();
    std::optional<Version> version = requirement.specifiers.pinned();
    const bool has_label = version && !version->local_label().empty();
    for (const PackageRelease* release : releases_of(matrix_, requirement.name)) {
      if (!has_label && requirement.specifiers.admits(release->version)) version = release->version;
    }
    return indexes_.presumed(requirement, version);
  }

  /// A lock file names its indexes as its own tool does, and whoever installs a requirements file
  /// may add one that has the build which it pins.
  bool is_sure_to_stop(const Resolution& failure) const {
    const std::optional<Version> pin = failure.unmet->specifiers.pinned();
    const bool pins_a_build =
        pin && !pin->local_label().empty() && is_satisfiable(failure.unmet->specifiers);
    const bool knows_indexes = snapshot_.source == Source::dockerfile && sees_all_;
    return !failure.in_doubt && request_.installer != Installer::poetry &&
           (knows_indexes || (!pins_a_build && !request_.locked));
  }

  std::map<std::string, Offer> choose() {
    const std::vector<Requirement> open = resolvable();
    request_.refusal.clear();
    Resolution resolution = resolve_together(open);
    if (!resolution.unmet) return std::move(resolution.chosen);
    // A rule of its own tells of requirements that contradict each other outright.
    if (is_sure_to_stop(resolution) && !contradicts_itself_) {
      request_.refusal = fmt::format("{} finds no wheel that meets {}", name_of(request_.installer),
                                     resolution.unmet->text());
    }
    for (const Requirement& each : open) resolution.chosen[each.name] = nearest_offer(each);
    return std::move(resolution.chosen);
  }

  void describe_binaries(const std::string& name) {
    Package& package = *std::ranges::find(environment_.packages, name, &Package::name);
    const PackageRecord* record = record_providing(matrix_, name);
    if (record == nullptr || record->kind == PackageKind::framework || !package.path.empty() ||
        record->companion == Companionship::released_together ||
        is_aarch64(snapshot_.software.os) || runs_windows(snapshot_) ||
        std::ranges::count(environment_.binaries, name, &GpuBinary::package) > 0) {
      return;
    }
    if (const PackageBinaries* row = find_package_binaries(matrix_, package))
      add_recorded_binaries(environment_, package, *row);
  }

  /// What the rules on packages ask of one that has kernels of its own, or that brings such.
  void describe_relations(const std::string& name, const std::map<std::string, Offer>& chosen) {
    const PackageRecord* record = record_providing(matrix_, name);
    const bool has_kernels =
        std::ranges::count(environment_.binaries, name, &GpuBinary::package) > 0;
    if (!has_kernels && (record == nullptr || record->kind != PackageKind::application)) return;
    Package& package = *std::ranges::find(environment_.packages, name, &Package::name);
    package.requirements = chosen.at(name).release->requirements;
    package.required_by.emplace();
    for (const auto& [other, offer] : chosen) {
      if (offer.release != nullptr &&
          std::ranges::count(dependencies_of(*offer.release, wanted(other).extras), name,
                             &Requirement::name) > 0) {
        package.required_by->push_back(other);
      }
    }
  }

  void install_wheels() {
    if (unknown_pin_of_pytorch(request_, matrix_) != nullptr) {
      std::erase_if(wanted_, [&](const Requirement& each) {
        return is_pytorch_or_companion(matrix_, each.name);
      });
    } else {
      want_what_dependents_bring();
    }
    std::map<std::string, Offer> chosen = choose();
    for (const Requirement& requirement : wanted_) {
      if (is_resolved(requirement) || stays(requirement)) continue;
      const Offer offer = indexes_.presumed(requirement, requirement.specifiers.pinned());
      add(requirement, offer.version ? offer.version->text() : newest_library(requirement),
          requirement.url.empty() ? requirement.index : offer.index);
    }
    std::erase_if(chosen, [](const auto& entry) { return entry.second.installed; });
    for (const auto& [name, offer] : chosen) {
      const Requirement requirement = wanted(name);
      const std::string version = offer.version ? offer.version->text() : "";
      if (const Package* old = present_as(name); old != nullptr && old->version != version)
        remove(std::string(old->name));
      add(requirement, version, offer.index.empty() ? requirement.index : offer.index);
    }
    std::erase_if(chosen, [](const auto& entry) {
      return entry.second.release == nullptr || !entry.second.version;
    });
    for (const auto& [name, offer] : chosen) {
      if (wanted(name).url.empty() && offer.index.empty()) describe_binaries(name);
      describe_relations(name, chosen);
    }
    if (request_.locked) return;
    for (const auto& [name, offer] : chosen) add_libraries(*offer.release, wanted(name));
    add_jax_plugin(wanted("jax"));
    for (const Requirement& requirement : wanted_) {
      if (chosen.contains(requirement.name) || requirement.extras.empty()) continue;
      if (const PackageRelease* release = installed_release(requirement.name))
        add_libraries(*release, requirement);
    }
  }

  const PackageRelease* installed_release(const std::string& name) const {
    const Package* package = find_package(environment_, name);
    const auto version = package != nullptr ? Version::parse(package->version) : std::nullopt;
    return version ? find_release(matrix_, name, *version) : nullptr;
  }

  /// jax[cuda12] brings a plugin, or in older releases another jaxlib.
  void add_jax_plugin(const Requirement& jax) {
    const PackageRelease* release = installed_release("jax");
    const auto extra = std::ranges::find_if(
        jax.extras, [](const std::string& each) { return each.starts_with("cuda"); });
    if (extra == jax.extras.end()) return;
    // pkg:pypi/jax@0.6.0 has dropped the other spellings, and installers pass over an unknown
    // extra.
    const bool is_kept =
        extra->ends_with("-local") || *extra == "cuda" || glob_match("cuda1?", *extra);
    if (!is_kept && release != nullptr && release->version >= Version("0.6")) return;
    const int major = cuda_in_label(*extra)
                          .value_or(record_named(matrix_, "jax").default_plugin_cuda)
                          .major_number();
    Requirement plugin{.name = fmt::format("jax-cuda{}-plugin", major), .location = jax.location};
    if (release == nullptr) {
      // A release that is newer than the matrix is taken to have the plugins of the last, and
      // those for any later CUDA.
      const std::vector<const PackageRelease*> known = releases_of(matrix_, plugin.name);
      const Package* front_end = find_package(environment_, "jax");
      const std::vector<const PackageRelease*> front_ends = releases_of(matrix_, "jax");
      const bool is_later_cuda = major > matrix_.rows<CudaMajor>().back().cuda;
      if (front_end == nullptr || front_ends.empty() || (known.empty() && !is_later_cuda)) return;
      const std::optional<Version> version = Version::parse(front_end->version);
      if (!version || *version > (known.empty() ? front_ends : known).back()->version)
        add(plugin, front_end->version);
      return;
    }
    const PackageRelease* jaxlib = installed_release("jaxlib");
    const Version& version = (jaxlib != nullptr ? jaxlib : release)->version;
    const PackageRelease* plugin_release = find_release(matrix_, plugin.name, version);
    if (plugin_release == nullptr) {
      const std::vector<const FrameworkBuild*> builds = builds_of(matrix_, "jax", version);
      // An extra that the release does not have is ignored, which leaves the CPU build.
      if (std::ranges::none_of(builds, [&](auto* each) { return each->cuda.part(0) == major; })) {
        return;
      }
      plugin.name = "jaxlib";
      add(plugin, fmt::format("{}+cuda{}", version.text(), major));
      return;
    }
    if (std::ranges::count(wanted_, plugin.name, &Requirement::name) == 0) {
      add(plugin, version.text());
    }
    if (!extra->ends_with("local")) plugin.extras = {"with-cuda"};
    add_libraries(*plugin_release, plugin);
  }

  void add_libraries(const PackageRelease& release, const Requirement& parent) {
    const FrameworkBuild* build = nullptr;
    if (release.package == "torch") {
      const std::string label = Version(find_package(environment_, "torch")->version).local_label();
      for (const FrameworkBuild* each : builds_of(matrix_, "torch", release.version)) {
        if (label.empty() ? each->on_pypi : each->tag == label) build = each;
      }
      if (build == nullptr || runs_windows(snapshot_)) return;
    } else if (std::ranges::none_of(parent.extras, [](const std::string& extra) {
                 return contains(extra, "cud") || extra == "ctk";
               })) {
      return;
    }
    std::vector<Requirement> libraries = library_requirements(release, build, matrix_);
    // The rules on packages compare these with what ends up installed.
    for (Package& package : environment_.packages) {
      if (package.name != release.package || !package.requirements.empty()) continue;
      for (const Requirement& library : libraries) package.requirements.push_back(library.text());
    }
    for (Requirement& library : libraries) {
      const SpecifierSet asked = wanted(library.name).specifiers;
      library.specifiers.intersect(asked);
      if (asked.pinned() || !is_satisfiable(library.specifiers) || stays(library)) continue;
      library.location = parent.location;
      remove(library.name);
      add(library, newest_library(library));
    }
  }

  /// Empty for a range, unless it is of cuDNN, whose releases the matrix lists.
  std::string newest_library(const Requirement& library) const {
    if (const std::optional<Version> pin = library.specifiers.pinned()) return pin->text();
    std::string newest;
    if (!library.name.starts_with("nvidia-cudnn-")) return newest;
    const Version cuda = cuda_in_label(library.name).value_or(Version());
    for (const CudnnRelease& cudnn : matrix_.rows<CudnnRelease>()) {
      if (std::ranges::count(cudnn.cuda_builds, cuda) > 0 &&
          library.specifiers.admits(cudnn.version)) {
        newest = cudnn.version.text();
      }
    }
    return newest;
  }

  PythonEnvironment& environment_;
  InstallRequest& request_;
  const Snapshot& snapshot_;
  const Matrix& matrix_;
  Indexes indexes_;
  bool sees_all_;
  bool contradicts_itself_ = false;
  std::vector<Requirement> constraints_;
  std::vector<Requirement> wanted_;
  /// Those of `wanted_` that only come with another package.
  std::set<std::string> brought_;
};

}  // namespace

void apply_requests(PythonEnvironment& environment, const Snapshot& snapshot,
                    const Matrix& matrix) {
  for (InstallRequest& request : environment.requests) {
    Installation(environment, request, snapshot, matrix).run();
  }
}

}  // namespace gpuvet
