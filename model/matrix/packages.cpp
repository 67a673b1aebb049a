#include "model/matrix/packages.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "model/snapshot/library_name.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace gpuvet {
namespace {

constexpr std::string_view name_characters = "abcdefghijklmnopqrstuvwxyz0123456789.+-";

template <class Predicate>
const PackageRecord* first_record(const Matrix& matrix, Predicate predicate) {
  const std::vector<PackageRecord>& records = matrix.rows<PackageRecord>();
  const auto found = std::ranges::find_if(records, predicate);
  return found == records.end() ? nullptr : &*found;
}

template <class Predicate>
std::vector<const PackageRecord*> ordered_records(const Matrix& matrix, Predicate predicate) {
  std::vector<const PackageRecord*> records;
  for (const PackageRecord& record : matrix.rows<PackageRecord>()) {
    if (predicate(record)) records.push_back(&record);
  }
  std::ranges::stable_sort(records, {}, &PackageRecord::order);
  return records;
}

bool has_closed_placeholders(const LoadStep& step) {
  const auto is_closed = [](const std::string& text) {
    const std::size_t open = text.rfind('{');
    return open == std::string::npos || text.find('}', open) != std::string::npos;
  };
  return std::ranges::all_of(step.files, is_closed) && std::ranges::all_of(step.names, is_closed) &&
         std::ranges::all_of(step.wheels, is_closed);
}

/// Empty if there is none.
std::string fault_of_record(const PackageRecord& record, const Matrix& matrix) {
  if (record.name.empty() || record.name.find_first_not_of(name_characters) != std::string::npos) {
    return "needs a name of lower-case letters, digits, dots and hyphens";
  }
  if (record.kind == PackageKind::framework && record.installed.module.empty())
    return "is a framework, and so needs installed.module";
  if (record.kind == PackageKind::framework && record.distributions.empty())
    return "is a framework, and so needs distributions";
  if (!record.extends.empty() &&
      record_named(matrix, record.extends).kind != PackageKind::framework) {
    return fmt::format("extends '{}', which is no framework", printable(record.extends));
  }
  if (record.companion != Companionship::none && record.extends.empty())
    return "is a companion, and so needs extends";
  if (!std::ranges::is_sorted(record.load_orders, {}, &LoadOrder::from))
    return "must list its load orders oldest first";
  for (const LoadOrder& order : record.load_orders) {
    for (const std::string& step : order.steps) {
      if (!record.load_steps.contains(step))
        return fmt::format("has no load step '{}'", printable(step));
    }
  }
  for (const auto& [name, step] : record.load_steps) {
    if (!has_closed_placeholders(step))
      return fmt::format("has an unclosed brace in its load step '{}'", printable(name));
  }
  for (const CpuReleases& releases : record.cpu_releases) {
    const std::string& platform = releases.platform;
    if (!platform.empty() && platform != "windows" && platform != "aarch64")
      return fmt::format("names the platform '{}', not windows or aarch64", printable(platform));
  }
  if (std::ranges::count(record.compiles_for, "", &CompiledKernels::source) > 0)
    return "needs a source for each entry of compiles_for";
  const bool all_sourced = std::ranges::count(record.binaries, "", &BinaryUse::source) == 0;
  return all_sourced ? "" : "needs a source for each entry of binaries";
}

}  // namespace

void read_custom(JsonValue json, PackageRecord& record) {
  record.visit_fields([&](std::string_view names, auto&... fields) {
    (read_member(json, take_name(names), fields), ...);
  });
  if (record.title.empty()) record.title = record.name;
  if (!json.find("distributions")) record.distributions = {record.name};
}

bool matches_any(const std::vector<std::string>& patterns, std::string_view name) {
  return std::ranges::any_of(patterns,
                             [&](const std::string& pattern) { return glob_match(pattern, name); });
}

bool is_in_range(const std::optional<SpecifierSet>& range, const Version& version) {
  return range && range->admits(version);
}

const PackageRecord* find_record(const Matrix& matrix, std::string_view name) {
  return first_record(matrix, [&](const PackageRecord& each) { return each.name == name; });
}

const PackageRecord& record_named(const Matrix& matrix, std::string_view name) {
  static const PackageRecord unknown;
  const PackageRecord* record = find_record(matrix, name);
  return record != nullptr ? *record : unknown;
}

const PackageRecord* record_providing(const Matrix& matrix, std::string_view distribution) {
  return first_record(matrix, [&](const PackageRecord& each) {
    return matches_any(each.distributions, distribution);
  });
}

std::vector<const PackageRecord*> framework_records(const Matrix& matrix) {
  return ordered_records(
      matrix, [](const PackageRecord& each) { return each.kind == PackageKind::framework; });
}

std::vector<std::string> framework_names(const Matrix& matrix) {
  std::vector<std::string> names;
  for (const PackageRecord* record : framework_records(matrix)) names.push_back(record->name);
  return names;
}

std::vector<const PackageRecord*> companions_of(const Matrix& matrix, std::string_view framework) {
  return ordered_records(matrix, [&](const PackageRecord& each) {
    return each.extends == framework && each.companion != Companionship::none;
  });
}

bool is_released_with(const Matrix& matrix, std::string_view package, std::string_view framework) {
  const PackageRecord& record = record_named(matrix, package);
  return record.companion == Companionship::released_together && record.extends == framework;
}

bool is_pytorch_or_companion(const Matrix& matrix, std::string_view package) {
  return package == "torch" || is_released_with(matrix, package, "torch");
}

std::string package_title(const Matrix& matrix, std::string_view name) {
  const PackageRecord* record = find_record(matrix, name);
  return record != nullptr ? record->title : std::string(name);
}

std::string usual_package_name(const Matrix& matrix, std::string_view name) {
  const PackageRecord* record = first_record(matrix, [&](const PackageRecord& each) {
    return std::ranges::count(each.aliases, name) > 0;
  });
  return record != nullptr ? record->name : std::string(name);
}

std::string parse_framework_name(const Matrix& matrix, std::string_view word) {
  std::string name = usual_package_name(matrix, normalise_package_name(trim(word)));
  const PackageRecord* record = record_providing(matrix, name);
  if (record == nullptr) record = find_record(matrix, name);
  if (record != nullptr && record->kind < PackageKind::library) return record->name;
  // Whether a package of another name is installed, only a snapshot can say.
  if (name.empty() || name.find_first_not_of(name_characters) != std::string::npos ||
      !did_you_mean(name, framework_names(matrix)).empty())
    refuse_framework_name(matrix, word);
  return name;
}

void refuse_framework_name(const Matrix& matrix, std::string_view word) {
  std::vector<std::string> known;
  for (const PackageRecord* record : ordered_records(
           matrix, [](const PackageRecord& each) { return each.kind < PackageKind::library; })) {
    known.push_back(record->name);
  }
  throw InputError(fmt::format(
      "'{}' is not one of the frameworks {}, nor a GPU package that is known or installed{}", word,
      fmt::join(framework_names(matrix), ", "), did_you_mean(word, known)));
}

std::string framework_of_package(const Matrix& matrix, std::string_view distribution) {
  const PackageRecord* record = first_record(matrix, [&](const PackageRecord& each) {
    return each.kind == PackageKind::framework && matches_any(each.distributions, distribution);
  });
  return record != nullptr ? record->name : "";
}

std::string family_of(const Matrix& matrix, std::string_view distribution) {
  const PackageRecord* record = first_record(matrix, [&](const PackageRecord& each) {
    return (each.kind == PackageKind::framework || each.companion != Companionship::none) &&
           (each.name == distribution || matches_any(each.distributions, distribution) ||
            matches_any(each.plugins, distribution));
  });
  if (record == nullptr) return "";
  return record->kind == PackageKind::framework ? record->name : record->extends;
}

bool is_gpu_package(const Matrix& matrix, std::string_view distribution) {
  return first_record(matrix, [&](const PackageRecord& each) {
           return each.kind != PackageKind::other &&
                  (matches_any(each.distributions, distribution) ||
                   matches_any(each.plugins, distribution) ||
                   matches_any(each.related, distribution));
         }) != nullptr;
}

bool is_framework_or_library(const Matrix& matrix, std::string_view distribution) {
  if (const PackageRecord* record = record_providing(matrix, distribution))
    return record->kind == PackageKind::framework || record->kind == PackageKind::library;
  return first_record(matrix, [&](const PackageRecord& each) {
           return each.kind == PackageKind::framework && (matches_any(each.plugins, distribution) ||
                                                          matches_any(each.related, distribution));
         }) != nullptr;
}

const PackageRecord* record_of_file(const Matrix& matrix, std::string_view path) {
  for (const PackageRecord* record :
       ordered_records(matrix, [](const PackageRecord& each) { return !each.files.empty(); })) {
    for (const std::string& pattern : record->files) {
      if (glob_match("*/" + pattern, path)) return record;
    }
  }
  return nullptr;
}

bool is_cuda_library(const Matrix& matrix, std::string_view path) {
  const std::string_view stem = parse_library_name(path).stem;
  return is_driver_library(path) ||
         std::ranges::any_of(matrix.rows<CudaLibraries>(), [&](const CudaLibraries& row) {
           return matches_any(row.files, stem);
         });
}

const LoadOrder* find_load_order(const PackageRecord& record,
                                 const std::optional<Version>& release) {
  const LoadOrder* found = nullptr;
  for (const LoadOrder& order : record.load_orders) {
    // A nightly of 2.10 loads as 2.10 does.
    if (!release || order.from <= release->truncated(3)) found = &order;
  }
  return found;
}

std::optional<int> first_cuda_without_suffix(const Matrix& matrix) {
  for (const CudaMajor& major : matrix.rows<CudaMajor>()) {
    if (!major.wheel_suffix) return major.cuda;
  }
  return std::nullopt;
}

bool has_wheel_suffix(const Matrix& matrix, int cuda_major) {
  const std::optional<int> first = first_cuda_without_suffix(matrix);
  return !first || cuda_major < *first;
}

void check_records(const Matrix& matrix) {
  matrix.rows<CudnnParts>();
  matrix.rows<CudaLibraries>();
  if (!std::ranges::is_sorted(matrix.rows<CudaMajor>(), {}, &CudaMajor::cuda))
    throw InputError("the matrix's table cuda_majors is not oldest first");
  std::set<std::string_view> names;
  for (const PackageRecord& record : matrix.rows<PackageRecord>()) {
    const std::string fault =
        names.insert(record.name).second ? fault_of_record(record, matrix) : "is there twice";
    if (!fault.empty())
      throw InputError(fmt::format("the package record '{}' {}", printable(record.name), fault));
  }
}

}  // namespace gpuvet
