#include "support/path.hpp"

#include <algorithm>

#include "support/text.hpp"
#include "support/windows_path.hpp"

namespace gpuvet {

std::string join_path(std::string_view folder, std::string_view name) {
  // On Linux a file's name may start as a network share does.
  const bool is_linux_name = folder.starts_with('/') && name.starts_with('\\');
  if (is_absolute_path(name) && !is_linux_name) return std::string(name);
  return std::string(folder).append(folder.ends_with('/') ? "" : "/").append(name);
}

std::string_view parent_path(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return "";
  const std::size_t drive = drive_of(path).size();
  if (drive > 0 && path.size() == drive + 1) return "";
  return path.substr(0, std::max(slash, drive + 1));
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_within(std::string_view path, std::string_view folder) {
  if (folder.empty() || !path.starts_with(folder)) return false;
  return folder.ends_with('/') || path.size() == folder.size() || path[folder.size()] == '/';
}

std::string normal_path(std::string_view path) {
  const std::string drive(drive_of(path));
  std::string normal;
  for (const std::string_view name : split(path.substr(drive.size()), '/')) {
    if (name == "..") {
      normal.resize(normal.empty() ? 0 : normal.rfind('/'));
    } else if (!name.empty() && name != ".") {
      normal.append("/").append(name);
    }
  }
  return drive + (normal.empty() ? "/" : normal);
}

}  // namespace gpuvet
