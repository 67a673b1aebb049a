#include <fmt/format.h>

#include <algorithm>

#include "compat/packages/installed.hpp"
#include "compat/packages/releases.hpp"
#include "compat/rule.hpp"
#include "model/matrix/packages.hpp"
#include "support/text.hpp"

namespace gpuvet::rules {
namespace {

struct Pin {
  /// Null for the request itself.
  const Package* asker = nullptr;
  Requirement wanted;

  std::string text() const {
    if (asker == nullptr) return "the request asks for " + wanted.text();
    return fmt::format("{} {} needs {}", asker->name, asker->version, wanted.text());
  }
};

/// What the frameworks that one request installs ask of other wheels, then what it asks itself.
std::vector<Pin> pins_of(const InstallRequest& request, const PythonEnvironment& environment,
                         const Matrix& matrix) {
  std::vector<Pin> pins;
  for (const Package& package : environment.packages) {
    const bool brought = std::ranges::any_of(request.requirements, [&](const Requirement& each) {
      // The installer would try other releases of one that is not pinned.
      return family_of(matrix, each.name) == family_of(matrix, package.name) &&
             each.specifiers.pinned();
    });
    if (!brought || !is_yet_to_install(environment, package)) continue;
    for (const std::string& line : package.requirements) {
      pins.push_back({&package, parse_requirement(line)});
    }
  }
  for (const Requirement& requirement : request.requirements) {
    if (requirement.marker.empty()) pins.push_back({nullptr, requirement});
  }
  return pins;
}

std::optional<Finding> first_clash(const std::vector<Pin>& pins, const Matrix& matrix) {
  for (auto one = pins.begin(); one != pins.end() && one->asker != nullptr; ++one) {
    for (auto other = one + 1; other != pins.end(); ++other) {
      if (one->wanted.name != other->wanted.name) continue;
      if (overlap(one->wanted.specifiers, other->wanted.specifiers)) continue;
      Finding finding{.cause = Cause::package_conflict,
                      .summary = one->text() + ", but " + other->text(),
                      .fix = {fmt::format("Drop the pin on {}.", other->wanted.name)},
                      .framework = family_of(matrix, one->asker->name),
                      .location = other->wanted.location};
      if (other->asker != nullptr) {
        finding.location = other->asker->location;
        finding.fix = {"Ask for releases that go together, or use two environments.",
                       {fmt::format("gpuvet plan {} {}", shell_quote(finding.framework),
                                    shell_quote(family_of(matrix, other->asker->name)))}};
      }
      return finding;
    }
  }
  return std::nullopt;
}

std::vector<Finding> judge_library_pins(const Evidence& evidence) {
  std::vector<Finding> findings;
  for (const PythonEnvironment& environment : evidence.snapshot.software.environments) {
    for (const InstallRequest& request : environment.requests) {
      if (request.locked || request.uninstall) continue;
      if (auto finding =
              first_clash(pins_of(request, environment, evidence.matrix), evidence.matrix)) {
        finding->environment = environment.prefix;
        findings.push_back(std::move(*finding));
      }
    }
  }
  return findings;
}

}  // namespace

Rule library_pins() {
  return {
      .id = "library-pins",
      .causes = {Cause::package_conflict},
      .summary = "Frameworks that are to be installed together agree on CUDA's wheels.",
      .reason =
          "PyTorch and older TensorFlow each pin cuDNN and cuBLAS exactly, and the "
          "installer then finds no solution.",
      .sources =
          {"https://github.com/tensorflow/tensorflow/blob/"
           "1df34ae18d9da83d9b91675d4355e7e44660a688/tensorflow/tools/pip_package/setup.py.tpl"},
      .judge = judge_library_pins};
}

}  // namespace gpuvet::rules
