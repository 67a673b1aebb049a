// pip: https://pip.pypa.io/en/stable/cli/pip_install/#finding-packages
// uv: https://docs.astral.sh/uv/concepts/indexes/#searching-across-multiple-indexes

#include "compat/install/indexes.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "compat/install/resolver.hpp"
#include "compat/install/wheels.hpp"
#include "compat/packages/builds.hpp"
#include "compat/packages/releases.hpp"
#include "model/matrix/packages.hpp"
#include "support/text.hpp"

namespace gpuvet {

struct Indexes::Place {
  enum class Kind {
    /// The default index, or what is taken for a mirror of it.
    ordinary,
    /// One of PyTorch's, whose builds the matrix lists.
    listed,
    /// One for ROCm, nightlies or a CUDA that the matrix lacks.
    unlisted,
    /// PyTorch's page of all its builds.
    every_build,
    /// A folder or somebody else's index, which is taken not to hold a framework.
    other
  };
  Kind kind = Kind::ordinary;
  std::string address;
  std::string tag;
};

struct Indexes::Search {
  /// In order of priority.
  std::vector<Place> indexes;
  /// Every strategy adds their wheels to those of the indexes.
  std::vector<Place> pages;
  /// No place is known to hold it, so the default index stands in.
  bool is_presumed = false;
};

namespace {

/// https://github.com/pytorch/pytorch/issues/136939
constexpr std::string_view last_on_stable_page = "2.3.1";

/// Other projects name their indexes after CUDA and PyTorch too: …/dist/cu118/torch2.0/.
bool is_pytorchs_address(std::string_view address, std::string_view tag) {
  const std::string_view start = address.substr(0, address.find("/" + std::string(tag)));
  return contains(tag.empty() ? address : start, "pytorch") && !contains(address, "pytorch3d") &&
         !contains(address, "geometric");
}

bool looks_like_mirror(std::string_view address) {
  return address.empty() || address.ends_with("/simple") || address.ends_with("/simple/");
}

/// A folder or an index that is neither PyTorch's nor a mirror of the default one.
bool searches_foreign_place(const InstallRequest& request) {
  const auto is_foreign = [](const std::string& address) {
    return !looks_like_mirror(address) && !is_pytorchs_address(address, pytorch_index_tag(address));
  };
  return is_foreign(request.index) || std::ranges::any_of(request.extra_indexes, is_foreign) ||
         std::ranges::any_of(request.find_links, is_foreign);
}

/// A project's own index of PyTorch's builds shows which it holds by the label of the pin that is
/// sent there, or by its address. Empty if neither does.
std::string tag_of_own_index(const Requirement& requirement) {
  static const RE2 named(R"([/_-](cu1\d\d)(?:[/_-]|$))");
  std::string tag = requirement.specifiers.pinned().value_or(Version()).local_label();
  if (tag.empty()) RE2::PartialMatch(requirement.index, named, &tag);
  return tag;
}

/// The release of PyTorch that it is, or that it was built with: the oldest that it accepts.
std::optional<Version> torch_of(const PackageRelease& release, const Matrix& matrix) {
  if (release.package == "torch") return release.version;
  const SpecifierSet required = required_of(release, "torch");
  if (const std::optional<Version> pin = required.pinned()) return pin;
  for (const PackageRelease* torch : releases_of(matrix, "torch")) {
    if (!required.empty() && required.admits(torch->version)) return torch->version;
  }
  return std::nullopt;
}

/// Its wheels on PyTorch's indexes have a local label.
bool is_labelled(const Matrix& matrix, const std::string& name) {
  return is_pytorch_or_companion(matrix, name);
}

/// xformers is on those for CUDA too, with no label.
bool is_on_pytorch_indexes(const Matrix& matrix, const std::string& name) {
  return is_labelled(matrix, name) || name == "xformers";
}

Version with_label(const Version& version, const std::string& label) {
  return label.empty() || !version.local_label().empty() ? version
                                                         : Version(version.text() + "+" + label);
}

void sort_best_first(std::vector<Offer>& offers) {
  const auto rank = [](const Offer& offer) {
    return offer.release != nullptr ? std::optional(offer.release->version) : offer.version;
  };
  std::ranges::stable_sort(offers, [&](const Offer& one, const Offer& other) {
    // What is not known may be anything, and so may be the best.
    if (!rank(one) || !rank(other)) return !rank(one) && rank(other).has_value();
    if (*rank(one) != *rank(other)) return *rank(one) > *rank(other);
    if (!one.version || !other.version) return !one.version && other.version.has_value();
    return is_later_build(*one.version, *other.version);
  });
}

}  // namespace

bool is_built_for(const PackageRelease& release, const std::string& tag, const Matrix& matrix) {
  const std::optional<Version> torch = torch_of(release, matrix);
  if (!torch) return false;
  if (tag == "cpu") return is_labelled(matrix, release.package);
  return std::ranges::count(builds_of(matrix, "torch", *torch), tag, &FrameworkBuild::tag) > 0;
}

bool is_later_build(const Version& one, const Version& other) {
  return one != other ? one > other : one.local_label() > other.local_label();
}

Indexes::Search Indexes::search_for(const Requirement& requirement) const {
  using enum Place::Kind;
  const auto place_of = [&](const std::string& address, bool is_main) -> Place {
    const std::string tag = pytorch_index_tag(address);
    const bool is_pytorchs = is_pytorchs_address(address, tag) || (is_main && !tag.empty());
    if (!is_pytorchs || (tag.empty() && !contains(address, "/whl")))
      return {is_main || looks_like_mirror(address) ? ordinary : other};
    const auto holds = tag == "cpu" ? is_labelled : is_on_pytorch_indexes;
    if (!holds(matrix_, requirement.name)) return {other};
    const bool is_listed = tag == "cpu" || std::ranges::count(matrix_.rows<FrameworkBuild>(), tag,
                                                              &FrameworkBuild::tag) > 0;
    if (contains(address, "/nightly") || contains(address, "/test/"))
      return {unlisted, address, tag};
    return {tag.empty() ? every_build : is_listed ? listed : unlisted, address, tag};
  };
  Search search;
  if (!requirement.index.empty()) {
    search.indexes = {place_of(requirement.index, true)};
    const std::string tag = tag_of_own_index(requirement);
    if (search.indexes[0].kind == ordinary && !tag.empty() &&
        is_labelled(matrix_, requirement.name))
      search.indexes = {{unlisted, requirement.index, tag}};
  } else if (!request_.torch_backend.empty() && is_on_pytorch_indexes(matrix_, requirement.name)) {
    // "auto" goes by the driver of whichever machine runs the install.
    search.indexes = {request_.torch_backend == "auto"
                          ? Place{unlisted}
                          : place_of(pytorch_index(request_.torch_backend), true)};
  } else if (!request_.no_index) {
    for (const std::string& extra : request_.extra_indexes)
      search.indexes.push_back(place_of(extra, false));
    search.indexes.push_back(place_of(request_.index, true));
  }
  for (const std::string& page : request_.find_links) search.pages.push_back(place_of(page, false));
  if (request_.installer == Installer::pip && !request_.prereleases &&
      !requirement.specifiers.names_prerelease() &&
      search.indexes.size() + search.pages.size() > 1) {
    // pip passes over pre-releases while another index has a release.
    const auto is_nightly = [](const Place& each) { return contains(each.address, "/nightly"); };
    std::erase_if(search.indexes, is_nightly);
    std::erase_if(search.pages, is_nightly);
  }
  const auto is_other = [](const Place& each) { return each.kind == other; };
  std::erase_if(search.indexes, is_other);
  std::erase_if(search.pages, is_other);
  if (request_.installer == Installer::uv &&
      request_.index_strategy == IndexStrategy::first_index && !search.indexes.empty()) {
    search.indexes.resize(1);
  }
  // It comes from a folder, or from an index that is not known to hold it.
  search.is_presumed = search.indexes.empty() && search.pages.empty();
  if (search.is_presumed) search.indexes = {{request_.no_index ? unlisted : ordinary}};
  return search;
}

void Indexes::add_offers(const Place& place, const Requirement& requirement,
                         std::vector<Offer>& offers) const {
  using enum Place::Kind;
  const std::optional<Version> pin = requirement.specifiers.pinned();
  const std::string pinned_label = pin ? pin->local_label() : "";
  const bool labelled = is_labelled(matrix_, requirement.name);
  if (place.kind == unlisted) {
    Offer offer{.index = place.address};
    const bool tells_build = !place.tag.empty() || !pinned_label.empty() || !labelled;
    if (pin && tells_build) offer.version = with_label(*pin, labelled ? place.tag : "");
    if (pin) offer.release = find_release(matrix_, requirement.name, *pin);
    if (!offer.version || requirement.specifiers.admits(*offer.version)) offers.push_back(offer);
    return;
  }
  const std::string& tag = place.kind == every_build ? pinned_label : place.tag;
  for (const PackageRelease* release : releases_of(matrix_, requirement.name)) {
    if (!admits_release(requirement.specifiers, release->version) ||
        !is_installable(*release, python_, os_)) {
      continue;
    }
    if (place.kind == every_build && contains(place.address, "torch_stable") &&
        torch_of(*release, matrix_) > Version(last_on_stable_page)) {
      continue;
    }
    if (place.kind == every_build && tag.empty()) {
      // The label that sorts last wins, which is often ROCm's.
      if (labelled) offers.push_back({.release = release});
    } else if (place.kind == ordinary || is_built_for(*release, tag, matrix_)) {
      Version version = with_label(release->version, labelled ? tag : "");
      if (requirement.specifiers.admits(version))
        offers.push_back({std::move(version), release, place.address});
    }
  }
}

std::vector<Offer> Indexes::offers(const Requirement& requirement) const {
  if (!requirement.url.empty()) return {presumed(requirement, requirement.specifiers.pinned())};
  const Search search = search_for(requirement);
  const IndexStrategy strategy =
      request_.installer == Installer::uv ? request_.index_strategy : IndexStrategy::best_match;
  std::vector<Offer> all;
  std::vector<Offer> group;
  for (const Place& page : search.pages) add_offers(page, requirement, group);
  for (const Place& index : search.indexes) {
    add_offers(index, requirement, group);
    if (strategy == IndexStrategy::best_match) continue;
    sort_best_first(group);
    std::ranges::move(std::exchange(group, {}), std::back_inserter(all));
  }
  sort_best_first(group);
  std::ranges::move(group, std::back_inserter(all));
  return all;
}

Offer Indexes::presumed(const Requirement& requirement,
                        const std::optional<Version>& version) const {
  Offer offer;
  std::string tag = pytorch_index_tag(requirement.url);
  if (!tag.empty()) {
    offer.index = requirement.url;
  } else if (requirement.url.empty()) {
    const Search search = search_for(requirement);
    const std::vector<Place>& places = search.indexes.empty() ? search.pages : search.indexes;
    const auto own = std::ranges::find_if_not(places, &std::string::empty, &Place::address);
    if (own != places.end()) std::tie(offer.index, tag) = std::pair(own->address, own->tag);
  }
  if (!version) return offer;
  offer.version = with_label(*version, is_labelled(matrix_, requirement.name) ? tag : "");
  offer.release = find_release(matrix_, requirement.name, *version);
  return offer;
}

bool Indexes::may_be_on_none(const Requirement& requirement) const {
  return requirement.url.empty() && !request_.no_index && !searches_foreign_place(request_) &&
         search_for(requirement).is_presumed;
}

bool Indexes::may_hold_more(const Requirement& requirement) const {
  const std::string label = requirement.specifiers.pinned().value_or(Version()).local_label();
  const auto may_be_unlisted = [&](const Place& place) {
    if (!label.empty() && !place.tag.empty() && label != place.tag) return false;
    const std::optional<Version> cuda = cuda_in_label(place.tag);
    return place.kind == Place::Kind::every_build ||
           (cuda &&
            is_in_range(record_named(matrix_, "torch").releases.unlisted_cuda_builds, *cuda));
  };
  const Search search = search_for(requirement);
  return searches_foreign_place(request_) || std::ranges::any_of(search.indexes, may_be_unlisted) ||
         std::ranges::any_of(search.pages, may_be_unlisted);
}

}  // namespace gpuvet
