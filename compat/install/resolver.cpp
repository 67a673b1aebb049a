// Which solution an installer finds depends on the order in which it settles the packages.
// pip: https://pip.pypa.io/en/stable/topics/more-dependency-resolution/
// uv: https://docs.astral.sh/uv/reference/internals/resolver/#prioritization

#include "compat/install/resolver.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "compat/packages/builds.hpp"
#include "compat/packages/releases.hpp"
#include "model/matrix/packages.hpp"

namespace gpuvet {
namespace {

bool has_upper_bound(const SpecifierSet& range) {
  return std::ranges::any_of(range.clauses(), [](const SpecifierSet::Clause& clause) {
    return clause.comparison.starts_with('<') || clause.comparison == "~=" ||
           (clause.comparison == "==" && clause.wildcard);
  });
}

class Resolver {
 public:
  Resolver(const Problem& problem, const Matrix& matrix)
      : problem_(problem), matrix_(matrix), is_uv_(problem.request.installer == Installer::uv) {}

  Resolution run() {
    for (const bool older_too : {false, true}) {
      tries_unlisted_releases_ = older_too;
      steps_left_ = most_steps;
      do {
        reordered_ = false;
        if (extend({})) return {.chosen = std::move(solution_)};
      } while (reordered_);
    }
    return {.unmet = std::move(unmet_), .in_doubt = in_doubt_ || steps_left_ < 0};
  }

 private:
  /// Bounds the search of a file that has no solution.
  static constexpr int most_steps = 3000;

  struct Pick {
    std::string name;
    Offer offer;
    const std::vector<Requirement>* needs = nullptr;
  };
  using Picks = std::vector<Pick>;

  bool is_named(const std::string& name) const {
    return std::ranges::count(problem_.wanted, name, &Requirement::name) > 0 &&
           !problem_.brought.contains(name);
  }

  bool is_upgraded(const std::string& name) const {
    const InstallRequest& request = problem_.request;
    return (request.upgrade && is_named(name)) || matches_any(request.upgraded, name);
  }

  /// All that the request and `picks` ask of one package.
  Requirement asked_of(const std::string& name, const Picks& picks) const {
    const auto named = std::ranges::find(problem_.wanted, name, &Requirement::name);
    Requirement asked = named != problem_.wanted.end() ? *named : Requirement{.name = name};
    const auto narrow_by = [&](const std::vector<Requirement>& requirements) {
      for (const Requirement& each : requirements) {
        if (each.name == name) asked.specifiers.intersect(each.specifiers);
      }
    };
    for (const Pick& pick : picks) narrow_by(*pick.needs);
    if (std::ranges::count(problem_.overrides, name, &Requirement::name) > 0) asked.specifiers = {};
    narrow_by(problem_.overrides);
    narrow_by(problem_.constraints);
    return asked;
  }

  /// The offers for what the matrix may be too old or too young to list.
  void add_unlisted(const Requirement& asked, std::vector<Offer>& offers) const {
    const std::vector<const PackageRelease*> releases = releases_of(matrix_, asked.name);
    const std::optional<Version> pin = asked.specifiers.pinned();
    const bool is_listed = std::ranges::any_of(releases, [&](const PackageRelease* each) {
      return admits_release(asked.specifiers, each->version);
    });
    if (!is_listed || (pin && is_custom_build(*pin))) {
      if (offers.empty() && is_satisfiable(asked.specifiers))
        offers.push_back(problem_.indexes.presumed(asked, pin));
      return;
    }
    const PackageRecord& record = record_named(matrix_, asked.name);
    const bool is_listed_from_the_start = !framework_of_package(matrix_, asked.name).empty() ||
                                          record.companion == Companionship::released_together;
    if (!tries_unlisted_releases_ || is_listed_from_the_start) return;
    const SpecifierSet older("<" + releases.front()->version.text());
    if (overlap(older, asked.specifiers)) offers.emplace_back();
  }

  /// A request that pins Triton or NVIDIA's wheels holds PyTorch at the release that pins the same.
  bool contradicts_library_pins(const Offer& offer) const {
    if (offer.release == nullptr || offer.release->package != "torch" || problem_.request.locked)
      return false;
    const bool is_default_build = offer.version && offer.version->local_label().empty();
    const auto contradicts = [&](const Requirement& pin) {
      const bool is_library =
          pin.name == "triton" || (is_default_build && pin.name.starts_with("nvidia-"));
      if (!is_library || !pin.marker.empty()) return false;
      return !overlap(required_of(*offer.release, pin.name), pin.specifiers);
    };
    return std::ranges::any_of(problem_.request.requirements, contradicts) ||
           std::ranges::any_of(problem_.constraints, contradicts);
  }

  const std::vector<Offer>& offers_for(const Requirement& asked) {
    const auto [known, is_new] = offers_.try_emplace({asked.text(), tries_unlisted_releases_});
    std::vector<Offer>& offers = known->second;
    if (!is_new) return offers;
    offers = problem_.indexes.offers(asked);
    // Where they rule out every release that the request admits, the rules on packages say so.
    const auto is_ruled_out = [&](const Offer& each) { return contradicts_library_pins(each); };
    add_unlisted(asked, offers);
    if (std::ranges::any_of(offers, is_ruled_out) &&
        !std::ranges::all_of(problem_.indexes.offers(asked_of(asked.name, {})), is_ruled_out)) {
      std::erase_if(offers, is_ruled_out);
    }
    const std::optional<PresentPackage> present = problem_.present(asked.name);
    if (!present || problem_.request.reinstall) return offers;
    const Offer kept{.version = present->version,
                     .release = present->version
                                    ? find_release(matrix_, asked.name, *present->version)
                                    : nullptr,
                     .installed = true};
    if (!meets(kept, asked.specifiers)) return offers;
    // An upgrade keeps what is installed only where no index has anything later.
    const auto place = std::ranges::find_if(offers, [&](const Offer& each) {
      if (!is_upgraded(asked.name)) return true;
      return kept.version && each.version && !is_later_build(*each.version, *kept.version);
    });
    offers.insert(place, kept);
    return offers;
  }

  const std::vector<Requirement>* needs_of(const Requirement& asked, const Offer& offer) {
    const auto [known, is_new] = needs_.try_emplace({asked.name, offer.release, offer.installed});
    if (!is_new || problem_.request.locked) return &known->second;
    std::optional<std::vector<Requirement>> own;
    if (offer.installed) own = problem_.present(asked.name).value().requirements;
    if (!own && offer.release != nullptr) own = dependencies_of(*offer.release, asked.extras);
    known->second = own.value_or(std::vector<Requirement>());
    std::erase_if(known->second,
                  [&](const Requirement& each) { return releases_of(matrix_, each.name).empty(); });
    return &known->second;
  }

  /// The package to settle next; nothing once all are settled.
  std::optional<Requirement> next_open(const Picks& picks) const {
    std::vector<std::string> names;
    const auto meet = [&](const std::vector<Requirement>& requirements) {
      for (const Requirement& each : requirements) {
        if (std::ranges::count(picks, each.name, &Pick::name) +
                std::ranges::count(names, each.name) ==
            0)
          names.push_back(each.name);
      }
    };
    meet(problem_.wanted);
    for (const Pick& pick : picks) meet(*pick.needs);
    std::vector<Requirement> open;
    open.reserve(names.size());
    for (const std::string& name : names) open.push_back(asked_of(name, picks));
    const auto first = std::ranges::min_element(open, {}, [&](const Requirement& each) {
      const bool goes_early =
          is_uv_ ? losers_.contains(each.name) : has_upper_bound(each.specifiers);
      const bool goes_late = !goes_early && winners_.contains(each.name);
      return std::tuple(each.url.empty(), !each.specifiers.pinned(), !goes_early, goes_late);
    });
    return first == open.end() ? std::nullopt : std::optional(*first);
  }

  void note_conflict(const std::string& loser, const std::string& winner) {
    if (++losses_[loser] == uv_conflicts_before_reordering) losers_.insert(loser);
    if (++wins_[winner] != uv_conflicts_before_reordering) return;
    winners_.insert(winner);
    reordered_ = true;
  }

  /// Whether the last of `picks` can stay. pip drops an earlier pick that is in its way, and
  /// settles that package anew; uv keeps the earlier one.
  bool admit_last(Picks& picks) {
    const Pick last = picks.back();
    for (const Requirement& need : *last.needs) {
      const Requirement asked = asked_of(need.name, picks);
      const auto earlier = std::ranges::find(picks, need.name, &Pick::name);
      if (earlier != picks.end() && meets(earlier->offer, asked.specifiers)) continue;
      if (earlier != picks.end() && is_uv_) {
        note_conflict(last.name, need.name);
        note_unmet(asked);
        return false;
      }
      if (offers_for(asked).empty()) {
        note_unmet(asked);
        return false;
      }
      if (earlier != picks.end()) picks.erase(earlier);
    }
    return true;
  }

  void note_unmet(const Requirement& asked) {
    if (!unmet_) unmet_ = asked;
    // Pins that contradict each other are met nowhere.
    if (!in_doubt_ && is_satisfiable(asked.specifiers))
      in_doubt_ = problem_.indexes.may_hold_more(asked) && offers_for(asked).empty();
  }

  bool extend(const Picks& picks) {
    const std::optional<Requirement> asked = next_open(picks);
    if (!asked) {
      for (const Pick& pick : picks) solution_[pick.name] = pick.offer;
      return true;
    }
    const std::vector<Offer>& offers = offers_for(*asked);
    if (offers.empty()) note_unmet(*asked);
    for (const Offer& offer : offers) {
      if (reordered_ || --steps_left_ < 0) break;
      Picks more = picks;
      more.push_back({asked->name, offer, needs_of(*asked, offer)});
      if (admit_last(more) && extend(more)) return true;
    }
    return false;
  }

  const Problem& problem_;
  const Matrix& matrix_;
  bool is_uv_;
  bool tries_unlisted_releases_ = false;
  int steps_left_ = 0;
  std::map<std::pair<std::string, bool>, std::vector<Offer>> offers_;
  std::map<std::tuple<std::string, const PackageRelease*, bool>, std::vector<Requirement>> needs_;
  std::map<std::string, int> losses_;
  std::map<std::string, int> wins_;
  std::set<std::string> losers_;
  std::set<std::string> winners_;
  bool reordered_ = false;
  std::map<std::string, Offer> solution_;
  std::optional<Requirement> unmet_;
  bool in_doubt_ = false;
};

}  // namespace

bool meets(const Offer& offer, const SpecifierSet& range) {
  if (offer.version) return range.admits(*offer.version);
  if (offer.release != nullptr) return admits_release(range, offer.release->version);
  return !offer.installed || !range.pinned();
}

bool admits_release(const SpecifierSet& specifiers, const Version& version) {
  if (specifiers.admits(version)) return true;
  return std::ranges::any_of(specifiers.clauses(), [&](const SpecifierSet::Clause& clause) {
    return !clause.version.local_label().empty() && clause.version == version &&
           specifiers.admits(clause.version);
  });
}

std::vector<Requirement> dependencies_of(const PackageRelease& release,
                                         const std::vector<std::string>& extras) {
  std::vector<Requirement> dependencies;
  const auto add = [&](const std::vector<std::string>& lines) {
    for (const std::string& line : lines) dependencies.push_back(parse_requirement(line));
  };
  add(release.requirements);
  for (const std::string& extra : extras) {
    if (release.extras.contains(extra)) add(release.extras.at(extra));
  }
  return dependencies;
}

Resolution resolve(const Problem& problem, const Matrix& matrix) {
  return Resolver(problem, matrix).run();
}

}  // namespace gpuvet
