// nvcc stores the GPU code of each source file as one fatbin: a container header, then an entry for
// each cubin and each piece of PTX. The driver picks one entry from each fatbin, so a GPU is served
// only if every fatbin that the program uses has an entry for it. NVIDIA does not document the
// layout; ours was checked against the output of nvcc 12.9 and 13.0 and against cuobjdump.

#include "probe/binaries/fatbin.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "probe/binaries/bytes.hpp"

namespace gpuvet {
namespace {

struct ContainerHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t entries_size;
};

struct EntryHeader {
  std::uint16_t kind;
  std::uint16_t format_version;
  std::uint32_t header_size;
  std::uint64_t payload_size;
  std::uint32_t compressed_size;
  std::uint32_t options_offset;
  std::uint16_t minor_version;
  std::uint16_t major_version;
  std::uint32_t architecture;
  std::uint32_t name_offset;
  std::uint32_t name_size;
  std::uint64_t flags;
};

constexpr std::uint32_t container_magic = 0xBA55ED50;
constexpr std::uint16_t ptx_entry = 1;
constexpr std::uint16_t cubin_entry = 2;
constexpr std::uint64_t architecture_specific = 0x100000;
constexpr std::uint64_t family_specific = 0x200000;
constexpr std::uint32_t highest_architecture = 9999;
constexpr std::uint32_t first_with_early_format = 100;
constexpr std::size_t alignment = 8;

/// A GpuTarget that is cheap to compare.
struct TargetKey {
  GpuCodeKind kind;
  int sm;
  std::string_view suffix;
  std::pair<int, int> ptx_isa;
  auto operator<=>(const TargetKey&) const = default;

  GpuTarget target() const {
    GpuTarget target{kind, sm, std::string(suffix)};
    if (kind == GpuCodeKind::ptx) {
      target.ptx_isa = Version::from_parts({ptx_isa.first, ptx_isa.second});
    }
    return target;
  }
};

TargetKey key_of(const EntryHeader& entry) {
  TargetKey key{GpuCodeKind::sass, static_cast<int>(entry.architecture)};
  if ((entry.flags & family_specific) != 0) key.suffix = "f";
  if ((entry.flags & architecture_specific) != 0) key.suffix = "a";
  if (entry.kind == ptx_entry) {
    key.kind = GpuCodeKind::ptx;
    key.ptx_isa = {entry.major_version, entry.minor_version};
  }
  return key;
}

struct Fatbin {
  std::vector<TargetKey> keys;
  bool holds_code = false;
  std::optional<int> cubin_format;
  std::optional<int> compiler_cuda;
};

/// Before CUDA 13's format, a cubin has its toolkit in place of ELF's version: 129 for 12.9.
std::optional<int> compiler_of(const EntryHeader& entry, std::string_view payload) {
  constexpr int abi_with_toolkit = 7;
  constexpr std::uint32_t highest_toolkit = 139;
  if (entry.kind != cubin_entry || entry.compressed_size != 0) return std::nullopt;
  const std::optional elf = record_at<Elf64_Ehdr>(payload, 0);
  if (!elf || !starts_like_elf(payload) || elf->e_ident[EI_ABIVERSION] != abi_with_toolkit ||
      elf->e_version > highest_toolkit) {
    return std::nullopt;
  }
  return elf->e_version / 10;
}

/// When nvcc links, it adds a cubin with no functions for its default architecture. That one says
/// nothing of what the file runs on.
bool is_empty_cubin(const EntryHeader& entry, std::string_view payload) {
  constexpr std::size_t largest_empty = 4096;
  return entry.kind == cubin_entry && entry.compressed_size == 0 &&
         payload.size() <= largest_empty && starts_like_elf(payload) &&
         payload.find(".shstrtab") != std::string_view::npos &&
         payload.find(".text.") == std::string_view::npos;
}

/// Nothing if an entry passes the end of the container. Unknown kinds, such as LTO IR, are skipped.
std::optional<Fatbin> read_entries(std::string_view entries) {
  Fatbin fatbin;
  // PTX holds no more than the cubin that was made from it.
  std::map<std::uint32_t, bool> is_empty_for;
  while (!entries.empty()) {
    const std::optional entry = record_at<EntryHeader>(entries, 0);
    if (!entry || entry->header_size < sizeof(EntryHeader) ||
        !holds_range(entries, entry->header_size, entry->payload_size)) {
      return std::nullopt;
    }
    if (entry->kind == ptx_entry || entry->kind == cubin_entry) {
      if (entry->architecture > highest_architecture) return std::nullopt;
      fatbin.keys.push_back(key_of(*entry));
      if (entry->kind == cubin_entry && entry->architecture < first_with_early_format)
        fatbin.cubin_format = entry->minor_version;
      const std::string_view payload = slice(entries, entry->header_size, entry->payload_size);
      is_empty_for[entry->architecture] |= is_empty_cubin(*entry, payload);
      fatbin.compiler_cuda = std::max(fatbin.compiler_cuda, compiler_of(*entry, payload));
    }
    entries.remove_prefix(entry->header_size + entry->payload_size);
  }
  fatbin.holds_code = std::ranges::any_of(is_empty_for, [](auto& each) { return !each.second; });
  return fatbin;
}

std::vector<GpuCodeCount> merge_counts(const std::map<TargetKey, int>& entries) {
  std::vector<GpuCodeCount> counts;
  for (const auto& [key, count] : entries) {
    const GpuTarget* last = counts.empty() ? nullptr : &counts.back().target;
    if (last == nullptr || last->kind != key.kind || last->sm != key.sm ||
        last->suffix != key.suffix) {
      counts.emplace_back();
    }
    counts.back() = {key.target(), counts.back().entries + count};
  }
  return counts;
}

std::vector<std::string> names_of(const GpuCodeGroup& group, GpuCodeKind kind) {
  std::vector<std::string> names;
  for (const GpuTarget& target : group.targets) {
    if (target.kind == kind) names.push_back(target_name(target));
  }
  return names;
}

}  // namespace

GpuCode read_fatbins(std::string_view section) {
  GpuCode code;
  std::map<TargetKey, int> entries;
  std::map<std::vector<TargetKey>, int> fatbins;
  std::uint64_t offset = 0;
  while (const std::optional header = record_at<ContainerHeader>(section, offset)) {
    if (header->magic == 0) {  // the linker's padding
      offset += alignment;
      continue;
    }
    const std::uint64_t start = offset + header->header_size;
    const bool fits = header->magic == container_magic &&
                      header->header_size >= sizeof(ContainerHeader) &&
                      holds_range(section, start, header->entries_size);
    auto fatbin = fits ? read_entries(slice(section, start, header->entries_size)) : std::nullopt;
    if (!fatbin) {
      code.damage = fmt::format("its GPU code is malformed at byte {} of .nv_fatbin", offset);
      break;
    }
    std::vector<TargetKey>& keys = fatbin->keys;
    for (const TargetKey& key : keys) ++entries[key];
    std::ranges::sort(keys);
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    if (fatbin->holds_code) ++fatbins[keys];
    if (const std::optional<int> format = fatbin->cubin_format; format && fatbin->holds_code)
      code.cubin_format = std::min(*format, code.cubin_format.value_or(*format));
    code.compiler_cuda = std::max(code.compiler_cuda, fatbin->compiler_cuda);
    offset = (start + header->entries_size + alignment - 1) / alignment * alignment;
  }

  for (const auto& [keys, count] : fatbins) {
    GpuCodeGroup& group = code.groups.emplace_back(GpuCodeGroup{.fatbins = count});
    for (const TargetKey& key : keys) group.targets.push_back(key.target());
  }
  std::ranges::stable_sort(code.groups, std::greater(), &GpuCodeGroup::fatbins);
  code.counts = merge_counts(entries);
  return code;
}

void add_relocatable_ptx(GpuCode& linked, const GpuCode& relocatable) {
  for (GpuCodeGroup& image : linked.groups) {
    if (!names_of(image, GpuCodeKind::ptx).empty()) continue;
    // The section may also hold the device runtime's objects, which have other targets.
    const std::vector<std::string> cubins = names_of(image, GpuCodeKind::sass);
    std::optional<std::vector<GpuTarget>> in_every_object;
    for (const GpuCodeGroup& objects : relocatable.groups) {
      // Those that were compiled for link-time optimisation have no cubins.
      const std::vector<std::string> own = names_of(objects, GpuCodeKind::sass);
      if (!own.empty() && own != cubins) continue;
      if (!in_every_object) in_every_object = objects.targets;
      const std::vector<std::string> ptx = names_of(objects, GpuCodeKind::ptx);
      std::erase_if(*in_every_object, [&](const GpuTarget& target) {
        return std::ranges::count(ptx, target_name(target)) == 0;
      });
    }
    for (const GpuTarget& target : in_every_object.value_or(std::vector<GpuTarget>{})) {
      image.targets.push_back(target);
      const auto is_same = [&](const GpuCodeCount& count) {
        return target_name(count.target) == target_name(target);
      };
      if (std::ranges::none_of(linked.counts, is_same))
        std::ranges::copy_if(relocatable.counts, std::back_inserter(linked.counts), is_same);
    }
  }
}

}  // namespace gpuvet
