// Vector profiles in a case file: three formulas, and sums of Fourier modes.
#include "lib/case/case_sections.hpp"

namespace semipic {
namespace {

FourierMode parse_mode(const Input& input) {
  const InputObject keys = input.object({"n", "cos", "sin", "phase"});
  FourierMode mode{keys.at("n").vector()};
  if (!keys.find("cos") && !keys.find("sin")) input.fail("a mode needs an amplitude, in \"cos\" or \"sin\"");
  if (const auto cosine = keys.find("cos")) mode.cosine = cosine->vector();
  if (const auto sine = keys.find("sin")) mode.sine = sine->vector();
  if (const auto phase = keys.find("phase")) mode.phase = phase->number();
  return mode;
}

}  // namespace

std::array<Formula, 3> parse_formulas(const Input& input) {
  const std::vector<Input> items = input.list(3);
  return {items[0].profile(), items[1].profile(), items[2].profile()};
}

VectorProfile parse_vector_profile(const Input& input, const Names& other_keys) {
  if (!input.is_object()) return {parse_formulas(input), {}};
  Names names{"profile", "modes"};
  names.insert(names.end(), other_keys.begin(), other_keys.end());
  const InputObject keys = input.object(names);
  VectorProfile profile;
  if (const auto formulas = keys.find("profile")) profile.formulas = parse_formulas(*formulas);
  if (const auto modes = keys.find("modes")) {
    for (const Input& mode : modes->list()) profile.modes.push_back(parse_mode(mode));
  }
  return profile;
}

}  // namespace semipic
