#include "compat/install/dependents.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "compat/packages/installed.hpp"
#include "compat/packages/releases.hpp"
#include "model/matrix/packages.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

namespace gpuvet {
namespace {

/// An archive or a commit may be of any age.
bool is_release_or_main_branch(const std::string& url) {
  return url.empty() ||
         (url.starts_with("git+") && (!contains(base_name(url), "@") || url.ends_with("@main")));
}

/// Where the Python is not known, markers are settled for the oldest that the row has.
std::vector<Requirement> needs_of_row(const Dependent& row, const Requirement& requirement,
                                      const std::optional<Version>& python) {
  const MarkerEnvironment machine{.family = "", .python = python ? python : row.python_min};
  std::vector<Requirement> needs;
  for (const std::string& line : row.brings) {
    Requirement need = parse_requirement(line);
    if (marker_holds(need.marker, machine) == false) continue;
    if (need.marker.empty()) need.marker = requirement.marker;
    need.location = requirement.location;
    needs.push_back(std::move(need));
  }
  return needs;
}

bool pins_unknown_pytorch(const Requirement& requirement, const Matrix& matrix) {
  const std::vector<const PackageRelease*> releases = releases_of(matrix, requirement.name);
  const auto pins_it = [](const PackageRelease* each) {
    return required_of(*each, "torch").pinned().has_value();
  };
  if (!requirement.url.empty() || is_released_with(matrix, requirement.name, "torch") ||
      !is_satisfiable(requirement.specifiers) || std::ranges::none_of(releases, pins_it)) {
    return false;
  }
  return !overlap(SpecifierSet(">=" + releases.front()->version.text()), requirement.specifiers);
}

}  // namespace

std::vector<ReleaseRun> release_runs(const Requirement& requirement,
                                     const std::optional<Version>& python, const Matrix& matrix) {
  std::vector<ReleaseRun> runs;
  if (!is_release_or_main_branch(requirement.url)) return runs;
  std::string before_next;
  Version oldest_known;
  for (const Dependent& row : std::views::reverse(matrix.rows<Dependent>())) {
    if (row.package != requirement.name) continue;
    if (!row.extra.empty() && std::ranges::count(requirement.extras, row.extra) == 0) break;
    const SpecifierSet covered(">=" + row.from.text() + before_next);
    before_next = ",<" + row.from.text();
    if (!overlap(covered, requirement.specifiers) || (python && row.python_min > python)) continue;
    if (row.brings.empty()) break;
    runs.push_back({needs_of_row(row, requirement, python), row.releases});
    oldest_known = row.from;
    if (!requirement.url.empty()) return runs;
  }
  if (runs.empty()) return runs;
  if (overlap(SpecifierSet("<" + oldest_known.text()), requirement.specifiers)) runs.emplace_back();
  return runs;
}

const Requirement* unknown_pin_of_pytorch(const InstallRequest& request, const Matrix& matrix) {
  if (request.locked || request.uninstall) return nullptr;
  const Requirement* found = nullptr;
  for (const Requirement& each : request.requirements) {
    if (is_pytorch_or_companion(matrix, each.name) && each.specifiers.pinned()) return nullptr;
    if (pins_unknown_pytorch(each, matrix)) found = &each;
  }
  return found;
}

std::vector<Requirement> without_lower_bounds(std::vector<Requirement> needs) {
  for (Requirement& need : needs) {
    SpecifierSet kept;
    for (const SpecifierSet::Clause& clause : need.specifiers.clauses()) {
      if (clause.comparison.starts_with('>')) continue;
      kept.intersect(
          SpecifierSet(clause.comparison + clause.version.text() + (clause.wildcard ? ".*" : "")));
    }
    need.specifiers = std::move(kept);
  }
  return needs;
}

std::vector<Requirement> frameworks_brought_by(const Requirement& requirement,
                                               const Matrix& matrix) {
  std::vector<Requirement> brought;
  std::set<std::string> seen{requirement.name};
  for (std::vector<Requirement> open{requirement}; !open.empty();) {
    const auto runs = release_runs(open.back(), std::nullopt, matrix);
    open.pop_back();
    if (runs.empty()) continue;
    for (Requirement& need : without_lower_bounds(runs.front().needs)) {
      if (need.name == "triton" || !seen.insert(need.name).second) continue;
      (is_dependent(matrix, need.name) ? open : brought).push_back(std::move(need));
    }
  }
  return brought;
}

bool predates_its_row(const Requirement& requirement, const PythonEnvironment& environment,
                      const Matrix& matrix) {
  const Requirement newest{.name = requirement.name, .extras = requirement.extras};
  const auto is_missing = [&](const Requirement& each) {
    return std::ranges::count(environment.frameworks, each.name, &Framework::name) == 0 &&
           find_package(environment, each.name) == nullptr;
  };
  const std::vector<Requirement> usual = frameworks_brought_by(newest, matrix);
  return !usual.empty() && is_missing(usual.front()) &&
         frameworks_brought_by(requirement, matrix).empty();
}

}  // namespace gpuvet
