#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "probe/system/survey.hpp"

namespace gpuvet {

struct RecordedFile {
  std::string path;
  /// Missing for a link, and for a file that the installer rewrites.
  std::optional<std::int64_t> size;
};

/// A package with what the snapshot does not keep of it.
struct InstalledPackage {
  Package package;
  /// Its shared libraries and compiled modules.
  std::vector<RecordedFile> libraries;
  /// Its own .dist-info folder, or those that a conda package brought.
  std::vector<std::string> dist_infos;
  /// Its other files that may be executables.
  std::vector<std::string> programs;
  std::vector<std::string> fatbins;
  /// On Linux, its compiled modules for Windows.
  std::vector<std::string> foreign_modules;
  /// The names of all that it asks for.
  std::vector<std::string> dependencies;
  /// What it owns directly in its site folder.
  std::set<std::string, std::less<>> modules;
  std::vector<GpuBinary> binaries;
};

/// On the system that `tree` belongs to.
bool is_shared_library(const FileTree& tree, std::string_view path);

/// By its name, which has no ending.
bool may_be_program(std::string_view path);

/// Every package of one folder of the import path.
std::vector<InstalledPackage> read_wheels(const Survey& survey, const std::string& site);
std::vector<InstalledPackage> read_conda_packages(const Survey& survey, const std::string& prefix);

/// Fills in each package's missing files, altered files and overlaps.
void check_files(const Survey& survey, std::vector<InstalledPackage>& installed);

/// The frameworks that `environment` would import, from their own files and its packages.
std::vector<Framework> find_frameworks(const Survey& survey, const PythonEnvironment& environment);

}  // namespace gpuvet
