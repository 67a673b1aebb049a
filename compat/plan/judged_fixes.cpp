#include "compat/plan/judged_fixes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compat/fixes/changed_stack.hpp"
#include "compat/packages/installed.hpp"
#include "compat/plan/commands.hpp"
#include "compat/plan/planned_fix.hpp"
#include "compat/plan/remedy.hpp"
#include "model/matrix/packages.hpp"
#include "support/text.hpp"
#include "support/wording.hpp"

namespace gpuvet {
namespace {

bool changes_the_machine(Cause cause) {
  return cause == Cause::driver_too_old || cause == Cause::ptx_too_new ||
         cause == Cause::python_unsupported || cause == Cause::glibc_too_old;
}

/// The first sentence alone: a package's rule goes on to suggest what the remedy now does.
std::string other_way(const Finding& finding, const Fix& own) {
  return changes_the_machine(finding.cause)
             ? as_alternative(own.summary.substr(0, own.summary.find(" Or install")))
             : "";
}

Fix remedy_as_fix(const Remedy& remedy, const Finding& finding, const Fix& own,
                  const PythonEnvironment& environment) {
  PackageChange change = remedy.change;
  // A recipe is corrected, and then never installs those.
  std::erase_if(change.remove, [&](const std::string& name) {
    const Package* package = find_package(environment, name);
    return package != nullptr && is_yet_to_install(environment, *package);
  });
  const bool is_included = contains(remedy.summary, own.summary);
  Fix fix{join_present({remedy.summary, is_included ? "" : other_way(finding, own)}, " "),
          commands_for(change, environment)};
  if (fix.commands == own.commands) return own;
  // A library may need its folder on the search path as well as its wheel.
  if (finding.cause == Cause::library_missing && !remedy.moves_packages) {
    std::ranges::copy_if(own.commands, std::back_inserter(fix.commands), [&](auto& command) {
      return change_made_by(command, environment).empty();
    });
  }
  return fix;
}

/// What is left of a rule's own fix where no package may change.
Fix without_packages(Fix own, const Finding& finding, const std::string& obstacle,
                     const PythonEnvironment& environment) {
  const bool changed_packages = std::erase_if(own.commands, [&](const std::string& command) {
                                  return !change_made_by(command, environment).empty();
                                }) > 0;
  const std::string refusal = fmt::format("No change of packages that gpuvet knows of works{}.",
                                          obstacle.empty() ? "" : ": " + obstacle);
  const bool has_other_way =
      changes_the_machine(finding.cause) || (!changed_packages && !finding.needs_plan);
  own.summary = refusal + " " +
                (has_other_way ? own.summary.substr(0, own.summary.find(" Or install"))
                               : "Give the packages that disagree an environment each.");
  return own;
}

void judge_fixes_in(const PythonEnvironment& environment, std::vector<Finding>& findings,
                    const std::vector<Fix>& own_fixes, const Evidence& evidence) {
  const auto concerns_packages = [&](const Finding& finding) {
    return is_package_fault(finding, environment);
  };
  if (std::ranges::none_of(findings, concerns_packages) ||
      !can_judge_changes(environment, evidence.matrix)) {
    return;
  }
  const Snapshot stack = stack_of(environment, evidence.snapshot);
  const Evidence alone{stack, evidence.matrix, evidence.question};
  const TrialBench bench(alone);
  const auto [remedy, obstacle] = find_remedy(alone, bench);
  for (std::size_t index = 0; index < findings.size(); ++index) {
    Finding& finding = findings[index];
    const Fix& own = own_fixes[index];
    if (!concerns_packages(finding)) continue;
    if (remedy && remedy->cures(finding)) {
      finding.fix = remedy_as_fix(*remedy, finding, own, environment);
      continue;
    }
    const PackageChange change = change_made_by(finding.fix.commands, environment);
    const bool needs_driver = finding.cause == Cause::driver_too_old &&
                              finding.severity == Severity::fail && !obstacle.empty();
    const std::string harm = change.empty() ? "" : bench.run(change).harm;
    if (!harm.empty() || needs_driver) {
      finding.fix = without_packages(own, finding, obstacle.empty() ? harm : obstacle, environment);
    }
  }
}

}  // namespace

bool can_judge_changes(const PythonEnvironment& environment, const Matrix& matrix) {
  return std::ranges::any_of(environment.packages, [&](const Package& package) {
    const PackageRecord* record = record_providing(matrix, package.name);
    return (!package.path.empty() && environment.requests.empty()) ||
           (record != nullptr && record->kind == PackageKind::application &&
            Version::parse(package.version));
  });
}

void write_judged_fixes(std::vector<Finding>& findings, const Evidence& evidence) {
  std::vector<Fix> own_fixes;
  own_fixes.reserve(findings.size());
  for (const Finding& finding : findings) own_fixes.push_back(finding.fix);
  write_planned_fixes(findings, evidence);
  for (const PythonEnvironment& environment : evidence.snapshot.software.environments)
    judge_fixes_in(environment, findings, own_fixes, evidence);
}

}  // namespace gpuvet
