#include "probe/dockerfile/commands/harmless.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "probe/dockerfile/commands/compilers.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

namespace gpuvet {
namespace {

/// They install nothing, whatever they are given.
constexpr std::string_view plain_programs =
    // The shell's own
    ": true false set shopt trap umask ulimit alias unalias exit return break continue wait sleep "
    "read local declare readonly typeset shift popd deactivate let getopts pwd kill export compgen "
    // Files and text
    "echo printf cat tee mkdir rmdir rm unlink ln cp mv touch chmod chown chgrp setfacl install ls "
    "du df stat file tree readlink realpath dirname basename mktemp mkfifo truncate sync sed awk "
    "gawk cut tr sort uniq head tail wc diff cmp paste comm seq yes date expr jq yq envsubst "
    "dos2unix iconv base64 md5sum sha1sum sha256sum sha512sum shasum gzip gunzip zcat bzip2 xz "
    "zstd bunzip2 unxz pigz rar unrar shyaml pv split shuf tac od xxd bc zip strip strings ldd "
    "readelf objdump patch rsync egrep fgrep whereis tput clear "
    // Users and the system's settings
    "useradd userdel usermod adduser deluser groupadd groupdel groupmod addgroup delgroup gpasswd "
    "passwd chpasswd chsh id whoami groups getent uname arch nproc hostname printenv free lscpu "
    "lsb_release locale locale-gen localedef update-locale dpkg-reconfigure debconf-set-selections "
    "update-alternatives alternatives update-ca-certificates update-ca-trust ldconfig fc-cache "
    "setcap systemctl service crontab unminimize ps pkill killall nc ping ip lspci mandb chattr "
    "timedatectl systemd-machine-id-setup dbus-uuidgen a2enmod a2ensite sshd nginx visudo "
    "_dockerfile_initialize_user_accounts.sh _dockerfile_setup_root_prefix.sh fix-permissions "
    "update-mime-database update-desktop-database "
    // Keys, repositories and downloads
    "apt-key apt-mark apt-cache add-apt-repository apt-add-repository dpkg-query dpkg-divert "
    "dpkg-architecture yum-config-manager gpg gpg2 gpgconf openssl ssh-keygen ssh-keyscan git "
    "git-lfs curl wget aria2c gdown huggingface-cli hf modelscope kaggle gsutil gcloud aws azcopy "
    "scp svn "
    // Tools that only report, check or set themselves up
    "ffmpeg ffprobe ccache sccache pytest ruff black flake8 mypy pre-commit jupyter playwright "
    "wheel conda-pack conda-unpack fnm volta pyenv nvm rustup corepack pybabel django-admin flask "
    "pip-compile protoc swig cython update-pciids msgfmt nvprune cuobjdump code-server wandb "
    "jupyter-lab jupyter-notebook nbstripout isort direnv tmux vim";

/// Other languages' tools, compilers and unpackers: they bring GPU code only if told to.
constexpr std::string_view general_tools =
    "npm npx yarn pnpm bun node deno go cargo rustc mvn gradle java gem bundle composer php apk "
    "clang clang++ autoreconf autoconf automake libtoolize pkg-config configure tar unzip 7z dpkg "
    "dpkg-deb rpm pipx";

/// They look for nvcc by themselves.
constexpr std::string_view build_generators = "cmake meson";

bool asks_only_for_help(Words words) {
  return words.back() == "--help" ||
         (words.size() == 2 && is_one_of(words[1], "--version -V version -h"));
}

/// cuda-keyring and cuda-repo-… only tell the package manager where NVIDIA's packages are.
bool mentions_gpu_software(const BuildStep& step, Words words) {
  return std::ranges::any_of(words, [&](const std::string& word) {
    return !contains(word, "-keyring") && !contains(word, "-repo") && step.mentions_gpu(word);
  });
}

bool is_harmless_make(BuildStep& step, Words words) {
  const CommandLine line(words.subspan(1), "-C|--directory -f|--file");
  const std::string name = line.has("-f") ? line.value("-f") : "Makefile";
  const std::string folder = step.absolute(line.has("-C") ? line.value("-C") : ".");
  if (!line.has("-f") && is_configured(step, folder)) return true;
  if (base_name(words[0]) == "ninja") return false;
  const std::optional<StageFile> file = step.stage.files.read(normal_path(join_path(folder, name)));
  if (!file) return false;
  step.stage.note_signs(file->text);
  static const RE2 runs_more(R"((?m)^-?include |\$\(MAKE\)|\.(?:sh|py)\b|\./)");
  return !step.mentions_gpu(file->text) && !may_install_packages(file->text) &&
         !RE2::PartialMatch(file->text, runs_more);
}

}  // namespace

bool is_plain_program(std::string_view program) { return is_one_of(program, plain_programs); }

bool is_harmless_command(BuildStep& step, Words words) {
  const std::string_view program = base_name(words[0]);
  // ./install is the project's own, and not that of coreutils.
  const bool is_own = contains(words[0], "/") && !parent_path(words[0]).ends_with("bin");
  // They set up a cloud's command line, or PostgreSQL's repository.
  for (const char* known :
       {"aws/install", "google-cloud-sdk/install.sh", "/apt.postgresql.org.sh"}) {
    if (words[0].ends_with(known)) return true;
  }
  if (is_own && program != "configure") return false;
  // A script that the recipe shows is followed, whatever it is called.
  if (words[0].starts_with('/') && step.text_of(words[0]) && program != "configure") return false;
  if (words.size() > 1 && is_one_of(fmt::format("{}:{}", program, words[1]),
                                    "rosdep:init rosdep:update ipython:profile ipython:kernel"))
    return true;
  if (is_plain_program(program) || asks_only_for_help(words)) return true;
  // They may link against CUDA's libraries, but compile no GPU code.
  if (is_one_of(program, "gcc g++ cc c++ ar ld")) return true;
  if (mentions_gpu_software(step, words)) return false;
  const bool generates = is_one_of(program, build_generators) && step.stage.image.nvcc.is_absent();
  if (generates || program == "configure") {
    const std::string folder = CommandLine(words, "-B").value("-B");
    step.stage.files.write(step.absolute(folder.empty() ? "Makefile" : folder + "/Makefile"), "");
  }
  return generates || is_one_of(program, general_tools) ||
         (is_one_of(program, "make ninja") && is_harmless_make(step, words));
}

bool only_downloads_data(const BuildStep& step, Words words) {
  return (contains(words[0], "download") ||
          (words.size() > 1 && words[1].starts_with("download"))) &&
         !mentions_gpu_software(step, words);
}

bool follow_package_command(BuildStep& step, Words words) {
  static const RE2 changes_software(
      R"((?i)install|setup|build|compile|up(?:date|grade)|sync|restore|\badd\b|launch|plugin)");
  const auto is_suspect = [](const std::string& word) {
    return is_unknown(word) || RE2::PartialMatch(word, changes_software);
  };
  if (std::ranges::any_of(words, is_suspect)) return false;
  const std::string name = normalise_package_name(words[0]);
  const auto provides = [&](const Requirement& each) {
    return name == each.name || name.starts_with(each.name + "-");
  };
  const auto installs_it = [&](const InstallRequest& request) {
    return std::ranges::any_of(request.requirements, provides);
  };
  // These exist to install or to run other programs.
  if (is_one_of(split(name, '-')[0],
                "pip uv hatch rye tox nox invoke scons conan cog ansible spack") ||
      !step.stage.has_gpu_packages())
    return false;
  for (const PythonEnvironment& environment : step.stage.image.software.environments) {
    if (std::ranges::none_of(environment.requests, installs_it)) continue;
    step.unresolved(fmt::format("`{}` is taken to install nothing", words[0]), GapImpact::never);
    return true;
  }
  return false;
}

bool is_unknown_release_of_plain_package(const BuildStep& step, const std::string& word) {
  const std::string name = word.substr(0, word.find_first_of("=<>~"));
  return is_unknown(word) && !is_unknown(name) && !contains(name, "/") && name != "python" &&
         !step.mentions_gpu(word);
}

bool is_harmless_profile(std::string_view path) {
  return path.starts_with("/etc/") || contains(path, "/etc/profile.d/") ||
         path.starts_with("/opt/ros/") ||
         is_one_of(base_name(path),
                   ".bashrc .bash_profile .profile .zshrc env .env nvm.sh enable "
                   "virtualenvwrapper.sh");
}

bool is_harmless_module(std::string_view module) {
  return is_one_of(split(module, '.')[0],
                   "ensurepip compileall site json zipfile pytest unittest nltk spacy unidic "
                   "playwright ipykernel jupyter django flask grpc_tools pipdeptree");
}

bool may_install_packages(std::string_view text) {
  static const RE2 installer(
      R"(\b(?:pip3?|uv|poetry|pdm|conda|mamba|micromamba|apt|apt-get)\b[\s\S]{0,80}?\b(?:install|sync|add)\b)"
      R"(|\b(?:setuptools|distutils|cpp_extension|run_pip)\b)",
      RE2::Latin1);
  return RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), installer);
}

bool python_may_install_packages(std::string_view text) {
  static const RE2 runs_programs(
      R"(\b(?:subprocess|system|popen|spawn\w*|exec\w*|run\w*|call|pip\.\w+|import pip|setuptools|distutils|cpp_extension)\b)",
      RE2::Latin1);
  return may_install_packages(text) &&
         RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), runs_programs);
}

bool is_tool_installer(std::string_view url) {
  static const RE2 known(
      R"((?:https?://)?(?:astral\.sh|bootstrap\.pypa\.io|install\.python-poetry\.org|pyenv\.run)"
      R"(|pdm-project\.org|pixi\.sh|micro\.mamba\.pm|repo\.anaconda\.com|repo\.continuum\.io)"
      R"(|sh\.rustup\.rs|(?:deb|rpm)\.nodesource\.com|bun\.sh|get\.pnpm\.io|code-server\.dev)"
      R"(|dot\.net|download\.calibre-ebook\.com|sdk\.cloud\.google\.com|tailscale\.com|deno\.land)"
      R"(|hf\.co/cli|huggingface\.co/cli|fnm\.vercel\.app|get\.volta\.sh|get\.helm\.sh|aka\.ms/InstallAzureCLIDeb)"
      R"(|starship\.rs|just\.systems|get\.docker\.com|cli\.github\.com|awscli\.amazonaws\.com)"
      R"(|rclone\.org|packagecloud\.io/install/repositories|(?:github|raw\.githubusercontent)\.com/)"
      R"((?:conda-forge/miniforge|nvm-sh|pyenv|python-poetry|pypa/get-pip|astral-sh|ohmyzsh|deluan/zsh-in-docker|Kitware/CMake))(?:/.*)?)");
  return RE2::FullMatch(std::string(url), known);
}

}  // namespace gpuvet
