#include "probe/loader/extensions.hpp"

#include <algorithm>
#include <array>

#include "model/snapshot/library_name.hpp"
#include "model/snapshot/symbol_owner.hpp"
#include "probe/files/file_tree.hpp"
#include "probe/loader/blame.hpp"
#include "probe/loader/describe.hpp"
#include "probe/loader/needed_libraries.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

namespace gpuvet {
namespace {

bool is_runtime_version(std::string_view version) {
  return version.starts_with("GLIBC") || version.starts_with("CXXABI");
}

/// Whether a file that `id` needs was not found, and so may have been meant to define its symbols.
bool lacks_a_library(const Process& process, ObjectId id) {
  return std::ranges::any_of(process.objects()[id].needs, [&](std::size_t need) {
    const Request& request = process.requests()[need];
    if (request.object) return !process.objects()[*request.object].damage.empty();
    return request.name.starts_with("libtorch") || request.name.starts_with("libc10");
  });
}

/// A program that loads plug-ins puts their folders, or the one above, on the search path itself.
bool lies_near(const FileTree& tree, const std::string& file, const std::string& library) {
  const std::string_view folder = parent_path(file);
  return tree.is_file(join_path(folder, library)) ||
         tree.is_file(join_path(parent_path(folder), library));
}

/// Whether `id` links the library that the symbol's namespace is named for, as librmm.so for rmm::,
/// and the installed one lacks it. A wheel of the library's own name is opened by its Python
/// module.
bool is_lacked_by_its_library(const LoadRun& run, ObjectId id, const std::string& symbol) {
  const Process& process = run.process();
  const std::string stem = "lib" + std::string(outermost_namespace(symbol));
  bool is_lacked = false;
  for (const std::size_t need : process.objects()[id].needs) {
    const Request& request = process.requests()[need];
    if (!request.name.starts_with(stem)) continue;
    std::shared_ptr<const BinaryFacts> facts;
    if (request.object) facts = process.objects()[*request.object].facts;
    for (const std::string& site : run.home().site_folders) {
      if (facts) break;
      const std::string wheel = join_path(site, parse_library_name(request.name).stem);
      facts = process.search().tree().binary(wheel + "/lib64/" + request.name);
    }
    if (!facts || !facts->tables || facts->tables->defines({symbol, ""})) return false;
    is_lacked = is_lacked || parse_library_name(request.name).stem == stem;
  }
  return is_lacked;
}

/// Whether a module calls one of CUDA's libraries that nothing has asked the loader for. A library
/// may leave that to the program that links it; Python links none.
bool was_never_linked(const Process& process, ObjectId id, const std::string& symbol) {
  const std::string_view library = cuda_library_defining(symbol);
  const LoadedObject& object = process.objects()[id];
  return !library.empty() && is_compiled_module(*object.facts, object.path) &&
         std::ranges::none_of(process.requests(), [&](const Request& request) {
           const bool may_hide_it = !request.object && !is_driver_library(request.name);
           return may_hide_it || parse_library_name(request.name).stem == library;
         });
}

bool calls(const LoadedObject& object, std::string_view function) {
  return object.facts && object.facts->tables &&
         std::ranges::count(object.facts->tables->imports(), function, &Import::name) > 0;
}

void note_nvrtc(const Process& process, ObjectId id, GpuBinary& extension) {
  const LoadedObject& object = process.objects()[id];
  for (const std::size_t need : object.needs) {
    const Request& request = process.requests()[need];
    if (!request.object || parse_library_name(request.name).stem != "libnvrtc") continue;
    const std::optional<Version> nvrtc =
        describe_library(process.search().tree(), process.objects()[*request.object].path)
            .version.value;
    if (calls(object, "nvrtcGetCUBIN")) {
      // A file that asks what its NVRTC knows may have it write PTX for an older GPU instead.
      if (!calls(object, "nvrtcVersion") && !calls(object, "nvrtcGetSupportedArchs"))
        extension.nvrtc = nvrtc;
    } else if (calls(object, "nvrtcGetPTX") && !calls(object, "nvrtcGetLTOIR") &&
               (calls(object, "cuModuleLoadData") || calls(object, "cuModuleLoadDataEx"))) {
      extension.nvrtc_for_ptx = nvrtc;
    }
  }
}

/// Among the files that request `opening` brought in, a renamed libcuda whose cuInit is called.
std::optional<LibraryCandidate> renamed_driver(const Process& process, std::size_t opening) {
  for (std::size_t later = opening + 1; later < process.requests().size(); ++later) {
    const Request& request = process.requests()[later];
    const LibraryName name = parse_library_name(request.name);
    if (!request.object || name.stem != "libcuda" || is_driver_library(request.name)) continue;
    if (!calls(process.objects()[request.requester], "cuInit")) continue;
    const FileTree& tree = process.search().tree();
    LibraryCandidate copy =
        describe_library(tree, tidy_path(tree, process.objects()[*request.object].path));
    if (!copy.version.is_present() && name.version && name.version->parts().size() > 1)
      copy.version = Fact<Version>::present(*name.version, "its file name");
    return copy;
  }
  return std::nullopt;
}

/// Of the file that request `opening` loaded, and of those that it brought in.
std::set<std::string> sort_needs(const Process& process, std::size_t opening,
                                 GpuBinary& extension) {
  std::vector<std::size_t> needs =
      process.objects()[process.requests()[opening].object.value()].needs;
  for (std::size_t later = opening + 1; later < process.requests().size(); ++later)
    needs.push_back(later);
  std::set<std::string> found;
  for (const std::size_t need : needs) {
    const Request& request = process.requests()[need];
    if (request.object) found.insert(request.name);
    if (request.object || is_driver_library(request.name) ||
        lies_near(process.search().tree(), extension.file, request.name)) {
      continue;
    }
    std::vector<std::string>& missing = is_stack_library(request.name)
                                            ? extension.missing_libraries
                                            : extension.missing_system_libraries;
    if (std::ranges::count(missing, request.name) == 0) missing.push_back(request.name);
  }
  return found;
}

}  // namespace

bool is_stack_library(std::string_view name) {
  constexpr std::array<std::string_view, 9> patterns{
      "libtorch.so", "libtorch_c*",   "libtorch_python*", "libc10*",   "libcudart.*",
      "libcublas*",  "libcusparse.*", "libcusolver.*",    "libcudnn.*"};
  return std::ranges::any_of(patterns,
                             [&](std::string_view each) { return glob_match(each, name); });
}

bool is_compiled_module(const BinaryFacts& facts, std::string_view path) {
  const std::string entry = "PyInit_" + std::string(split(base_name(path), '.')[0]);
  return facts.tables && facts.tables->defines({entry, ""});
}

std::set<std::string> probe_extension(LoadRun framework_run, GpuBinary& extension) {
  const Process& process = framework_run.process();
  const std::size_t opening = framework_run.open_file(extension.file);
  const std::optional<ObjectId> id = process.requests()[opening].object;
  if (!id || !process.objects()[*id].damage.empty()) return {};
  const bool incomplete = lacks_a_library(process, *id);
  for (const Unresolved& each : process.unresolved()) {
    if (each.needed_by != *id || extension.missing_symbols.size() == most_symbols_kept) continue;
    // An object from a newer system, linked on an older one, asks for these with no version.
    if (each.fatal && each.version.empty() && each.symbol.starts_with("__isoc23_")) {
      extension.missing_symbols.push_back({"", "GLIBC_2.38", extension.file});
      continue;
    }
    bool counts = is_runtime_version(each.version);
    if (is_torch_symbol(each.symbol)) {
      counts = !incomplete;
    } else if (!each.symbol.empty()) {
      counts = each.fatal && !framework_run.found_own_files() &&
               (is_lacked_by_its_library(framework_run, *id, each.symbol) ||
                was_never_linked(process, *id, each.symbol));
    }
    if (counts) extension.missing_symbols.push_back({each.symbol, each.version, extension.file});
  }
  extension.carried_driver = renamed_driver(process, opening);
  note_nvrtc(process, *id, extension);
  return sort_needs(process, opening, extension);
}

}  // namespace gpuvet
