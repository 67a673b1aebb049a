#include "probe/loader/module_needs.hpp"

#include <algorithm>

#include "probe/binaries/binary_facts.hpp"
#include "probe/loader/extensions.hpp"
#include "probe/packages/python_imports.hpp"
#include "probe/packages/python_text.hpp"
#include "support/path.hpp"

namespace gpuvet {
namespace {

/// An image keeps no Python text, which may then say anything.
bool may_open_by_name(const FileTree& tree, const WheelFiles& wheel, std::string_view library) {
  return std::ranges::any_of(wheel.paths_with(".py,"), [&](std::string_view file) {
    const std::optional<std::string> code = tree.text(join_path(wheel.site, file));
    return !code || opens_library(without_remarks(*code), library);
  });
}

bool lacks_a_library(const GpuBinary& binary) {
  return !binary.missing_libraries.empty() || !binary.missing_system_libraries.empty();
}

void keep_common(std::vector<std::string>& names, const std::vector<std::string>& others) {
  std::erase_if(names, [&](const auto& name) { return std::ranges::count(others, name) == 0; });
}

void add_new(std::vector<std::string>& names, const std::vector<std::string>& others) {
  for (const std::string& name : others) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
}

}  // namespace

ModuleNeeds::ModuleNeeds(const LoadRun& run, const WheelFiles& wheel) : run_(run), wheel_(wheel) {
  const std::vector<std::string_view> files = wheel.paths_with(".so");
  std::set<std::string_view> names;
  for (const std::string_view file : files) names.insert(base_name(file));
  for (const std::string_view file : files) {
    std::string path = normal_path(join_path(wheel.site, file));
    const std::shared_ptr<const BinaryFacts> facts = run.process().search().tree().binary(path);
    const auto is_own = [&](const std::string& name) { return names.contains(name); };
    if (!facts || std::ranges::none_of(facts->elf.needed, is_own)) continue;
    (is_compiled_module(*facts, file) ? modules_ : libraries_)
        .push_back({.lacks = {.file = std::move(path)}});
  }
}

std::vector<const ModuleNeeds::Module*> ModuleNeeds::leading_to(const std::string& name) {
  std::vector<const Module*> leading;
  const auto gather = [&](Module& module) {
    if (!module.found) module.found = probe_extension(run_, module.lacks);
    if (module.found->contains(name)) leading.push_back(&module);
  };
  std::ranges::for_each(modules_, gather);
  if (!leading.empty()) return leading;
  for (Module& library : libraries_) {
    const auto facts = run_.process().search().tree().binary(library.lacks.file);
    if (std::ranges::count(facts->elf.needed, name) > 0) gather(library);
  }
  return leading;
}

std::set<std::string> ModuleNeeds::add_to(GpuBinary& library) {
  const FileTree& tree = run_.process().search().tree();
  const std::shared_ptr<const BinaryFacts> facts = tree.binary(library.file);
  if (!facts || !facts->elf.is_library || is_compiled_module(*facts, library.file)) return {};
  // A wheel cannot hold links, so it may have a copy under each name.
  const std::string name(facts->elf.soname.empty() ? base_name(library.file) : facts->elf.soname);
  std::set<std::string> found;
  std::optional<GpuBinary> common;
  const GpuBinary* unavoidable = nullptr;
  for (const Module* each : leading_to(name)) {
    const Module& module = *each;
    found.insert(module.found->begin(), module.found->end());
    if (unavoidable == nullptr && lacks_a_library(module.lacks) &&
        is_always_imported(tree, wheel_.site, module.lacks.file)) {
      unavoidable = &module.lacks;
    }
    if (!common) common = module.lacks;
    keep_common(common->missing_libraries, module.lacks.missing_libraries);
    keep_common(common->missing_system_libraries, module.lacks.missing_system_libraries);
  }
  if (unavoidable != nullptr) common = *unavoidable;
  // A module that links PyTorch is judged after PyTorch has been loaded.
  const auto is_torchs = [](const std::string& each) {
    return each.starts_with("libtorch") || each.starts_with("libc10");
  };
  if (!common || !lacks_a_library(*common) ||
      std::ranges::any_of(common->missing_libraries, is_torchs) ||
      (unavoidable == nullptr && may_open_by_name(tree, wheel_, name))) {
    return found;
  }
  add_new(library.missing_libraries, common->missing_libraries);
  add_new(library.missing_system_libraries, common->missing_system_libraries);
  return found;
}

}  // namespace gpuvet
