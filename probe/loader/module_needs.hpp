#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "probe/loader/load_run.hpp"
#include "probe/packages/wheel_files.hpp"

namespace gpuvet {

/// Python reaches a wheel's libraries through its compiled modules, which may need more than those
/// libraries do, and may know where to look for it.
class ModuleNeeds {
 public:
  ModuleNeeds(const LoadRun& run, const WheelFiles& wheel);

  /// Adds to `library` what every module that leads to it lacks, or one that the package always
  /// imports. Returns the names that the loader found for those modules.
  std::set<std::string> add_to(GpuBinary& library);

 private:
  struct Module {
    GpuBinary lacks;
    /// Missing until it has been loaded.
    std::optional<std::set<std::string>> found;
  };

  /// The compiled modules that load the library `name`; failing those, the plug-ins that link it.
  std::vector<const Module*> leading_to(const std::string& name);

  const LoadRun& run_;
  const WheelFiles& wheel_;
  /// Those that link another file of the wheel.
  std::vector<Module> modules_;
  std::vector<Module> libraries_;
};

}  // namespace gpuvet
