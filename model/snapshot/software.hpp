#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/snapshot/fact.hpp"
#include "model/snapshot/libraries.hpp"
#include "model/snapshot/location.hpp"
#include "model/snapshot/nccl.hpp"
#include "model/snapshot/requirement.hpp"
#include "model/snapshot/version.hpp"

namespace gpuvet {

struct OperatingSystem {
  Fact<std::string> family;        // "linux", "windows" or "macos"
  Fact<std::string> distribution;  // ID of os-release
  Fact<std::string> release;       // VERSION_ID of os-release
  Fact<std::string> machine;       // "x86_64" or "aarch64"
  /// Absent on musl.
  Fact<Version> glibc;
  Fact<bool> in_container;
  GPUVET_FIELDS(family, distribution, release, machine, glibc, in_container)
};

GPUVET_ENUM(Installer, unknown, pip, uv, poetry, conda, pixi, apt, rpm, runfile);

struct Package {
  /// Normalised as in PEP 503.
  std::string name;
  /// As its installer spells it, which need not follow PEP 440.
  std::string version;
  Installer installer = Installer::unknown;
  /// conda's build string, or a wheel's tag.
  std::string build;
  /// The conda channel or package index.
  std::string channel;
  /// The folder it is installed in.
  std::string path;
  /// What it asks of other GPU packages, as written in its metadata.
  std::vector<std::string> requirements;
  /// Its files that are missing, and those whose size is not the recorded one.
  std::vector<std::string> missing_files;
  std::vector<std::string> altered_files;
  /// Other installed packages that claim one of its files.
  std::vector<std::string> overlaps;
  /// A copy earlier on the import path hides it.
  bool shadowed = false;
  std::optional<Location> location;
  /// The installed packages that ask for it, be it through an extra; missing if that is not known.
  std::optional<std::vector<std::string>> required_by;
  GPUVET_FIELDS(name, version, installer, build, channel, path, requirements, missing_files,
                altered_files, overlaps, shadowed, location, required_by)
};

/// A file that holds GPU code, needs a CUDA library or links against a framework, and is not itself
/// part of a framework or of CUDA.
struct GpuBinary {
  /// Where no package manager lists the file, the name of its record, or else its own.
  std::string package;
  std::string file;
  /// What built it; often the major alone.
  Fact<Version> cuda;
  /// Those of CUDA and of the framework that are nowhere to be found.
  std::vector<std::string> missing_libraries;
  std::vector<MissingSymbol> missing_symbols;
  Fact<std::vector<GpuCodeGroup>> gpu_code;
  /// The other libraries that are nowhere to be found, such as FFmpeg's.
  std::vector<std::string> missing_system_libraries;
  std::int64_t size = 0;
  /// Where all its package's GPU code starts at Hopper, a file of the package with Triton kernels,
  /// which may stand in on other GPUs.
  std::string triton_kernels;
  /// A renamed copy of libcuda that it starts CUDA through, in place of the host's.
  std::optional<LibraryCandidate> carried_driver;
  /// The NVRTC that it has write machine code, if it never asks which GPUs that one knows.
  std::optional<Version> nvrtc;
  /// The NVRTC that it has write PTX and nothing else, for the driver to compile.
  std::optional<Version> nvrtc_for_ptx;
  GPUVET_FIELDS(package, file, cuda, missing_libraries, missing_symbols, gpu_code,
                missing_system_libraries, size, triton_kernels, carried_driver, nvrtc,
                nvrtc_for_ptx)
};

GPUVET_ENUM(Backend, cuda, cpu, rocm, xpu);

struct Framework {
  /// The name of its record, as "torch"; for `inspect`, the file's name.
  std::string name;
  /// The distribution that provides it: "tensorflow-cpu", "cupy-cuda12x".
  std::string package;
  /// The folder that holds its Python package.
  std::string path;
  Fact<Version> version;
  Fact<Backend> backend;
  /// What it was built against, as against what will load.
  Fact<Version> cuda;
  Fact<Version> cudnn;
  Fact<Version> min_glibc;
  Fact<std::vector<GpuCodeGroup>> gpu_code;
  /// What the loader will do for it; unknown where there were no files to read.
  Fact<std::vector<NeededLibrary>> libraries;
  /// The files of other packages that link against it.
  std::vector<GpuBinary> extensions;
  std::optional<Location> location;
  GPUVET_FIELDS(name, package, path, version, backend, cuda, cudnn, min_glibc, gpu_code, libraries,
                extensions, location)
};

/// How uv treats a package that several indexes hold: it looks only at the first; it goes on to the
/// next when no release fits; or it takes the best of all, as pip always does.
GPUVET_ENUM(IndexStrategy, first_index, first_match, best_match);

/// One run of an installer that has yet to happen: a line of a Dockerfile, a requirements file or
/// a lock file. The matrix works out which packages and frameworks it would bring.
struct InstallRequest {
  Installer installer = Installer::pip;
  /// All of them, GPU packages or not, with their markers not yet evaluated.
  std::vector<Requirement> requirements;
  /// They narrow the version of a package, and install nothing.
  std::vector<Requirement> constraints;
  /// Empty for the installer's default.
  std::string index;
  /// Further indexes, or for conda the channels, in order of priority.
  std::vector<std::string> extra_indexes;
  /// The Python versions that the file allows.
  SpecifierSet python;
  /// Nothing is installed beyond `requirements`: a lock file, or --no-deps.
  bool locked = false;
  bool prereleases = false;
  /// Takes a newer release of what it names, even where the installed one meets the requirement.
  bool upgrade = false;
  /// Removes `requirements` instead.
  bool uninstall = false;
  std::optional<Location> location;
  std::vector<std::string> find_links;
  /// Only `find_links` are searched.
  bool no_index = false;
  IndexStrategy index_strategy = IndexStrategy::first_index;
  /// uv's --torch-backend: "cu126", "cpu" or "auto".
  std::string torch_backend;
  /// They replace every other requirement on their package, and install nothing.
  std::vector<Requirement> overrides;
  /// Further packages to upgrade; "*" stands for all.
  std::vector<std::string> upgraded;
  /// Takes no account of what is installed.
  bool reinstall = false;
  /// Why the installer would stop, once the matrix has shown that it would.
  std::string refusal;
  GPUVET_FIELDS(installer, requirements, constraints, index, extra_indexes, python, locked,
                prereleases, upgrade, uninstall, location, find_links, no_index, index_strategy,
                torch_backend, overrides, upgraded, reinstall, refusal)
};

/// Something that Triton needs in order to compile a kernel, and would not get.
struct MissingBuildTool {
  /// "compiler", "headers" or "cache".
  std::string tool;
  /// Where it was looked for.
  std::string path;
  /// The variable that chose that place, if any.
  std::string variable;
  /// A copy that the search does not reach, or why the cache cannot be written.
  std::string detail;
  GPUVET_FIELDS(tool, path, variable, detail)
};

struct PythonEnvironment {
  std::string prefix;
  std::string interpreter;
  /// What manages it, which decides how fixes are spelled.
  Installer installer = Installer::unknown;
  Fact<Version> python;
  /// The one that decides the verdict; findings in the others can only warn.
  bool active = true;
  /// In import order.
  std::vector<std::string> site_folders;
  /// Only the packages that bear on the GPU stack.
  std::vector<Package> packages;
  /// Whether a GPU package that is not in `packages` is known not to be installed.
  bool packages_complete = false;
  std::vector<Framework> frameworks;
  /// In the order in which they would run, on top of `packages`.
  std::vector<InstallRequest> requests;
  /// The distribution's own Python, which pip changes only if told to (PEP 668).
  bool externally_managed = false;
  /// Pieced together from what someone chose to show: a package that is not listed may be there,
  /// and one with no installer was only mentioned.
  bool partial = false;
  /// Those of its packages that link against no framework.
  std::vector<GpuBinary> binaries;
  /// The other packages that a fix must respect: those that ask for one of `packages`, and those
  /// that are named for one CUDA.
  std::vector<Package> dependents;
  std::vector<MissingBuildTool> missing_build_tools;
  GPUVET_FIELDS(prefix, interpreter, installer, python, active, site_folders, packages,
                packages_complete, frameworks, requests, externally_managed, partial, binaries,
                dependents, missing_build_tools)
};

struct Toolkit {
  std::string root;
  Fact<Version> version;
  Installer installer = Installer::unknown;
  /// Empty if it has no compiler.
  std::string nvcc;
  /// The one that a source build would use.
  bool active = false;
  /// Its nvcc is the first on PATH.
  bool on_path = false;
  /// The newest host compilers that its own headers accept.
  Fact<int> max_gcc;
  Fact<int> max_clang;
  std::optional<Location> location;
  GPUVET_FIELDS(root, version, installer, nvcc, active, on_path, max_gcc, max_clang, location)
};

struct Compiler {
  std::string name;  // "gcc", "clang" or "msvc"
  std::string path;
  Fact<Version> version;
  GPUVET_FIELDS(name, path, version)
};

struct CudnnInstall {
  std::string folder;
  Installer installer = Installer::unknown;
  Fact<Version> library_version;
  Fact<Version> header_version;
  std::optional<int> cuda_major;
  std::optional<Location> location;
  GPUVET_FIELDS(folder, installer, library_version, header_version, cuda_major, location)
};

struct Software {
  OperatingSystem os;
  Fact<std::vector<Toolkit>> toolkits;
  /// The one that nvcc would call.
  Fact<Compiler> host_compiler;
  /// Those installed beside it, such as g++-12.
  std::vector<Compiler> other_compilers;
  Fact<std::vector<CudnnInstall>> cudnn_installs;
  /// The system's own NVIDIA packages.
  std::vector<Package> system_packages;
  /// The search for libcuda.so.1 by a program with no search path of its own. Rules put the host's
  /// driver in the place of the `driver` candidates.
  Fact<NeededLibrary> libcuda;
  std::vector<PythonEnvironment> environments;
  Nccl nccl;
  /// Those of an image that lie outside every environment and toolkit.
  std::vector<GpuBinary> binaries;
  GPUVET_FIELDS(os, toolkits, host_compiler, other_compilers, cudnn_installs, system_packages,
                libcuda, environments, nccl, binaries)
};

}  // namespace gpuvet
