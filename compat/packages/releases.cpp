#include "compat/packages/releases.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gpuvet {

SpecifierSet required_of(const PackageRelease& release, std::string_view name) {
  SpecifierSet specifiers;
  for (const std::string_view line : release.requirements) {
    if (line.starts_with(name) && line.find_first_of("<>=!~") == name.size()) {
      specifiers.intersect(SpecifierSet(line.substr(name.size())));
    }
  }
  return specifiers;
}

const PackageRelease* nearest_release(const Matrix& matrix, std::string_view package,
                                      const Version& version) {
  const PackageRelease* found = nullptr;
  for (const PackageRelease& row : matrix.rows<PackageRelease>()) {
    if (row.package != package) continue;
    if (row.version == version) return &row;
    if (version.parts().size() == 2 && row.version.truncated(2) == version) found = &row;
  }
  return found;
}

std::vector<Version> python_minors(const SpecifierSet& allowed) {
  constexpr int most_minors = 30;
  std::vector<Version> minors;
  for (int minor = 0; minor < most_minors; ++minor) {
    const SpecifierSet within(fmt::format(">=3.{},<3.{}", minor, minor + 1));
    if (overlap(within, allowed)) minors.push_back(Version::from_parts({3, minor}));
  }
  return minors;
}

bool overlap(SpecifierSet one, const SpecifierSet& other) {
  one.intersect(other);
  return is_satisfiable(one);
}

bool is_satisfiable(const SpecifierSet& specifiers) {
  // A range that is not empty holds one of its bounds, a version just past one, or zero.
  for (const SpecifierSet::Clause& clause : specifiers.clauses()) {
    if (specifiers.admits(clause.version)) return true;
    std::vector<std::int64_t> past = clause.version.parts();
    past.resize(std::max<std::size_t>(past.size(), 4));
    past.push_back(1);
    if (specifiers.admits(Version::from_parts(past))) return true;
    past = clause.version.parts();
    ++past.back();
    if (specifiers.admits(Version::from_parts(past))) return true;
  }
  return specifiers.admits(Version::from_parts({0}));
}

}  // namespace gpuvet
