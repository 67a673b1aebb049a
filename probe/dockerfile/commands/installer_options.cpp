#include "probe/dockerfile/commands/installer_options.hpp"

#include <algorithm>
#include <array>

#include "support/error.hpp"
#include "support/words.hpp"

namespace gpuvet {
namespace {

InstallerOptions options_on(const CommandLine& line) {
  static const std::map<std::string, std::string> other_spellings{
      {"index-url", "-i"}, {"find-links", "-f"},       {"constraint", "-c"},
      {"upgrade", "-U"},   {"ignore-installed", "-I"}, {"no-deps", "--no-dependencies"}};
  InstallerOptions options;
  for (const std::string& name : choosing_options()) {
    const auto other = other_spellings.find(name);
    const bool is_other = other != other_spellings.end() && line.has(other->second);
    const std::string spelling = is_other ? other->second : "--" + name;
    if (!line.has(spelling)) continue;
    std::vector<std::string>& values = options[name] = line.values(spelling);
    std::erase(values, "");
    if (values.empty() && is_flag_option(name)) values = {"true"};
  }
  return options;
}

}  // namespace

InstallerOptions options_of_step(const BuildStep& step, const CommandLine& line,
                                 Installer installer) {
  const InstallerSite site{.variables = step.variables,
                           .read_file = [&](const std::string& path) { return step.text_of(path); },
                           .working_folder = step.absolute("."),
                           .prefix = step.prefix_of("python"),
                           .stored = step.stage.pip_settings};
  try {
    return options_in_effect(installer, options_on(line), site);
  } catch (const InputError& error) {
    step.budget().spend(0);  // a file may be beyond us, but a spent budget ends the recipe
    step.unresolved(error.what());
    return options_on(line);
  }
}

bool apply_step_options(const BuildStep& step, const InstallerOptions& options,
                        InstallRequest& request) {
  apply_options(request, options);
  const auto has_unknown_value = [&](const char* name) {
    return options.contains(name) && std::ranges::any_of(options.at(name), is_unknown);
  };
  if (request.torch_backend != "auto" &&
      std::ranges::none_of(
          std::array{"index-url", "extra-index-url", "find-links", "torch-backend"},
          has_unknown_value)) {
    return false;
  }
  // That leaves the build open where PyTorch comes as a dependency too.
  request.torch_backend = "auto";
  const auto from_that_index = [](const Requirement& each) {
    return each.name.starts_with("torch");
  };
  // An extension such as torch-scatter leaves an installed PyTorch as it is.
  const bool may_replace_pytorch = std::ranges::any_of(request.requirements, [](auto& each) {
    return is_one_of(each.name, "torch torchvision torchaudio");
  });
  if (std::erase_if(request.requirements, from_that_index) == 0) return false;
  step.unresolved("which build of PyTorch this installs is decided only when it runs");
  return may_replace_pytorch;
}

}  // namespace gpuvet
