#include "probe/packages/gpu_binaries.hpp"

#include <algorithm>
#include <deque>
#include <functional>
#include <map>

#include "model/matrix/packages.hpp"
#include "model/snapshot/cuda_suffix.hpp"
#include "model/snapshot/library_name.hpp"
#include "model/snapshot/specialised_code.hpp"
#include "probe/binaries/gpu_binary.hpp"
#include "probe/packages/python_imports.hpp"
#include "probe/packages/wheel_files.hpp"
#include "support/path.hpp"
#include "support/text.hpp"
#include "support/words.hpp"

namespace gpuvet {
namespace {

using FolderFilter = std::function<bool(const std::string&)>;

/// The libraries and executables at or below `roots`, breadth first, so that the limit cuts off
/// only what is buried deep. Links are not followed.
std::vector<std::string> compiled_files(const FileTree& tree, std::deque<std::string> roots,
                                        const FolderFilter& passes_over, int most_entries) {
  std::vector<std::string> files;
  for (; !roots.empty() && most_entries > 0; roots.pop_front(), --most_entries) {
    const std::string& path = roots.front();
    const FileKind kind = tree.link_status(path).kind;
    if (kind == FileKind::regular && (is_shared_library(tree, path) || may_be_program(path)))
      files.push_back(path);
    if (kind != FileKind::folder || passes_over(path)) continue;
    for (const std::string& name : tree.list(path)) {
      const bool is_source = name.ends_with(".py") || name.ends_with(".h");
      if (!name.starts_with('.') && !is_source) roots.push_back(join_path(path, name));
    }
  }
  return files;
}

bool holds_no_programs(const std::string& folder) {
  return is_one_of(base_name(folder),
                   "__pycache__ node_modules include site-packages dist-packages "
                   "conda-meta pkgs CMakeFiles samples test tests");
}

bool is_environment(const Survey& survey, const std::string& folder) {
  return survey.exists(join_path(folder, "pyvenv.cfg")) ||
         survey.exists(join_path(folder, "conda-meta"));
}

void find_triton_kernels(const FileTree& tree, InstalledPackage& installed) {
  const auto is_general = [](const GpuBinary& binary) {
    return has_gpu_code(binary) && !has_code_only_from(binary, first_specialised_sm);
  };
  if (installed.dist_infos.empty() || std::ranges::none_of(installed.binaries, has_gpu_code) ||
      std::ranges::any_of(installed.binaries, is_general)) {
    return;
  }
  const std::string& folder = installed.dist_infos.front();
  const WheelFiles wheel{std::string(parent_path(folder)),
                         tree.text(folder + "/RECORD").value_or("")};
  // An image keeps no Python text, but it does keep names.
  std::vector<std::string_view> named = wheel.paths_with("triton");
  std::erase_if(named, [](std::string_view path) { return !path.ends_with(".py"); });
  const std::string file = named.empty() ? wheel.python_file_with(tree, "@triton.jit")
                                         : join_path(wheel.site, named.front());
  for (GpuBinary& binary : installed.binaries) binary.triton_kernels = file;
}

void find_binaries(const Survey& survey, InstalledPackage& installed, std::set<std::string>& seen) {
  const std::string& name = installed.package.name;
  const bool has_none = installed.libraries.empty() && installed.programs.empty() &&
                        installed.fatbins.empty() && installed.foreign_modules.empty();
  if (installed.package.shadowed || has_none || is_framework_or_library(survey.matrix, name))
    return;
  std::vector<std::string> files = installed.programs;
  for (const RecordedFile& library : installed.libraries) files.push_back(library.path);
  for (const std::string& module : installed.foreign_modules) {
    if (installed.libraries.empty() &&
        is_always_imported(survey.tree, installed.package.path, module))
      files.push_back(module);
  }
  for (const std::string& file : files) {
    auto binary = read_gpu_binary(survey.tree, survey.matrix, name, file);
    if (binary && seen.insert(survey.real(file)).second)
      installed.binaries.push_back(std::move(*binary));
  }
  // Beside compiled modules, loose kernels serve a feature or two.
  if (installed.binaries.empty()) {
    for (const std::string& file : installed.fatbins) {
      if (auto binary = read_fatbin_file(survey.tree, survey.matrix, name, file))
        installed.binaries.push_back(std::move(*binary));
    }
  }
  if (installed.binaries.empty()) {
    for (const std::string& file : files) {
      auto binary = read_library_user(survey.tree, survey.matrix, name, file);
      if (binary && seen.insert(survey.real(file)).second)
        installed.binaries.push_back(std::move(*binary));
    }
  }
  keep_largest_binaries(installed.binaries);
  find_triton_kernels(survey.tree, installed);
}

bool is_dependent(const Package& package) {
  const auto always_holds = [](const std::string& line) { return !contains(line, "extra"); };
  const auto offers_build = [&](const std::string& line) {
    return is_cuda_build_of(required_name(line), package.name);
  };
  return !package.shadowed &&
         (cuda_suffix_of(package.name).value_or(CudaSuffix()).names_major_alone() ||
          std::ranges::any_of(package.requirements, always_holds) ||
          std::ranges::any_of(package.requirements, offers_build));
}

/// setuptools' editable installs keep a table: MAPPING = {'torch': '/src/pytorch/torch'}
std::vector<std::string> editable_modules(const Survey& survey, const std::string& site) {
  std::vector<std::string> folders;
  for (const std::string& finder : survey.find(site, "__editable___*_finder.py")) {
    const std::string text = survey.tree.text(finder).value_or("");
    for (const std::string_view line : split_lines(text)) {
      if (!line.starts_with("MAPPING")) continue;
      for (const std::string_view word : split(line, '\'')) {
        if (word.starts_with('/')) folders.emplace_back(word);
      }
    }
  }
  return folders;
}

}  // namespace

std::set<std::string, std::less<>> keep_gpu_packages(const Survey& survey,
                                                     std::vector<InstalledPackage>& installed,
                                                     std::vector<Package>& dependents) {
  std::map<std::string, std::set<std::string>> requirers;
  std::set<std::string, std::less<>> modules;
  std::set<std::string> seen;
  for (InstalledPackage& each : installed) {
    find_binaries(survey, each, seen);
    modules.merge(each.modules);
    for (const std::string& name : each.dependencies) {
      if (name != each.package.name) requirers[name].insert(each.package.name);
    }
  }
  for (InstalledPackage& each : installed) {
    if (is_framework_or_library(survey.matrix, each.package.name)) continue;
    const std::set<std::string>& names = requirers[each.package.name];
    each.package.required_by.emplace(names.begin(), names.end());
  }
  const auto is_other = [&](const InstalledPackage& each) {
    return each.binaries.empty() && !survey.is_gpu_package(each.package.name);
  };
  for (const InstalledPackage& each : installed) {
    if (is_other(each) && is_dependent(each.package)) dependents.push_back(each.package);
  }
  std::erase_if(installed, is_other);
  return modules;
}

std::vector<GpuBinary> unlisted_binaries(const Survey& survey, const PythonEnvironment& environment,
                                         const std::set<std::string, std::less<>>& listed) {
  std::vector<std::string> modules;
  for (const std::string& site : environment.site_folders) {
    const bool is_site = base_name(site).ends_with("-packages");
    for (const std::string& name : survey.tree.list(site)) {
      // What Python can import is a compiled module, or a folder that is named like one.
      const std::string path = join_path(site, name);
      if (is_site && listed.contains(name)) continue;
      if (name.ends_with(".so") || name.ends_with(".pyd") || survey.exists(path + "/__init__.py"))
        modules.push_back(path);
    }
    std::ranges::move(editable_modules(survey, site), std::back_inserter(modules));
  }
  std::vector<GpuBinary> binaries;
  for (const std::string& module : modules) {
    const std::string name = normalise_package_name(split(base_name(module), '.')[0]);
    if (is_framework_or_library(survey.matrix, name) ||
        std::ranges::count(environment.frameworks, module, &Framework::path) > 0) {
      continue;
    }
    constexpr int most_entries = 5'000;
    for (const std::string& file :
         compiled_files(survey.tree, {survey.real(module)}, holds_no_programs, most_entries)) {
      if (auto binary = read_gpu_binary(survey.tree, survey.matrix, name, file))
        binaries.push_back(std::move(*binary));
    }
  }
  keep_largest_binaries(binaries);
  return binaries;
}

std::vector<GpuBinary> standalone_binaries(const Survey& survey, const Software& software) {
  std::set<std::string> judged_elsewhere;
  for (const Toolkit& toolkit : software.toolkits.value.value_or(std::vector<Toolkit>())) {
    if (!is_one_of(toolkit.root, "/ /usr /usr/local"))
      judged_elsewhere.insert(survey.real(toolkit.root));
  }
  for (const PythonEnvironment& environment : software.environments) {
    for (const Framework& framework : environment.frameworks) {
      judged_elsewhere.insert(framework.path);
      for (const GpuBinary& binary : framework.extensions)
        judged_elsewhere.insert(survey.real(binary.file));
    }
    for (const GpuBinary& binary : environment.binaries)
      judged_elsewhere.insert(survey.real(binary.file));
  }
  const auto passes_over = [&](const std::string& folder) {
    const std::string_view name = base_name(folder);
    return is_one_of(folder, "/proc /sys /dev /run /etc /boot /tmp /var /usr/share /usr/src") ||
           holds_no_programs(folder) || name.starts_with("nsight") || name.starts_with("cuda-1") ||
           judged_elsewhere.contains(folder) || is_environment(survey, folder);
  };
  constexpr int most_entries = 100'000;
  std::vector<GpuBinary> binaries;
  for (const std::string& file : compiled_files(survey.tree, {"/"}, passes_over, most_entries)) {
    auto binary = read_gpu_binary(survey.tree, survey.matrix, "", file);
    if (!binary || binary->gpu_code->empty() || judged_elsewhere.contains(file)) continue;
    const PackageRecord* record = record_of_file(survey.matrix, file);
    binary->package = record != nullptr ? record->name : parse_library_name(file).stem;
    binaries.push_back(std::move(*binary));
  }
  keep_largest_binaries(binaries);
  return binaries;
}

}  // namespace gpuvet
