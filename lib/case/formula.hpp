// Formulas in named constants and the coordinates x, y and z.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "lib/core/profile.hpp"

namespace semipic {

using Constants = std::map<std::string, double>;

inline constexpr std::size_t most_formula_characters = 4096;

/// A number, or a checked formula of position.
struct Formula {
  double value = 0;     ///< if it is uniform
  std::string text;     ///< empty if it is uniform
  Vec3<bool> uses;      ///< the coordinates in `text`
  Constants constants;  ///< those in `text`
  std::string path;     ///< its key, for messages
  bool timed = false;   ///< it uses t
  bool random = false;  ///< it uses u1 to u4 or n1 to n4

  bool uniform() const { return text.empty(); }
  bool zero() const { return uniform() && value == 0; }
};

/// Throws BadInput, naming `path`, for bad syntax, an unknown name, or a uniform value that is not finite.
Formula compile_formula(const std::string& text, const Constants& constants, const std::string& path);
/// The same for a key that allows `t`.
Formula compile_timed_formula(const std::string& text, const Constants& constants, const std::string& path);
/// The same for a key that allows the random draws.
Formula compile_random_formula(const std::string& text, const Constants& constants, const std::string& path);
/// Throws BadInput for one that nests too deeply.
Profile profile_of(const Formula& formula);
/// The constants and coordinates that `text` refers to, whether or not they exist.
std::vector<std::string> names_in_formula(const std::string& text, const std::string& path);
/// True for a coordinate, `pi` or a function.
bool is_reserved_name(const std::string& name);

namespace formula {
Program program_of(const Formula& formula);
}

/// Evaluates a formula, on one thread at a time.
class Evaluator {
 public:
  explicit Evaluator(const Formula& formula);
  Evaluator(Evaluator&&) noexcept;
  ~Evaluator();

  double operator()(const Real3& position);

 private:
  struct Compiled;
  double value_;
  std::unique_ptr<Compiled> compiled_;
};

}  // namespace semipic
