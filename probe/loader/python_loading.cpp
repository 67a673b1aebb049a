#include "probe/loader/python_loading.hpp"

#include <algorithm>
#include <set>

#include "model/snapshot/library_name.hpp"
#include "model/snapshot/symbol_owner.hpp"
#include "model/snapshot/top_module.hpp"
#include "probe/loader/extensions.hpp"
#include "probe/loader/module_needs.hpp"
#include "probe/packages/python_text.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

namespace gpuvet {
namespace {

std::string module_in(const PythonEnvironment& environment, std::string_view file) {
  return top_module(file, site_holding(file, environment.site_folders));
}

bool always_requires(const Package& package, const std::string& name) {
  return std::ranges::any_of(package.requirements, [&](const std::string& line) {
    return required_name(line) == name && !contains(line, "extra");
  });
}

/// An image keeps no Python text, which may then say anything.
bool may_name(const FileTree& tree, const WheelFiles& wheel, std::string_view text) {
  const std::vector<std::string_view> files = wheel.paths_with("/__init__.py,");
  return (!files.empty() && !tree.text(join_path(wheel.site, files.front()))) ||
         !wheel.python_file_with(tree, text).empty();
}

/// A package may keep the names of what it opens in a table beside its code.
bool lists_in_data(const FileTree& tree, const WheelFiles& wheel, const std::string& library) {
  std::vector<std::string_view> files = wheel.paths_with(".json,");
  files.resize(std::min(files.size(), most_python_files_read));
  return std::ranges::any_of(files, [&](std::string_view file) {
    return !contains(file, ".dist-info/") &&
           contains(tree.text(join_path(wheel.site, file)).value_or(""), library);
  });
}

}  // namespace

const std::map<std::string, WheelFiles>& PythonLoading::wheels() {
  if (wheels_) return *wheels_;
  wheels_.emplace();
  for (const std::string& site : environment_.site_folders) {
    for (const std::string& entry : tree_.list(site)) {
      if (!entry.ends_with(".dist-info")) continue;
      if (auto record = tree_.text(join_path(site, entry) + "/RECORD"))
        wheels_->emplace(normalise_package_name(split(entry, '-')[0]),
                         WheelFiles{site, std::move(*record)});
    }
  }
  return *wheels_;
}

std::vector<std::string> PythonLoading::owners_of(const std::string& library) {
  if (!libraries_) {
    libraries_.emplace();
    for (const auto& [name, wheel] : wheels()) {
      for (const std::string_view path : wheel.paths_with(".so"))
        libraries_->emplace(base_name(path), std::pair(name, join_path(wheel.site, path)));
    }
  }
  std::vector<std::string> owners;
  // A wheel cannot hold links, so its file may have a longer version than the SONAME.
  for (auto each = libraries_->lower_bound(library);
       each != libraries_->end() && each->first.starts_with(library); ++each) {
    const bool is_it = each->first.size() == library.size() || each->first[library.size()] == '.';
    if (is_it && tree_.is_file(each->second.second)) owners.push_back(each->second.first);
  }
  return owners;
}

std::vector<std::string> PythonLoading::users_of(const std::string& package) {
  std::vector<std::string> users{package};
  const auto owner = std::ranges::find(environment_.packages, package, &Package::name);
  if (owner != environment_.packages.end() && owner->required_by)
    users.insert(users.end(), owner->required_by->begin(), owner->required_by->end());
  for (const auto& [name, wheel] : wheels()) {
    if (package.starts_with(name + "-") && std::ranges::count(users, name) == 0)
      users.push_back(name);
  }
  return users;
}

/// Another GPU package may have opened it by then. Of a framework, it is known whether it has.
bool PythonLoading::imports_opener(std::string_view code, const std::string& package,
                                   const std::string& library) const {
  const auto brings_it = [&](const Framework& framework) {
    const auto loaded = loaded_by_.find(framework.name);
    return (loaded == loaded_by_.end() || loaded->second.contains(library)) &&
           imports_module(code, std::string(base_name(framework.path)));
  };
  return std::ranges::any_of(environment_.frameworks, brings_it) ||
         std::ranges::any_of(environment_.binaries, [&](const GpuBinary& each) {
           return each.package != package &&
                  imports_module(code, module_in(environment_, each.file));
         });
}

/// What cannot be read, as in an image, or is too much to read, may do anything.
bool PythonLoading::may_open_nvidia_wheels(const std::string& package, const std::string& library) {
  const auto [known, is_new] = opens_.try_emplace({package, library}, true);
  const auto wheel = wheels().find(package);
  if (!is_new || wheel == wheels().end()) return known->second;
  const std::vector<std::string_view> files = wheel->second.paths_with(".py,");
  if (files.size() > most_python_files_read || contains(wheel->second.record, ".pth,")) return true;
  // By its bare name, ctypes finds a library only where the loader does.
  bool opens = false;
  bool searches = false;
  for (const std::string_view file : files) {
    const std::optional<std::string> text = tree_.text(join_path(wheel->second.site, file));
    if (!text) return true;
    const std::string code = without_remarks(*text);
    opens = opens || opens_library(code, library) ||
            (opens_any_library(code) && lists_in_data(tree_, wheel->second, library));
    searches = searches || searches_folders(code);
    if ((opens && searches) || names_nvidia_folder(code, package) || contains(code, "pathfinder") ||
        contains(code, "LD_LIBRARY_PATH") || imports_opener(code, package, library)) {
      return true;
    }
  }
  return known->second = false;
}

/// With the modules that it imports later: by RTLD_GLOBAL, as a framework may, or by a preload.
bool PythonLoading::may_share_symbols(const std::string& package) {
  const auto wheel = wheels().find(package);
  if (wheel == wheels().end() || !environment_.frameworks.empty()) return true;
  return may_name(tree_, wheel->second, "RTLD_GLOBAL") ||
         may_name(tree_, wheel->second, "LD_PRELOAD");
}

/// Then nothing else in `package` has run by the time that `module` loads its files.
bool PythonLoading::imports_first(const std::string& package, const std::string& module) {
  const auto wheel = wheels().find(package);
  if (wheel == wheels().end()) return false;
  for (const std::string_view file : wheel->second.paths_with("/__init__.py,")) {
    if (std::ranges::count(file, '/') != 1) continue;
    const std::string code =
        without_remarks(tree_.text(join_path(wheel->second.site, file)).value_or(""));
    for (const std::string_view line : split_lines(code)) {
      const std::vector<std::string_view> words = split_words(line);
      if (words.size() > 1 && (words[0] == "import" || words[0] == "from"))
        return split(words[1], '.')[0] == module;
    }
  }
  return false;
}

bool PythonLoading::may_supply(const LoadRun& run, const GpuBinary& binary,
                               const std::string& library) {
  const std::vector<std::string> copies = run.home().copies_of(tree_, library);
  if (copies.empty()) {
    // A wheel of one library comes with the code that opens it; one that merely carries a copy of
    // CUDA's does not share it.
    const std::vector<std::string> owners = owners_of(library);
    return is_stack_library(library) ? std::ranges::count(owners, binary.package) > 0
                                     : !owners.empty();
  }
  const auto is_nvidias = [&](const std::string& copy) {
    return module_in(environment_, copy) == "nvidia";
  };
  if (!std::ranges::all_of(copies, is_nvidias) || may_open_nvidia_wheels(binary.package, library))
    return true;
  const auto owner = std::ranges::find(environment_.packages, binary.package, &Package::name);
  if (owner == environment_.packages.end() || !owner->required_by) return true;
  return std::ranges::any_of(users_of(binary.package), [&](const std::string& user) {
    return !imports_first(user, module_in(environment_, binary.file)) &&
           may_open_nvidia_wheels(user, library);
  });
}

std::vector<LoadStep> PythonLoading::preloads_by_requirers(const Framework& framework,
                                                           const LoadRun& run) {
  std::vector<LoadStep> steps;
  for (const Request& request : run.process().requests()) {
    if (request.object || run.step_of(request).optional || is_driver_library(request.name))
      continue;
    const std::vector<std::string> copies = run.home().copies_of(tree_, request.name);
    if (copies.empty()) continue;
    const std::vector<std::string> owners = owners_of(request.name);
    const std::string file_name = std::string(parse_library_name(request.name).stem) + ".so";
    const auto opens_it = [&](const Package& package) {
      const auto is_required = [&](const auto& name) { return always_requires(package, name); };
      const auto wheel = wheels().find(package.name);
      return is_required(framework.package) && std::ranges::any_of(owners, is_required) &&
             wheel != wheels().end() && may_name(tree_, wheel->second, file_name);
    };
    for (const auto* packages : {&environment_.packages, &environment_.dependents}) {
      const auto opener = std::ranges::find_if(*packages, opens_it);
      if (opener == packages->end()) continue;
      steps.push_back({.names = {copies.front()}, .deferred = true, .by = opener->name});
      break;
    }
  }
  return steps;
}

void PythonLoading::note_import(const Framework& framework, const LoadRun& run) {
  std::set<std::string>& names = loaded_by_[framework.name];
  for (const LoadedObject& object : run.process().objects())
    names.insert(object.names.begin(), object.names.end());
}

void PythonLoading::probe(const LoadRun& run, std::vector<GpuBinary>& binaries) {
  // What one file finds by its own search path is already loaded for those that it leads to.
  std::map<std::string, std::set<std::string>> found;
  std::map<std::string, ModuleNeeds> modules;
  for (GpuBinary& binary : binaries) {
    found[binary.package].merge(probe_extension(run, binary));
    if (!base_name(binary.file).starts_with("lib")) continue;
    if (const auto wheel = wheels().find(binary.package); wheel != wheels().end()) {
      ModuleNeeds& needs = modules.try_emplace(binary.package, run, wheel->second).first->second;
      found[binary.package].merge(needs.add_to(binary));
    }
  }
  for (GpuBinary& binary : binaries) {
    if (binary.missing_libraries.empty() && binary.missing_system_libraries.empty() &&
        binary.missing_symbols.empty()) {
      continue;
    }
    const std::vector<std::string> users = users_of(binary.package);
    const auto is_supplied = [&](const std::string& library) {
      return std::ranges::any_of(users,
                                 [&](const auto& user) { return found[user].contains(library); }) ||
             may_supply(run, binary, library);
    };
    std::erase_if(binary.missing_libraries, is_supplied);
    std::erase_if(binary.missing_system_libraries, is_supplied);
    std::erase_if(binary.missing_symbols, [&](const MissingSymbol& symbol) {
      return !cuda_library_defining(symbol.name).empty() &&
             std::ranges::any_of(users, [&](const auto& user) { return may_share_symbols(user); });
    });
  }
}

}  // namespace gpuvet
