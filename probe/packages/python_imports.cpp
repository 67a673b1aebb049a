#include "probe/packages/python_imports.hpp"

#include <algorithm>
#include <vector>

#include "model/snapshot/top_module.hpp"
#include "probe/packages/python_text.hpp"
#include "probe/packages/wheel_files.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

namespace gpuvet {
namespace {

/// A module's path, without its ending, from the name that a file in `folder` gives it.
std::string path_of_module(std::string_view name, const std::string& site,
                           std::string_view folder) {
  const std::size_t dots = std::min(name.find_first_not_of('.'), name.size());
  for (std::size_t level = 1; level < dots; ++level) folder = parent_path(folder);
  return normal_path(join_path(dots > 0 ? folder : site, replace_all(name.substr(dots), ".", "/")));
}

/// What an unindented line imports. A name after `from … import` may be a module too.
std::vector<std::string> modules_in_line(std::string_view line, const std::string& site,
                                         std::string_view folder) {
  constexpr std::string_view keyword = "import ";
  const std::size_t at = line.starts_with("from ") ? line.find(" import ") + 1 : 0;
  if (!line.substr(at).starts_with(keyword)) return {};
  std::vector<std::string> modules;
  if (at > 0) modules.push_back(path_of_module(split_words(line)[1], site, folder));
  const std::string names =
      replace_all(replace_all(line.substr(at + keyword.size()), "(", ""), ")", "");
  for (const std::string_view item : split(names, ',')) {
    const std::vector<std::string_view> words = split_words(item);
    if (!words.empty()) modules.push_back(path_of_module(words[0], at > 0 ? modules[0] : site, ""));
  }
  return modules;
}

}  // namespace

bool is_always_imported(const FileTree& tree, const std::string& site, const std::string& file) {
  const std::string package = join_path(site, top_module(file, site));
  const std::string wanted = join_path(parent_path(file), split(base_name(file), '.')[0]);
  std::vector<std::string> reached{package};
  for (std::size_t next = 0; next < std::min(reached.size(), most_python_files_read); ++next) {
    std::string source = reached[next] + "/__init__.py";
    if (!tree.is_file(source)) source = reached[next] + ".py";
    const std::string code = without_remarks(tree.text(source).value_or(""));
    for (const std::string_view line : split_lines(code)) {
      for (std::string module : modules_in_line(line, site, parent_path(source))) {
        if (module == wanted) return true;
        // Python imports the packages around a module first.
        for (; is_within(module, package); module = std::string(parent_path(module))) {
          const bool exists = tree.is_file(module + ".py") || tree.is_file(module + "/__init__.py");
          if (exists && std::ranges::count(reached, module) == 0) reached.push_back(module);
        }
      }
    }
  }
  return false;
}

}  // namespace gpuvet
