#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/snapshot/libraries.hpp"

namespace gpuvet {

/// Raised whenever extraction or its serialisation changes, which voids cached facts.
inline constexpr int binary_extractor_version = 7;

/// `foreign` is an ELF file that is not 64-bit and little-endian, which the loader passes over.
/// `pe` is a DLL or program for Windows.
GPUVET_ENUM(BinaryFormat, not_elf, unreadable, foreign, elf, pe);

/// A symbol version that a file asks of one of its libraries.
struct VersionNeed {
  std::string library;
  std::string version;
  bool weak = false;
  GPUVET_FIELDS(library, version, weak)
};

/// What the loader reads from a file's headers and dynamic section.
struct ElfSummary {
  /// "x86_64", "aarch64", or another name for a machine that gpuvet does not run on.
  std::string machine;
  /// Whether it can be loaded as a library: it is no executable, object file or cubin.
  bool is_library = false;
  std::string interpreter;
  std::string soname;
  std::vector<std::string> needed;
  std::optional<std::string> rpath;
  std::optional<std::string> runpath;
  /// DF_1_NODEFLIB.
  bool skips_default_folders = false;
  bool binds_now = false;
  std::vector<VersionNeed> version_needs;
  std::vector<std::string> version_definitions;
  bool needs_executable_stack = false;
  GPUVET_FIELDS(machine, is_library, interpreter, soname, needed, rpath, runpath,
                skips_default_folders, binds_now, version_needs, version_definitions,
                needs_executable_stack)
};

/// What an NVIDIA library's own bytes say that it is.
struct LibraryIdentity {
  LibraryKind kind = LibraryKind::ordinary;
  std::optional<Version> version;
  /// Where in the file the version was read.
  std::string version_origin;
  std::optional<int> cuda_major;
  std::optional<ForwardCompatibility> forward_compatibility;
  GPUVET_FIELDS(kind, version, version_origin, cuda_major, forward_compatibility)
};

struct GpuCodeCount {
  /// For PTX, with the newest ISA among the entries.
  GpuTarget target;
  int entries = 0;
  GPUVET_FIELDS(target, entries)
};

/// A file's fatbins. The groups name no file, and leave out fatbins that hold no functions.
struct GpuCode {
  std::vector<GpuCodeGroup> groups;
  std::vector<GpuCodeCount> counts;
  /// Why the walk stopped early; empty if it did not.
  std::string damage;
  /// The oldest format among its cubins for GPUs before sm_100, which tells the CUDA that built
  /// them; later GPUs had the next format early.
  std::optional<int> cubin_format;
  /// Modules of PTX among the strings of a file that links the driver or opens it.
  std::vector<GpuCodeGroup> ptx_text;
  /// The CUDA major below which its bindings refuse a driver.
  std::optional<int> bindings_cuda;
  /// The newest CUDA major that a cubin names as its compiler's. A compressed one is not read.
  std::optional<int> compiler_cuda;
  GPUVET_FIELDS(groups, counts, damage, cubin_format, ptx_text, bindings_cuda, compiler_cuda)
};

/// An undefined symbol that is not weak. Its text belongs to the tables that it came from.
struct Import {
  std::string_view name;
  /// Its place in ElfSummary::version_needs, or -1.
  int version_need = -1;
  /// Its place in the file's own table.
  std::uint32_t index = 0;
};

/// When the loader looks an import up: never, at its first call, or while loading.
GPUVET_ENUM(Binding, never, lazy, immediate);

/// A symbol to look for in many files.
struct SymbolQuery {
  SymbolQuery(std::string_view symbol, std::string_view wanted_version);

  std::string_view name;
  /// Empty for an unversioned reference.
  std::string_view version;
  std::uint32_t gnu_hash = 0;
  /// Filled in by the tables that need it.
  mutable std::optional<std::uint64_t> wide_hash;
};

/// The large parts of a file: read on demand from a mapping, or packed from a stream.
class BinaryTables {
 public:
  virtual ~BinaryTables() = default;
  virtual const std::vector<Import>& imports() const = 0;
  virtual Binding binding(const Import& import) const = 0;
  /// Whether glibc's loader would bind the reference to this file.
  virtual bool defines(const SymbolQuery& query) const = 0;
  virtual const GpuCode& gpu_code() const = 0;
};

struct PeSummary;

/// All that probes know of one file, read with no context and without executing it.
struct BinaryFacts {
  BinaryFormat format = BinaryFormat::not_elf;
  /// Why the loader cannot use it, as a clause: "it is cut short: ...". Empty if it is sound.
  std::string damage;
  /// Of a PE file, only `machine` and `needed`.
  ElfSummary elf;
  LibraryIdentity identity;
  /// Null unless it is sound. Those of a PE file hold only its GPU code.
  std::shared_ptr<const BinaryTables> tables;
  /// Null unless it is a sound PE file. It is not serialised.
  std::shared_ptr<const PeSummary> pe;
};

/// Whether a file that starts with these bytes (four are enough) is worth extracting in full.
bool starts_like_elf(std::string_view first_bytes);

/// Reads the tables only when they are asked for; `owner` keeps `bytes` alive. Bad bytes give
/// facts with `damage`, never an exception.
std::shared_ptr<const BinaryFacts> view_binary_facts(std::string_view bytes,
                                                     std::shared_ptr<const void> owner);

/// The same facts, small and independent of `bytes`.
std::shared_ptr<const BinaryFacts> extract_binary_facts(std::string_view bytes);

/// For the results of extract_binary_facts and deserialise_binary_facts.
std::string serialise_binary_facts(const BinaryFacts& facts);
/// Throws InputError if `bytes` are cut short or come from another extractor version.
std::shared_ptr<const BinaryFacts> deserialise_binary_facts(std::string_view bytes);

}  // namespace gpuvet
