#include "compat/plan/remedy.hpp"

#include <algorithm>

#include "compat/fixes/changed_stack.hpp"
#include "compat/fixes/dependencies.hpp"
#include "compat/fixes/leftovers.hpp"
#include "compat/host/usable_gpus.hpp"
#include "model/matrix/packages.hpp"
#include "model/snapshot/cuda_suffix.hpp"
#include "support/text.hpp"
#include "support/wording.hpp"

namespace gpuvet {
namespace {

constexpr std::size_t most_trials = 40;

/// One option for each part of the stack.
struct Combination {
  std::vector<const Move*> moves;
  int cost = 0;
};

std::vector<Combination> cheapest_combinations(const std::vector<Moves>& parts) {
  std::vector<Combination> all(1);
  for (const Moves& part : parts) {
    std::vector<Combination> longer;
    for (const Combination& start : all) {
      for (const Move& move : part.options) {
        longer.push_back({start.moves, start.cost + move.cost});
        longer.back().moves.push_back(&move);
      }
    }
    std::ranges::stable_sort(longer, {}, &Combination::cost);
    all = std::move(longer);
    all.resize(std::min(all.size(), most_trials * most_trials));
  }
  return all;
}

/// Whether the rule's own commands are to be part of the remedy. Those that choose between
/// frameworks, their companions or CUDA's majors see too little of the stack.
bool mends_itself(const Finding& fault) {
  using enum Cause;
  if (fault.cause == package_conflict) {
    return fault.rule == "overlapping-frameworks" ||
           (fault.severity == Severity::warn && fault.rule != "overlapping-libraries");
  }
  // Where only a stray NVRTC is too new for the driver, the framework can stay.
  return !fault.needs_plan && fault.cause != extension_mismatch &&
         (fault.cause != driver_too_old || fault.rule == "nvrtc-fits");
}

/// Another release of that package may well lack the same library, so it calls for no move.
bool is_packages_own_lack(const Finding& fault) {
  return fault.cause == Cause::library_missing && !fault.package.empty();
}

/// "Install A." and "Install B." make "Install A and B."
void add_sentence(std::vector<std::string>& sentences, const std::string& sentence) {
  constexpr std::string_view verb = "Install ";
  const auto is_plain = [&](const std::string& text) {
    return text.starts_with(verb) && text.find(". ") == std::string::npos;
  };
  if (!sentences.empty() && is_plain(sentences.back()) && is_plain(sentence)) {
    sentences.back().pop_back();
    sentences.back() += " and " + sentence.substr(verb.size());
  } else if (!sentence.empty()) {
    sentences.push_back(sentence);
  }
}

class RemedyFinder {
 public:
  RemedyFinder(const Evidence& evidence, const TrialBench& bench, const RemedyRequest& request)
      : evidence_(evidence),
        bench_(bench),
        request_(request),
        environment_(evidence.snapshot.software.environments.front()) {
    std::ranges::copy_if(bench.faults(), std::back_inserter(faults_), [&](const Finding& fault) {
      return is_package_fault(fault, environment_) && can_plan_for(fault) &&
             !(request.is_ignored && request.is_ignored(fault));
    });
  }

  RemedySearch run() {
    if (faults_.empty()) return {};
    needs_ = needs_in(environment_, evidence_);
    // Most faults of a library need no more than its rule's own fix.
    consider({});
    if (best_ && best_->cured.size() == faults_.size()) return {std::move(best_)};
    std::vector<Finding> reasons = faults_;
    std::erase_if(reasons, is_packages_own_lack);
    if (reasons.empty()) return {std::move(best_), std::move(obstacle_)};
    obstacle_.clear();
    for (const Framework& framework : environment_.frameworks)
      parts_.push_back(framework_moves(framework, reasons, request_.limits, evidence_));
    parts_.push_back(sibling_moves(reasons, request_.limits, evidence_));
    std::size_t trials = 0;
    for (const Combination& combination : cheapest_combinations(parts_)) {
      if (!is_worth_trying(combination)) continue;
      consider(combination);
      if (++trials == most_trials || (best_ && best_->cured.size() == faults_.size())) break;
    }
    for (const Moves& part : parts_) {
      if (obstacle_.empty() && is_blamed(part)) obstacle_ = part.obstacle;
    }
    return {std::move(best_), std::move(obstacle_)};
  }

 private:
  /// With no GPU or no driver to plan for, the newest build would be a guess.
  bool can_plan_for(const Finding& fault) const {
    const Host& host = evidence_.snapshot.host;
    if (fault.cause == Cause::gpu_unsupported) return !compute_capabilities(host).empty();
    return (fault.cause != Cause::driver_too_old && fault.cause != Cause::ptx_too_new) ||
           host.driver.release().is_present();
  }

  bool is_blamed(const Moves& part) const {
    return std::ranges::count(faults_, part.framework, &Finding::framework) > 0;
  }

  /// What the driver cannot run must be replaced, whatever else is.
  bool is_worth_trying(const Combination& combination) const {
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      const std::string& framework = parts_[index].framework;
      const bool must_go = std::ranges::any_of(faults_, [&](const Finding& fault) {
        return fault.cause == Cause::driver_too_old &&
               (framework.empty() ? cuda_major_in_name(fault.package) > 0
                                  : fault.package.empty() && fault.framework == framework);
      });
      const auto replaces = [&](const Move& move) {
        return framework.empty() ? !move.change.empty() : move.replaces_framework;
      };
      if (must_go && !replaces(*combination.moves[index]) &&
          std::ranges::any_of(parts_[index].options, replaces)) {
        return false;
      }
    }
    return std::ranges::any_of(combination.moves, [](auto* move) { return !move->change.empty(); });
  }

  /// The rules' own fixes, for what the moves leave in place.
  void add_mends(const Combination& combination, Remedy& remedy,
                 std::vector<std::string>& sentences) const {
    for (const Finding& fault : faults_) {
      if (!mends_itself(fault)) continue;
      PackageChange mend = change_made_by(fault.fix.commands, environment_);
      for (std::size_t index = 0; index < combination.moves.size(); ++index) {
        if (!combination.moves[index]->replaces_framework ||
            parts_[index].framework != fault.framework) {
          continue;
        }
        mend.install.clear();
        std::erase_if(mend.reinstall, [&](const std::string& name) { return mend.removes(name); });
        mend.remove.clear();
      }
      if (mend.empty()) continue;
      remedy.change.merge(mend);
      if (std::ranges::count(sentences, fault.fix.summary) == 0)
        sentences.push_back(fault.fix.summary);
    }
  }

  /// A library may be missing because a package that another one asks for is.
  void add_missing_wheels(PackageChange& change, std::vector<std::string>& sentences) const {
    const bool lacks_library = std::ranges::any_of(faults_, [](const Finding& fault) {
      return fault.cause == Cause::library_missing || fault.cause == Cause::extension_mismatch;
    });
    if (!lacks_library || !environment_.packages_complete) return;
    for (const Need& need : needs_) {
      const std::string& name = need.wanted.name;
      if (need.optional || find_any_package(environment_, name) != nullptr ||
          change.installs(name) != nullptr || !is_gpu_package(evidence_.matrix, name) ||
          !family_of(evidence_.matrix, name).empty()) {
        continue;
      }
      change.merge({.install = {{name, need.wanted.extras, need.wanted.specifiers}}});
      if (sentences.empty()) sentences.emplace_back("Install what is missing.");
    }
  }

  /// An installer looks only at the pins of the packages that it is asked for.
  void honour_pins(PackageChange& change) const {
    for (Requirement& wanted : change.install) {
      if (wanted.specifiers.pinned()) continue;
      for (const Need& need : needs_) {
        const std::string& asker = need.asker->name;
        if (need.wanted.name == wanted.name && !change.removes(asker) &&
            change.installs(asker) == nullptr) {
          narrow_to(wanted.specifiers, need.wanted.specifiers);
        }
      }
    }
  }

  Remedy assemble(const Combination& combination) const {
    Remedy remedy;
    std::vector<std::string> sentences;
    bool replaces_framework = false;
    for (const Move* move : combination.moves) {
      remedy.change.merge(move->change);
      remedy.is_guess = remedy.is_guess || move->is_guess;
      replaces_framework = replaces_framework || move->replaces_framework;
      add_sentence(sentences, move->summary);
    }
    remedy.moves_packages = !remedy.change.empty();
    add_mends(combination, remedy, sentences);
    if (!replaces_framework) add_missing_wheels(remedy.change, sentences);
    const Snapshot changed = after_change(evidence_.snapshot, remedy.change, evidence_.matrix);
    clear_leftovers(remedy.change, evidence_, {changed, evidence_.matrix, evidence_.question});
    honour_pins(remedy.change);
    // A framework's sentence adds nothing to a package's that says what is missing.
    if (std::ranges::any_of(sentences,
                            [](auto& each) { return contains(each, "NVIDIA's wheels"); }))
      std::erase(sentences, "Install what is missing.");
    if (sentences.empty()) {
      sentences.emplace_back(
          "Remove the builds that nothing needs, and reinstall the others: they share files.");
    }
    remedy.summary = join_present(sentences, " ");
    return remedy;
  }

  static std::pair<std::ptrdiff_t, std::size_t> worth(const Remedy& remedy) {
    return {std::ranges::count(remedy.cured, Severity::fail, &Finding::severity),
            remedy.cured.size()};
  }

  void consider(const Combination& combination) {
    Remedy remedy = assemble(combination);
    if (remedy.change.empty() ||
        std::ranges::count(request_.failed_commands, commands_for(remedy.change, environment_))) {
      return;
    }
    const Trial trial = bench_.run(remedy.change);
    std::string harm = trial.harm;
    // Where the driver must change all the same, that cures the rest too.
    for (const Finding& fault : trial.faults) {
      if (harm.empty() && remedy.moves_packages && fault.cause == Cause::driver_too_old &&
          fault.severity == Severity::fail) {
        harm = fault.summary;
      }
    }
    if (!harm.empty()) {
      if (obstacle_.empty()) obstacle_ = harm;
      return;
    }
    std::ranges::copy_if(faults_, std::back_inserter(remedy.cured), [&](const Finding& fault) {
      return trial.cures(fault) &&
             !(is_packages_own_lack(fault) && remedy.change.installs(fault.package) != nullptr);
    });
    if (!remedy.cured.empty() && (!best_ || worth(remedy) > worth(*best_)))
      best_ = std::move(remedy);
  }

  const Evidence& evidence_;
  const TrialBench& bench_;
  const RemedyRequest& request_;
  const PythonEnvironment& environment_;
  std::vector<Finding> faults_;
  std::vector<Need> needs_;
  std::vector<Moves> parts_;
  std::optional<Remedy> best_;
  std::string obstacle_;
};

}  // namespace

bool Remedy::cures(const Finding& fault) const {
  return std::ranges::any_of(cured, [&](const Finding& each) {
    return is_same_trouble(each, fault) && (each.rule == fault.rule || fault.witnessed);
  });
}

bool is_package_fault(const Finding& fault, const PythonEnvironment& environment) {
  using enum Cause;
  if (fault.severity == Severity::info || fault.environment != environment.prefix) return false;
  // Which GPUs another release of a package has code for is not known.
  if (!fault.package.empty() && (fault.cause == gpu_unsupported || fault.cause == ptx_too_new))
    return false;
  if (fault.needs_plan || !change_made_by(fault.fix.commands, environment).empty()) return true;
  return fault.severity == Severity::fail && !fault.variable_change &&
         (fault.cause == extension_mismatch || fault.cause == package_conflict ||
          (!fault.package.empty() &&
           (fault.cause == driver_too_old || fault.cause == library_missing)));
}

RemedySearch find_remedy(const Evidence& evidence, const TrialBench& bench,
                         const RemedyRequest& request) {
  return RemedyFinder(evidence, bench, request).run();
}

}  // namespace gpuvet
