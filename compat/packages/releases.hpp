#pragma once

// Which releases of a package, or of Python, a requirement admits.

#include <string_view>
#include <vector>

#include "model/matrix/frameworks.hpp"
#include "model/snapshot/requirement.hpp"

namespace gpuvet {

/// What `release` asks of the package `name`; empty if nothing.
SpecifierSet required_of(const PackageRelease& release, std::string_view name);

/// That release; for a bare series such as 2.1 with no release of that number, its newest.
const PackageRelease* nearest_release(const Matrix& matrix, std::string_view package,
                                      const Version& version);

/// The releases of Python 3, as 3.12, of which `allowed` admits some patch.
std::vector<Version> python_minors(const SpecifierSet& allowed);

/// Whether some version meets every clause.
bool is_satisfiable(const SpecifierSet& specifiers);
/// Whether some version meets both.
bool overlap(SpecifierSet one, const SpecifierSet& other);

}  // namespace gpuvet
