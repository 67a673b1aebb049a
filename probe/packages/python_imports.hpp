#pragma once

#include <string>

#include "probe/files/file_tree.hpp"

namespace gpuvet {

/// Whether importing the package of `site` that holds the compiled module `file` imports it too,
/// through statements that no condition, `try` or function guards.
bool is_always_imported(const FileTree& tree, const std::string& site, const std::string& file);

}  // namespace gpuvet
