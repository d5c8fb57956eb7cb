// Strict reading of a JSON document. Every error is a BadInput that starts with the value's dotted path.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/case/formula.hpp"
#include "lib/case/json_file.hpp"

namespace semipic {

class InputObject;
using Names = std::vector<std::string_view>;

inline Names as_names(std::span<const std::string_view> words) { return {words.begin(), words.end()}; }

/// A value and its path. The document and the constants outlive it.
class Input {
 public:
  explicit Input(const Json& json, std::string path = {}, const Constants* constants = nullptr)
      : json_(&json), path_(std::move(path)), constants_(constants) {}

  const Json& json() const { return *json_; }
  const std::string& path() const { return path_; }
  bool is_text() const;
  bool is_list() const;
  bool is_object() const;
  /// True for the string `word` in any case, such as "auto".
  bool is_word(std::string_view word) const;

  /// A finite number, or a formula in the constants.
  double number() const;
  double number(double least, double most) const;
  double positive_number() const;
  /// A whole number, which may be written `1e3`, `4.0` or as a formula.
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  int count(int least, int most = std::numeric_limits<int>::max()) const {
    return static_cast<int>(integer(least, most));
  }
  /// Three numbers, or three counts.
  Real3 vector() const;
  Int3 counts(int least, int most = std::numeric_limits<int>::max()) const;
  /// A number, or a formula that may also use x, y and z.
  Formula profile() const;
  /// One that may use t as well.
  Formula timed_profile() const;
  /// One that may use the random draws as well.
  Formula random_profile() const;
  bool boolean() const;
  std::string text() const;
  /// The text in lower case.
  std::string word() const;
  /// The index of the word among `names`, whatever its case.
  std::size_t one_of(const Names& names) const;

  std::vector<Input> list() const;
  std::vector<Input> list(std::size_t size) const;
  /// An object with free keys, in the file's order.
  std::vector<std::pair<std::string, Input>> members() const;
  /// An object with no keys but `keys`. Any other is refused, with the nearest of them.
  InputObject object(const Names& keys) const;

  [[noreturn]] void fail(const std::string& reason) const;
  /// Fails with "expected ..., but found ...".
  [[noreturn]] void expected(const std::string& what) const;

 private:
  friend class InputObject;
  std::string path_of(std::string_view key) const;
  Input child(const Json& json, std::string_view key) const { return Input(json, path_of(key), constants_); }

  const Json* json_;
  std::string path_;
  const Constants* constants_;
};

/// An object whose keys have been checked.
class InputObject {
 public:
  std::optional<Input> find(std::string_view key) const;
  /// A required key.
  Input at(std::string_view key) const;
  /// Refuses those of `keys` that are present: they do not apply, for `reason`.
  void refuse(const Names& keys, const std::string& reason) const;

 private:
  friend class Input;
  explicit InputObject(Input input) : input_(std::move(input)) {}
  Input input_;
};

}  // namespace semipic
