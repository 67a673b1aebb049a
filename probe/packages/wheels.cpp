// https://packaging.python.org/en/latest/specifications/recording-installed-packages/

#include <algorithm>

#include "model/snapshot/cuda_suffix.hpp"
#include "model/snapshot/requirement.hpp"
#include "probe/packages/installed.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

namespace gpuvet {
namespace {

/// The values of one header of an e-mail style file.
std::vector<std::string_view> headers(std::string_view text, std::string_view label) {
  std::vector<std::string_view> values;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.empty() || line == "\r") break;  // the description follows
    if (line.starts_with(label)) values.push_back(trim(line.substr(label.size())));
  }
  return values;
}

void read_requirements(const Survey& survey, std::string_view metadata,
                       InstalledPackage& installed) {
  for (const std::string_view text : headers(metadata, "Requires-Dist:")) {
    std::string name = required_name(text);
    const bool offers_build =
        contains(text, "extra") && is_cuda_build_of(name, installed.package.name);
    if (offers_build || survey.is_gpu_package(name))
      installed.package.requirements.emplace_back(text);
    installed.dependencies.push_back(std::move(name));
  }
}

/// RECORD has a line "path,hash,size" for each of up to 20,000 files.
void read_recorded_files(const FileTree& tree, std::string_view record, const std::string& site,
                         bool repacked, InstalledPackage& installed) {
  // Time zones and licences have no ending either.
  constexpr std::int64_t smallest_program = 12'000;
  std::string_view last_module;
  while (!record.empty()) {
    const std::string_view line = record.substr(0, record.find('\n'));
    record.remove_prefix(std::min(line.size() + 1, record.size()));
    const std::string_view path = line.substr(0, line.find(','));
    if (const std::string_view module = path.substr(0, path.find('/')); module != last_module)
      installed.modules.emplace(last_module = module);
    if (path.ends_with(".py") || path.ends_with(".pyc") || path.ends_with(".h")) continue;
    if (path.ends_with(".fatbin")) installed.fatbins.push_back(normal_path(join_path(site, path)));
    const bool is_library = is_shared_library(tree, path);
    if (!is_library && path.ends_with(".pyd"))
      installed.foreign_modules.push_back(normal_path(join_path(site, path)));
    if (!is_library && !may_be_program(path)) continue;
    const std::vector<std::string_view> fields = split(trim(line), ',');
    if (fields.size() != 3) continue;
    const std::optional<std::int64_t> size = parse_integer(fields[2]);
    if (is_library && !repacked) {
      installed.libraries.push_back({normal_path(join_path(site, path)), size});
    } else if (is_library || size >= smallest_program) {
      installed.programs.push_back(normal_path(join_path(site, path)));
    }
  }
}

Installer installer_named(std::string_view name) {
  if (name == "uv") return Installer::uv;
  if (name.starts_with("Poetry")) return Installer::poetry;
  if (name == "conda") return Installer::conda;
  if (name == "debian" || name == "dpkg") return Installer::apt;
  return name == "rpm" ? Installer::rpm : Installer::pip;
}

std::optional<InstalledPackage> read_wheel(const Survey& survey, const std::string& site,
                                           const std::string& entry) {
  const std::string folder = join_path(site, entry);
  const bool egg = entry.ends_with(".egg-info");
  const std::string stem = entry.substr(0, entry.rfind('.'));
  const std::vector<std::string_view> fields = split(stem, '-');
  const std::string wheel = egg ? "" : survey.tree.text(folder + "/WHEEL").value_or("");
  const std::vector<std::string_view> tags = headers(wheel, "Tag:");
  Package package{.name = normalise_package_name(fields[0]),
                  .version = std::string(fields.size() > 1 ? fields[1] : ""),
                  .build = std::string(tags.empty() ? "" : tags[0]),
                  .path = site};
  // pip renames what it is removing to start with a tilde.
  if (entry.starts_with('~')) return std::nullopt;

  const std::string egg_file = survey.tree.is_file(folder) ? folder : folder + "/PKG-INFO";
  // An unreadable file of any other package is no reason to doubt the stack.
  const bool known = survey.is_gpu_package(package.name);
  const auto text_of = [&](const std::string& path) {
    return known ? survey.needed_text(path) : survey.tree.text(path);
  };
  const std::optional<std::string> metadata = text_of(egg ? egg_file : folder + "/METADATA");
  const std::optional<std::string> record = egg ? std::nullopt : text_of(folder + "/RECORD");
  if (!metadata && !record) return std::nullopt;  // the empty shell of an uninstalled package
  const std::string text = metadata.value_or("");
  if (const auto versions = headers(text, "Version:"); !versions.empty())
    package.version = versions[0];
  package.installer =
      site == "/usr/lib/python3/dist-packages"
          ? Installer::apt
          : installer_named(trim(survey.tree.text(folder + "/INSTALLER").value_or("")));
  // conda and the distributions rewrite libraries after RECORD was made.
  const bool repacked = package.installer == Installer::conda ||
                        package.installer == Installer::apt || package.installer == Installer::rpm;
  InstalledPackage installed{.package = std::move(package), .dist_infos = {folder}};
  read_requirements(survey, text, installed);
  if (record) read_recorded_files(survey.tree, *record, site, repacked, installed);
  return installed;
}

}  // namespace

std::vector<InstalledPackage> read_wheels(const Survey& survey, const std::string& site) {
  std::vector<InstalledPackage> installed;
  for (const std::string& entry : survey.tree.list(site)) {
    if (!entry.ends_with(".dist-info") && !entry.ends_with(".egg-info")) continue;
    if (auto found = read_wheel(survey, site, entry)) installed.push_back(std::move(*found));
  }
  return installed;
}

}  // namespace gpuvet
