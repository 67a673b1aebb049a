#include "probe/binaries/gpu_binary.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "model/matrix/cuda.hpp"
#include "model/matrix/packages.hpp"
#include "model/snapshot/library_name.hpp"
#include "probe/binaries/binary_facts.hpp"
#include "probe/binaries/fatbin.hpp"
#include "probe/files/file_tree.hpp"
#include "support/words.hpp"

namespace gpuvet {
namespace {

/// The SONAMEs of these have the major of their CUDA.
Fact<Version> cuda_by_libraries(const ElfSummary& elf) {
  for (const std::string& needed : elf.needed) {
    const LibraryName name = parse_library_name(needed);
    if (name.version && is_one_of(name.stem, "libcudart libcublas libnvrtc"))
      return Fact<Version>::present(name.version->truncated(1), "it needs " + needed);
  }
  return {};
}

/// For a file that links the runtime statically, the oldest CUDA that can have built it.
Fact<Version> cuda_by_code(const GpuCode& code, const Matrix& matrix) {
  Fact<Version> cuda;
  const auto at_least = [&](const Version& release, std::string origin) {
    if (!cuda.is_present() || release.truncated(1) > *cuda)
      cuda = Fact<Version>::present(release.truncated(1), std::move(origin));
  };
  for (const CudaMajor& major : matrix.rows<CudaMajor>()) {
    if (major.first_cubin_format && code.cubin_format >= major.first_cubin_format)
      at_least(Version::from_parts({major.cuda}), "the format of its GPU code");
  }
  if (code.compiler_cuda)
    at_least(Version::from_parts({*code.compiler_cuda}), "the header of its GPU code");
  if (code.bindings_cuda)
    at_least(Version::from_parts({*code.bindings_cuda}), "its bindings of the driver");
  const std::vector<CudaRelease>& releases = matrix.rows<CudaRelease>();
  std::vector<GpuTarget> targets;
  for (const GpuCodeGroup& group : code.groups)
    targets.insert(targets.end(), group.targets.begin(), group.targets.end());
  for (const GpuTarget& target : targets) {
    const auto first = std::ranges::find_if(releases, [&](const CudaRelease& release) {
      return target.ptx_isa ? release.ptx_isa >= *target.ptx_isa
                            : std::ranges::count(release.sm, target.sm) > 0;
    });
    // The matrix's first release says nothing of those before it.
    if (first != releases.end() && first != releases.begin())
      at_least(first->version, "its code for " + target_name(target));
  }
  return cuda;
}

/// Adds the commonest PTX text, where most of the file's code is that. It holds other kernels than
/// the fatbins do and makes up for none of them, so beside them it counts as no fatbin.
GpuCode with_ptx_text(GpuCode code) {
  int fatbins = 0;
  for (const GpuCodeGroup& group : code.groups) fatbins += group.fatbins;
  if (code.ptx_text.empty() || code.ptx_text.front().fatbins <= fatbins) return code;
  // With several targets, the program picks one by the GPU.
  if (code.ptx_text.size() > 1 && code.ptx_text[1].fatbins > fatbins) return code;
  code.groups.push_back(code.ptx_text.front());
  if (fatbins > 0) code.groups.back().fatbins = 0;
  return code;
}

}  // namespace

bool links_against_torch(const ElfSummary& elf) {
  return std::ranges::any_of(elf.needed, [](const std::string& name) {
    return name == "libc10.so" || name == "libtorch.so" || name == "libtorch_cpu.so" ||
           name == "c10.dll" || name == "torch_cpu.dll";
  });
}

std::optional<GpuBinary> read_gpu_binary(const FileTree& tree, const Matrix& matrix,
                                         const std::string& package, const std::string& path) {
  if (is_cuda_library(matrix, path)) return std::nullopt;
  const std::shared_ptr<const BinaryFacts> facts = tree.binary(path);
  if (!facts || !facts->tables) return std::nullopt;
  const GpuCode code = with_ptx_text(facts->tables->gpu_code());
  GpuBinary binary{.package = package,
                   .file = path,
                   .cuda = cuda_by_libraries(facts->elf),
                   .size = tree.status(path).size};
  if (code.groups.empty() && !code.bindings_cuda && !binary.cuda.is_present() &&
      !links_against_torch(facts->elf)) {
    return std::nullopt;
  }
  if (!binary.cuda.is_present()) binary.cuda = cuda_by_code(code, matrix);
  binary.gpu_code = Fact<std::vector<GpuCodeGroup>>::present(code.groups, "");
  for (GpuCodeGroup& group : *binary.gpu_code.value) group.file = path;
  return binary;
}

std::optional<GpuBinary> read_library_user(const FileTree& tree, const Matrix& matrix,
                                           const std::string& package, const std::string& path) {
  const std::shared_ptr<const BinaryFacts> facts = tree.binary(path);
  const auto is_cudas = [&](const std::string& name) {
    return is_cuda_library(matrix, name) && !is_driver_library(name);
  };
  if (!facts || !facts->tables || std::ranges::none_of(facts->elf.needed, is_cudas) ||
      is_cuda_library(matrix, path)) {
    return std::nullopt;
  }
  return GpuBinary{.package = package,
                   .file = path,
                   .gpu_code = Fact<std::vector<GpuCodeGroup>>::present({}, ""),
                   .size = tree.status(path).size};
}

std::optional<GpuBinary> read_fatbin_file(const FileTree& tree, const Matrix& matrix,
                                          const std::string& package, const std::string& path) {
  const std::string bytes = tree.text(path).value_or("");
  GpuCode code = read_fatbins(bytes);
  // One for an architecture or two is picked by the GPU, as a loose cubin is.
  std::set<int> sms;
  for (const GpuCodeCount& count : code.counts) sms.insert(count.target.sm);
  if (code.groups.empty() || sms.size() <= 2) return std::nullopt;
  for (GpuCodeGroup& group : code.groups) group.file = path;
  return GpuBinary{.package = package,
                   .file = path,
                   .cuda = cuda_by_code(code, matrix),
                   .gpu_code = Fact<std::vector<GpuCodeGroup>>::present(code.groups, ""),
                   .size = std::ssize(bytes)};
}

void keep_largest_binaries(std::vector<GpuBinary>& binaries) {
  constexpr std::size_t most_of_a_package = 64;
  std::map<std::string, std::vector<std::pair<std::int64_t, std::string>>> files;
  for (const GpuBinary& binary : binaries)
    files[binary.package].emplace_back(binary.size, binary.file);
  for (auto& [package, sizes] : files) std::ranges::sort(sizes, std::greater());
  std::erase_if(binaries, [&](const GpuBinary& binary) {
    const auto& sizes = files.at(binary.package);
    return sizes.size() > most_of_a_package &&
           std::pair(binary.size, binary.file) <= sizes[most_of_a_package];
  });
}

}  // namespace gpuvet
