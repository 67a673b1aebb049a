#include "probe/binaries/identity.hpp"

#include <array>

#include "model/snapshot/library_name.hpp"
#include "probe/binaries/bytes.hpp"
#include "probe/binaries/constants.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace gpuvet {
namespace {

/// How a version is packed into one number: major * `major` + minor * `minor` + patch.
struct Packing {
  std::uint32_t major;
  std::uint32_t minor;
};

constexpr Packing wide{10000, 100};
constexpr Packing narrow{1000, 100};  // cuDNN before 9, NCCL before 2.9, TensorRT before 10
constexpr Packing cuda_packing{1000, 10};
constexpr Packing bytes_packing{1 << 16, 1 << 8};

struct VersionFunction {
  std::string_view library;  // a glob over the SONAME's stem
  std::string_view function;
  Packing packing;
};

constexpr std::array version_functions{
    VersionFunction{"libcudnn*", "cudnnGetVersion", wide},
    VersionFunction{"libcudnn*", "cudnnGetVersion", narrow},
    VersionFunction{"libcudnn_cnn", "cudnnCnnVersionCheck", wide},
    VersionFunction{"libcudnn_cnn_infer", "cudnnCnnInferVersionCheck", narrow},
    VersionFunction{"libcudnn_cnn_train", "cudnnCnnTrainVersionCheck", narrow},
    VersionFunction{"libcudnn_ops_train", "cudnnOpsTrainVersionCheck", narrow},
    VersionFunction{"libcudnn_adv_infer", "cudnnAdvInferVersionCheck", narrow},
    VersionFunction{"libcudnn_adv_train", "cudnnAdvTrainVersionCheck", narrow},
    VersionFunction{"libcublasLt", "cublasLtGetVersion", wide},
    VersionFunction{"libcublas", "cublasGetVersion_v2", wide},
    VersionFunction{"libcudart*", "cudaRuntimeGetVersion", cuda_packing},
    VersionFunction{"libnccl", "ncclGetVersion", wide},
    VersionFunction{"libnccl", "ncclGetVersion", narrow},
    VersionFunction{"libnvinfer*", "getInferLibVersion", wide},
    VersionFunction{"libnvinfer*", "getInferLibVersion", narrow},
};

constexpr std::array<std::string_view, 3> cudnn_version_objects{
    "cudnn_graph_version", "cudnn_ops_infer_version", "cudnn_adv_infer_version"};

constexpr std::uint32_t stub_library_error = 34;  // CUDA_ERROR_STUB_LIBRARY
constexpr int highest_major = 99;
constexpr int highest_cuda_minor = 15;

struct Found {
  Version version;
  std::string origin;
};

Version unpack(std::uint32_t number, Packing packing) {
  const std::uint32_t minor = number % packing.major / packing.minor;
  if (packing.minor == cuda_packing.minor) {
    return Version::from_parts({number / packing.major, minor});
  }
  return Version::from_parts({number / packing.major, minor, number % packing.minor});
}

class IdentityReader {
 public:
  IdentityReader(const ElfFile& file, const ElfSymbols& symbols)
      : file_(file), symbols_(symbols), name_(parse_library_name(file.summary().soname)) {}

  std::optional<Found> version() const {
    if (!name_.version || name_.version->part(0) > highest_major) return std::nullopt;
    if (name_.stem == "libc") return from_glibc_banner();
    if (name_.stem == "libnvJitLink") return from_jit_link_exports();
    if (name_.stem == "libnvrtc") return from_nvrtc_function();
    std::optional<Found> found = from_cudnn_object();
    if (!found && name_.stem == "libcudnn") found = from_cudnn_shim();
    return found ? found : from_function();
  }

  std::optional<int> cudnn_cuda_major() const {
    if (!name_.stem.starts_with("libcudnn")) return std::nullopt;
    const auto number = constant("cudnnGetCudartVersion", {10000, 19999});
    return number ? std::optional<int>(*number / cuda_packing.major) : std::nullopt;
  }

 private:
  std::uint32_t soname_major() const { return static_cast<std::uint32_t>(name_.version->part(0)); }

  std::optional<std::uint32_t> constant(std::string_view function, ConstantRange range) const {
    return constant_in_function(file_, symbols_, function, range);
  }

  std::optional<Found> from_function() const {
    for (const auto& [library, function, packing] : version_functions) {
      if (!glob_match(library, name_.stem)) continue;
      const std::uint32_t low = soname_major() * packing.major;
      if (const auto number = constant(function, {low, low + packing.major - 1})) {
        return Found{unpack(*number, packing), "the code of " + std::string(function)};
      }
    }
    return std::nullopt;
  }

  /// "GNU C Library (GNU libc) stable release version 2.34.", from csu/version.c.
  std::optional<Found> from_glibc_banner() const {
    constexpr std::string_view label = " release version ";
    const std::string_view data = file_.section(".rodata");
    const std::size_t at = data.find(label, data.find("GNU C Library "));
    if (at == std::string_view::npos) return std::nullopt;
    std::string_view number = slice(data, at + label.size(), 16);
    number = number.substr(0, number.find_first_not_of("0123456789."));
    if (number.ends_with('.')) number.remove_suffix(1);
    const std::optional<Version> version = Version::parse(number);
    return version ? std::optional(Found{*version, "its banner"}) : std::nullopt;
  }

  std::optional<Found> from_cudnn_object() const {
    if (!name_.stem.starts_with("libcudnn")) return std::nullopt;
    for (const std::string_view object : cudnn_version_objects) {
      const std::optional symbol = symbols_.find({object, ""});
      if (!symbol) continue;
      const auto number = record_at<std::uint32_t>(file_.at_address(symbol->st_value), 0);
      if (number && *number / bytes_packing.major == soname_major()) {
        return Found{unpack(*number, bytes_packing), "the symbol " + std::string(object)};
      }
    }
    return std::nullopt;
  }

  /// The shim spells its parts' names with snprintf(..., "%s.%d.%d.%d", part, major, minor, patch),
  /// which on x86-64 puts the three numbers in r8d, in r9d and on the stack.
  std::optional<Found> from_cudnn_shim() const {
    constexpr std::size_t reach = 40;
    constexpr std::size_t largest_shim = 1 << 20;
    const std::string_view code = slice(file_.first_code_segment(), 0, largest_shim);
    if (file_.summary().machine != "x86_64" || code.find("%s.%d.%d.%d") == std::string::npos) {
      return std::nullopt;
    }
    const std::string set_major{'\x41', '\xb8', static_cast<char>(soname_major()), 0, 0, 0};
    for (std::size_t at = code.find(set_major, reach); at != std::string::npos;
         at = code.find(set_major, at + 1)) {
      const std::string_view near = code.substr(at - reach, 2 * reach);
      const std::size_t push = near.find('\x6a');
      const std::size_t move = near.find("\x41\xb9");
      const bool zeroed = near.find("\x45\x31\xc9") != std::string::npos;
      if (push == std::string::npos || (move == std::string::npos && !zeroed)) continue;
      const auto minor = zeroed ? 0 : record_at<std::uint32_t>(near, move + 2).value_or(~0U);
      const auto patch = record_at<std::uint8_t>(near, push + 1).value_or(UINT8_MAX);
      if (minor < wide.minor && patch < wide.minor) {
        return Found{Version::from_parts({soname_major(), minor, patch}), "the names of its parts"};
      }
    }
    return std::nullopt;
  }

  std::optional<Found> from_jit_link_exports() const {
    for (int minor = highest_cuda_minor; minor >= 0; --minor) {
      const std::string symbol =
          "__nvJitLinkCreate_" + std::to_string(soname_major()) + "_" + std::to_string(minor);
      if (symbols_.find({symbol, ""})) {
        return Found{Version::from_parts({soname_major(), minor}), "the symbol " + symbol};
      }
    }
    return std::nullopt;
  }

  /// nvrtcVersion(int* major, int* minor) stores two constants.
  std::optional<Found> from_nvrtc_function() const {
    const std::optional symbol = symbols_.find({"nvrtcVersion", ""});
    if (!symbol || file_.summary().machine != "x86_64") return std::nullopt;
    const std::string_view code = slice(file_.at_address(symbol->st_value), 0, symbol->st_size);
    const auto stored_through = [&](std::string_view instruction) {
      const std::size_t at = code.find(instruction);
      return at == std::string::npos ? std::nullopt : record_at<std::uint32_t>(code, at + 2);
    };
    const std::optional minor = stored_through("\xc7\x06");
    if (stored_through("\xc7\x07") != soname_major() || !minor) return std::nullopt;
    return Found{Version::from_parts({soname_major(), *minor}), "the code of nvrtcVersion"};
  }

  const ElfFile& file_;
  const ElfSymbols& symbols_;
  LibraryName name_;
};

std::optional<ForwardCompatibility> read_compatibility_note(std::string_view note) {
  const std::size_t start = note.find("{\"");
  if (start == std::string_view::npos) return std::nullopt;
  try {
    const JsonDocument document(string_at(note, start), "the note");
    ForwardCompatibility compatibility;
    read_member(document.root(), "CUDA version", compatibility.cuda);
    read_member(document.root(), "driver", compatibility.driver_branches);
    return compatibility;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// The driver names its own file of profiles after its release.
std::optional<Version> release_in_profiles_path(const ElfFile& file) {
  constexpr std::string_view label = "/usr/share/nvidia/nvidia-application-profiles-";
  const std::string_view data = file.section(".rodata");
  const std::size_t at = data.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  return Version::parse(split(slice(data, at + label.size(), 16), '-')[0]);
}

LibraryIdentity identify_driver(const ElfFile& file, const ElfSymbols& symbols) {
  if (only_returns(file, symbols, "cuInit", stub_library_error)) return {LibraryKind::stub};
  // The driver's own libcuda can carry the note too: only its folder shows a compat copy for sure.
  LibraryIdentity identity{.kind = LibraryKind::driver,
                           .forward_compatibility = read_compatibility_note(
                               file.section(".note.cuda.fwd_compatibility"))};
  // The search is slow, and only a copy that was renamed for a wheel has lost its release.
  if (!is_driver_library(file.summary().soname)) {
    identity.version = release_in_profiles_path(file);
    identity.version_origin = "the path of its profiles";
  }
  return identity;
}

}  // namespace

LibraryIdentity identify_library(const ElfFile& file, const ElfSymbols& symbols) {
  if (parse_library_name(file.summary().soname).stem == "libcuda") {
    return identify_driver(file, symbols);
  }
  const IdentityReader reader(file, symbols);
  LibraryIdentity identity{.cuda_major = reader.cudnn_cuda_major()};
  if (std::optional<Found> found = reader.version()) {
    identity.version = std::move(found->version);
    identity.version_origin = std::move(found->origin);
  }
  return identity;
}

}  // namespace gpuvet
