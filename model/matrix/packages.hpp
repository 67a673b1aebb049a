#pragma once

// What is particular to one package: a file of data/packages, and a row of the table `packages`.
// docs/packages.md describes the fields. Distributions are named by shell patterns over PEP 503's
// normalised names.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/matrix/cause.hpp"
#include "model/matrix/load_orders.hpp"
#include "model/matrix/matrix.hpp"
#include "model/snapshot/requirement.hpp"
#include "model/snapshot/software.hpp"

namespace gpuvet {

/// An `other` has no GPU code and needs none, but brings or serves a package that does.
GPUVET_ENUM(PackageKind, framework, application, extension, library, other);

/// The file in which a framework describes its build, and the names of the values in it.
struct BuildFile {
  /// Relative to the framework's module.
  std::string path;
  std::string version;
  std::string cuda;
  std::string cudnn;
  /// Each holds True or a version in such a build, and False or None in any other.
  std::string is_cuda;
  std::string is_rocm;
  std::string is_xpu;
  GPUVET_FIELDS(path, version, cuda, cudnn, is_cuda, is_rocm, is_xpu)
};

/// How a framework is found among installed files.
struct InstalledLayout {
  /// The folder that `import` finds, and a file in it that only the real package has.
  std::string module;
  std::string landmark;
  /// The distributions that may own the folder, the likeliest first; by default the record's.
  std::vector<std::string> owners;
  /// Whether the folder counts with no distribution, as a source tree does.
  bool runs_from_source = false;
  BuildFile build_file;
  /// Relative to a site folder: where it keeps libraries that other packages may use too.
  std::string library_folder;
  /// A file of the module that only a CUDA build has.
  std::string cuda_landmark;
  /// The backend where neither a file nor the distribution's name gives one.
  std::optional<Backend> backend;
  /// Whether it requires the very CUDA and cuDNN that it was built against, or later ones.
  bool requires_its_build = false;
  GPUVET_FIELDS(module, landmark, owners, runs_from_source, build_file, library_folder,
                cuda_landmark, backend, requires_its_build)
};

/// How much must be known of a package: its name, its line in a listing, the whole listing, or
/// that it is yet to be installed.
GPUVET_ENUM(Sighting, mentioned, listed, fully_listed, requested);

/// Releases that the default index serves without CUDA.
struct CpuReleases {
  /// "windows" or "aarch64"; empty for any.
  std::string platform;
  SpecifierSet releases;
  /// Empty for any.
  std::string distribution;
  Sighting when = Sighting::mentioned;
  /// What to do, where no index has a CUDA build for the platform.
  std::string fix;
  GPUVET_FIELDS(platform, releases, distribution, when, fix)
};

/// Runs of a package's releases of which something holds; missing where it holds of none.
struct ReleaseRanges {
  /// The default build brings CUDA's libraries as wheels, and does not carry them inside.
  std::optional<SpecifierSet> default_build_uses_wheels;
  /// The same for the builds on its makers' own index.
  std::optional<SpecifierSet> index_builds_use_wheels;
  /// Its makers' conda channel built these from the same scripts as the wheels.
  std::optional<SpecifierSet> conda_builds_match_wheels;
  /// Its plugin has the version of the package that is imported, and not that of the runtime.
  std::optional<SpecifierSet> plugin_follows_front_end;
  /// It refuses a framework built for another minor release of CUDA.
  std::optional<SpecifierSet> needs_same_cuda_minor;
  /// Of CUDA: the builds for these may be published without being listed.
  std::optional<SpecifierSet> unlisted_cuda_builds;
  GPUVET_FIELDS(default_build_uses_wheels, index_builds_use_wheels, conda_builds_match_wheels,
                plugin_follows_front_end, needs_same_cuda_minor, unlisted_cuda_builds)
};

/// It links against cuDNN's major; checks its minor too; needs it for some models; or works
/// without.
GPUVET_ENUM(CudnnUse, linked, checked, some_models, optional);

/// Where it finds CUDA's libraries: by the loader's search alone; in NVIDIA's wheels before that;
/// or only in the copies that it brings.
GPUVET_ENUM(LibraryOrigin, system, wheels_first, own);

/// How a package follows its framework's releases: its makers publish the two together, on one
/// index; or each of its releases pins one of the framework's.
GPUVET_ENUM(Companionship, none, released_together, pinned);

GPUVET_ENUM(Tool, nvcc, c_compiler);

/// When some of a package's binaries load, where their names and contents cannot tell.
struct BinaryUse {
  /// A pattern for the end of their paths.
  std::string files;
  /// The package's releases that this describes.
  SpecifierSet releases;
  /// The compute capabilities, as ">=8.0,<9", on which the package cannot do without them. On any
  /// other GPU they are not judged.
  SpecifierSet gpus;
  /// The package does without them on every GPU.
  bool optional = false;
  /// Of files for several releases of CUDA, only that of the framework's own minor is tried.
  bool exact_cuda = false;
  /// What they are to the user: "default attention".
  std::string purpose;
  /// What else to do if they cannot run.
  std::string workaround;
  std::string source;
  GPUVET_FIELDS(files, releases, gpus, optional, exact_cuda, purpose, workaround, source)
};

/// The GPUs for which a package can compile its kernels as it runs, which no binary shows.
struct CompiledKernels {
  SpecifierSet releases;
  /// Compute capabilities, as ">=9,<12".
  SpecifierSet gpus;
  std::string source;
  GPUVET_FIELDS(releases, gpus, source)
};

struct PackageRecord : Sourced {
  static constexpr std::string_view table = "packages";

  std::string name;
  /// As its makers spell it; by default its name.
  std::string title;
  PackageKind kind = PackageKind::other;
  /// Orders the frameworks in reports, and a framework's companions by which pins which.
  int order = 100;
  /// What else people call it, in lower case.
  std::vector<std::string> aliases;
  /// Those that provide it; of several that are installed, the first says most about its build. By
  /// default, its name.
  std::vector<std::string> distributions;
  /// Those that give a framework its backend, which is in their names.
  std::vector<std::string> plugins;
  /// The CUDA of the plugin that an extra with no number installs.
  Version default_plugin_cuda;
  /// Other distributions that bear on it.
  std::vector<std::string> related;
  /// Distributions that install the same files as each other.
  std::vector<std::string> rivals;
  bool majors_coexist = false;
  /// The backend that a wheel's name implies without spelling it.
  std::map<std::string, Backend> backends;
  /// Patterns for the ends of the paths of its GPU binaries, where no package manager lists them.
  std::vector<std::string> files;

  /// The framework that it is built on.
  std::string extends;
  Companionship companion = Companionship::none;
  std::vector<Tool> run_time_tools;
  std::vector<BinaryUse> binaries;
  std::vector<CompiledKernels> compiles_for;

  InstalledLayout installed;
  std::vector<CpuReleases> cpu_releases;
  ReleaseRanges releases;
  CudnnUse cudnn = CudnnUse::linked;
  LibraryOrigin libraries = LibraryOrigin::system;
  /// Importing it first puts its CUDA libraries in reach of other frameworks.
  bool shares_libraries = false;
  /// Where it has NVRTC write machine code for every kernel: the variable that asks for PTX
  /// instead.
  std::string ptx_variable;
  /// A build serves one minor release of CUDA, and not its whole major.
  bool tied_to_cuda_minor = false;
  /// Each CUDA major has a distribution of its own, and conda has one build for it.
  bool distribution_per_cuda = false;
  /// Its plain name installs the build for the newest CUDA.
  bool defaults_to_newest_cuda = false;
  /// Its builds for x86-64 and Arm have the same GPU targets.
  bool same_targets_on_arm = false;
  /// With no GPU it computes on the CPU, and raises nothing.
  bool falls_back_to_cpu = false;
  /// How much it matters that CUDA's libraries are missing, where another framework is installed
  /// and this one may be meant for the CPU.
  Severity without_cuda = Severity::fail;
  /// Oldest first.
  std::vector<LoadOrder> load_orders;
  std::map<std::string, LoadStep> load_steps;
  /// The name of an embedded script of data/frameworks. A record cannot carry code.
  std::string check;

  GPUVET_FIELDS(name, title, kind, order, aliases, distributions, plugins, default_plugin_cuda,
                related, rivals, majors_coexist, backends, files, extends, companion,
                run_time_tools, binaries, compiles_for, installed, cpu_releases, releases, cudnn,
                libraries, shares_libraries, ptx_variable, tied_to_cuda_minor,
                distribution_per_cuda, defaults_to_newest_cuda, same_targets_on_arm,
                falls_back_to_cpu, without_cuda, load_orders, load_steps, check)
};

/// Fills in the defaults of `title` and `distributions`.
void read_custom(JsonValue json, PackageRecord& record);

bool matches_any(const std::vector<std::string>& patterns, std::string_view name);

/// Whether `range` is there and admits `version`.
bool is_in_range(const std::optional<SpecifierSet>& range, const Version& version);

/// The record of that very name, or null.
const PackageRecord* find_record(const Matrix& matrix, std::string_view name);

/// The same, or a record with no name that claims nothing.
const PackageRecord& record_named(const Matrix& matrix, std::string_view name);

/// The record of which `distribution` is one of the `distributions`, or null.
const PackageRecord* record_providing(const Matrix& matrix, std::string_view distribution);

/// The frameworks' records, in their order.
std::vector<const PackageRecord*> framework_records(const Matrix& matrix);
std::vector<std::string> framework_names(const Matrix& matrix);

/// The records that follow the releases of `framework`, each before those that it pins.
std::vector<const PackageRecord*> companions_of(const Matrix& matrix, std::string_view framework);

/// Whether its makers publish `package` together with `framework`, as torchvision with PyTorch.
bool is_released_with(const Matrix& matrix, std::string_view package, std::string_view framework);
bool is_pytorch_or_companion(const Matrix& matrix, std::string_view package);

/// How its makers spell it: "PyTorch" for "torch". A name with no record is returned as it is.
std::string package_title(const Matrix& matrix, std::string_view name);

/// "torch" for "pytorch", "tensorflow" for "tf"; a lower-case name that is no alias, as it is.
std::string usual_package_name(const Matrix& matrix, std::string_view name);

/// What --framework names: a record, by "PyTorch" and "tf" too, or else a distribution. Throws
/// InputError if it can be neither.
std::string parse_framework_name(const Matrix& matrix, std::string_view word);

/// Throws the InputError for a name that is neither known nor installed.
[[noreturn]] void refuse_framework_name(const Matrix& matrix, std::string_view word);

/// The framework that a distribution provides ("torch" for "pytorch-gpu"), or empty.
std::string framework_of_package(const Matrix& matrix, std::string_view distribution);

/// The framework that a distribution provides, plugs into or is a companion of, or empty.
std::string family_of(const Matrix& matrix, std::string_view distribution);

/// Whether some record says that this distribution bears on the GPU stack.
bool is_gpu_package(const Matrix& matrix, std::string_view distribution);

/// Whether a framework's or a library's record claims this distribution.
bool is_framework_or_library(const Matrix& matrix, std::string_view distribution);

/// The record whose `files` claim this path, or null.
const PackageRecord* record_of_file(const Matrix& matrix, std::string_view path);

/// Whether the file is one of CudaLibraries, or comes with the driver.
bool is_cuda_library(const Matrix& matrix, std::string_view path);

/// The newest if the release is unknown; null if the record has none.
const LoadOrder* find_load_order(const PackageRecord& record,
                                 const std::optional<Version>& release);

/// Whether the names of that CUDA's toolkit wheels end in -cu12 or the like.
bool has_wheel_suffix(const Matrix& matrix, int cuda_major);

/// The CUDA major of the toolkit's wheels whose names have no suffix, as far as the matrix knows.
std::optional<int> first_cuda_without_suffix(const Matrix& matrix);

/// Throws InputError for a record that is malformed, or that names what does not exist.
void check_records(const Matrix& matrix);

}  // namespace gpuvet
