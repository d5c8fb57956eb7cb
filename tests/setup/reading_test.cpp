// From bytes to a Case: files as people save them, formulas, overrides, and a refusal for every slip.
#include <cmath>
#include <functional>
#include <locale>
#include <nlohmann/json.hpp>
#include <numbers>

#include "lib/case/case.hpp"
#include "lib/case/physics_changes.hpp"
#include "lib/core/error.hpp"
#include "lib/core/formula_program.hpp"
#include "lib/load/survey.hpp"
#include "tests/setup/changed_case.hpp"
#include "tests/support/catch.hpp"

namespace semipic {
namespace {

using Pointer = Json::json_pointer;

Json every_key() { return read_json_file(SEMIPIC_SOURCE_DIR "/tests/setup/every_key.json"); }

/// The message of the BadInput that `action` throws.
std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const BadInput& error) {
    return error.what();
  }
  return "accepted";
}

std::string refusal_of_text(const std::string& text) {
  return refusal([&] { parse_case(parse_json(text, "file")); });
}

std::string warnings_of(const Changes& changes) {
  std::string all;
  for (const std::string& warning : survey_case(changed(changes)).warnings) all += warning;
  return all;
}

double value_of(const std::string& formula) { return compile_formula(formula, {}, "key").value; }

std::vector<Pointer> places_in(const Json& node, const Pointer& at = Pointer()) {
  std::vector<Pointer> places;
  if (!node.is_structured()) return places;
  for (const auto& item : node.items()) {
    places.push_back(at / item.key());
    for (const Pointer& place : places_in(item.value(), at / item.key())) places.push_back(place);
  }
  return places;
}

std::string dotted(const Pointer& place) {
  std::string path = place.to_string().substr(1);
  std::replace(path.begin(), path.end(), '/', '.');
  return path;
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  REQUIRE(text.find(from) != std::string::npos);
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string utf16(const std::string& latin1, bool big_endian) {
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : latin1) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

TEST_CASE("the resolved case keeps every value, and parses to itself") {
  const Json given = every_key();
  const Json resolved = resolved_json(parse_case(given));
  CHECK(resolved_json(parse_case(parse_json(resolved.dump(), "resolved"))) == resolved);
  const Changes rewritten{"$schema", "constants.k", "grid.length.0", "species.1.thermal_speed"};
  for (const Pointer& place : places_in(given)) {
    const std::string path = dotted(place);
    if (given[place].is_structured() || std::count(rewritten.begin(), rewritten.end(), path) > 0) continue;
    if (path.starts_with("diagnostics.2.modes.x")) continue;  // a range becomes a list
    CAPTURE(path);
    CHECK(resolved.at(place) == given[place]);
  }
  CHECK(resolved["constants"]["k"] == std::numbers::pi);
  CHECK(resolved["species"][1]["particles_per_cell"] == 8);
  const Changes others{"smoothing.stencil=27", "guards.energy_drift=off", "initial_state=/a b/s.h5"};
  CHECK(resolved_json(parse_case(resolved_json(changed(others)))) == resolved_json(changed(others)));
}

TEST_CASE("an input that lacks any key with a default has the physics of one that names the default") {
  const Json full = resolved_json(changed({}));
  for (const char* place : {"/smoothing", "/time/theta", "/grid/boundaries/y", "/fields/B_external", "/shape",
                            "/seed", "/species/1/loading", "/output"}) {
    CAPTURE(place);
    Json older = full;
    older.at(Pointer(place).parent_pointer()).erase(Pointer(place).back());
    CHECK(physics_changes(older, full).empty());
  }
  Json older = full;
  older.erase("smoothing");
  CHECK(physics_changes(older, resolved_json(changed({"smoothing.passes=2"}))) ==
        Changes{"smoothing.passes was 0 and is now 2"});
}

TEST_CASE("every key is refused by its path when misspelt or repeated") {
  const Json clean = every_key();
  for (const Pointer& place : places_in(clean)) {
    if (clean[place.parent_pointer()].is_array()) continue;
    const std::string& key = place.back();
    CAPTURE(dotted(place));
    Json misspelt = clean;
    misspelt[place.parent_pointer()][key + "Q"] = clean[place];
    CHECK_THAT(refusal_of_text(replaced(misspelt.dump(), key + "Q\"", key + "\"")),
               contains(dotted(place) + " is repeated"));
    if (dotted(place).starts_with("constants.") || dotted(place).starts_with("solver.options.")) continue;
    misspelt[place.parent_pointer()].erase(key);
    CHECK_THAT(refusal([&] { parse_case(misspelt); }),
               contains(dotted(place) + "Q: unknown key; did you mean \"" + key + "\""));
  }
}

TEST_CASE("every value is refused by its path when mistyped") {
  const Json clean = every_key();
  for (const Pointer& place : places_in(clean)) {
    const Json wrong_kind = clean[place].is_boolean() ? Json(1) : Json(true);
    for (const Json& wrong : {Json(nullptr), wrong_kind, Json::array({Json::array({nullptr})})}) {
      Json mistyped = clean;
      mistyped[place] = wrong;
      CAPTURE(wrong.dump());
      CHECK_THAT(refusal([&] { parse_case(mistyped); }), contains(dotted(place)));
    }
  }
}

TEST_CASE("a required key cannot be dropped") {
  const Json clean = parse_json(minimal, "minimal");
  for (const Pointer& place : places_in(clean)) {
    Json dropped = clean;
    Json& parent = dropped[place.parent_pointer()];
    if (parent.is_array() || dotted(place) == "species") continue;
    parent.erase(place.back());
    CHECK_THAT(refusal([&] { parse_case(dropped); }),
               contains(dotted(place) + ": this required key is missing"));
  }
}

TEST_CASE("a value that cannot be meant is refused with its cause") {
  const std::string listed = R"(species.0={"name":"p","charge_to_mass":1,"particles":[[0,0,0,0,0,0,1]]})";
  const std::vector<std::pair<Changes, std::string>> trials{
      {{"grid.cells=[4,4]"}, "grid.cells: expected a list of 3"},
      {{"grid.cells.0=4.5"}, "grid.cells.0: must be a whole number"},
      {{"grid.cells.0=4294967300"}, "grid.cells.0: must be at most"},
      {{"grid.cells=[1e9,1e9,1e9]"}, "64-bit"},
      {{"grid.cells=[1e6,1e6,1e6]"}, "64-bit ids"},
      {{"grid.length=[1e-200,1e-200,1]"}, "cell volume"},
      {{R"(grid.boundaries.x=["periodic","pec"])"}, "both ends"},
      {{"grid.boundaries.x=pce"}, "grid.boundaries.x: unknown name"},
      {{"time.dt=0"}, "time.dt: must be positive"},
      {{"time.dt=0,1"}, "decimal point"},
      {{"time.dt=1/0"}, "not finite"},
      {{"time.dt=0.1*x"}, "only in a profile"},
      {{"time.dt=2**3"}, "a^b"},
      {{"time.dt=sine(1)"}, "unknown function"},
      {{"time.dt=sin(1"}, "time.dt: in the formula"},
      {{"time.dt="}, "empty"},
      {{"time.dt=1" + std::string(5000, ' ') + "+1"}, "limit of 4096"},
      {{"constants.mass=1", "time.dt=mas"}, "did you mean \"mass\""},
      {{"constants.a=b", "constants.b=2*c", "constants.c=a"}, "cycle: a -> b -> c -> a"},
      {{"constants.pi=3"}, "constants.pi: formulas already use"},
      {{"constants.a=x"}, "constants.a: x, y and z"},
      {{"smoothing.stencil=27", "smoothing.alpha=0.2"}, "smoothing.alpha: does not apply"},
      {{"seed=-1"}, "seed: must be at least 0"},
      {{"seed=18446744073709551616"}, "seed: must be at most"},
      {{"species.0.name=../up"}, "letters, digits and _"},
      {{"species.0.name=i"}, "species.1.name: the name \"i\" is repeated"},
      {{"species.0.charge_to_mass=0"}, "must not be 0"},
      {{"species.0.density=-1"}, "species.0.density: must not be negative"},
      {{"species.0.density=x=0.5 ? 1 : 0"}, "a == b"},
      {{"species.0.density=x-0.001"}, "species.0.density"},
      {{"species.0.density=sqrt(y-0.5)"}, "must be finite"},
      {{"species.1.thermal_speed=0.5-z"}, "species.1.thermal_speed"},
      {{R"(fields.E=["1/x",0,0])"}, "fields.E.0"},
      {{"species.0.positions_from=j"}, "no species is named"},
      {{"species.0.positions_from=i", "species.1.positions_from=e"}, "cycle"},
      {{"species.0.positions_from=i", "species.0.particles_per_cell=5"}, "must equal the 4"},
      {{"species.*.particles_per_cell=2", "species.0.loading=quiet", "species.0.thermal_speed=0.1"},
       "at least 4"},
      {{listed, "species.0.density=2"}, "species.0.density: does not apply"},
      {{listed, "species.0.particles.0.1=1.5"}, "outside the box"},
      {{listed, "species.0.particles.0.6=-1"}, "sign of charge_to_mass"},
      {{"species.2.density=1"}, "species is a list of 2"},
      {{"time.dt.value=1"}, "time.dt is a single value"},
      {{"grid.boundaries.x.0=pec"}, "set the whole of it"},
      {{"time..dt=1"}, "empty part"},
      {{"time.dt"}, "PATH=VALUE"},
      {{"name=\xE9"}, "not UTF-8"}};
  for (const auto& trial : trials) {
    CAPTURE(trial.first);
    CHECK_THAT(refusal([&] { survey_case(changed(trial.first)); }), contains(trial.second));
  }
}

TEST_CASE("overrides reach list items by index, name and star") {
  const Case setup =
      changed({"species.*.loading=Lattice", "species.i.particles_per_cell=64", "grid.cells.1=7",
               "strategy.deposit=MMA", "name=a = b // c", "time.steps=0.3/0.1"});
  CHECK(setup.species[0].loading == Loading::lattice);
  CHECK(setup.species[1].loading == Loading::lattice);
  CHECK(setup.species[0].particles_per_cell == 4);
  CHECK(setup.species[1].particles_per_cell == 64);
  CHECK(setup.problem.grid.cells.y == 7);
  CHECK(setup.choice.strategy.deposit == "mma");
  CHECK(setup.name == "a = b // c");
  CHECK(setup.steps == 3);
}

TEST_CASE("formulas mean what they do on paper, in any locale") {
  struct DecimalComma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new DecimalComma));
  const double in_comma_locale = changed({"time.dt=1.5*max(0.25,0.125)"}).problem.dt;
  std::locale::global(before);
  CHECK(in_comma_locale == 0.375);
  CHECK(value_of("pi") == std::numbers::pi);
  CHECK(value_of("-2^2") == -4);
  CHECK(value_of("2^3^2") == 512);
  CHECK(value_of("2^-1") == 0.5);
  CHECK(value_of("2*3^2 - 2^3/4 + (1 - 4)^2") == 25);
  CHECK(value_of("sqrt(4)^3") == 8);
  CHECK(Evaluator(compile_formula("-x^2 + 2^-y^2 - (x - z)^3", {}, "key"))({3, 1, 1}) == -16.5);
  CHECK(value_of("1/2") == 0.5);
  CHECK(value_of("log(exp(2))") == Approx(2));
  CHECK(value_of("mod(-1, 4)") == 3);
  CHECK(value_of("0.5 && 0.5") == 1);
  CHECK(value_of("1 <= 2 && 2 != 3 ? sech(0) : 5") == 1);
}

TEST_CASE("a formula's program gives what the formula does") {
  std::vector<std::string> texts{"x",
                                 "-x^2 + +y - 2*z + 1",
                                 "3*x - 4",
                                 "x*x*x/y",
                                 "2^-y^2 - (x - z)^3",
                                 "min(x, y, z, 0.4) + 2*max(z, x, y)",
                                 "x < 0.5 ? (y > 0.5 ? 1 : x) : z <= 0.5 ? y : -2",
                                 "1 + (x >= y && y != z || x == 0.25 ? 2*x : 3)*4",
                                 "0.5 && x",
                                 "a*x + pi"};
#define SEMIPIC_UNARY(name, function) \
  texts.emplace_back(#name "(x + " + std::string(#name == std::string("acosh") ? "1)" : "0)"));
#define SEMIPIC_BINARY(name, function) texts.emplace_back(#name "(x, y)");
  SEMIPIC_UNARY_FUNCTIONS(SEMIPIC_UNARY)
  SEMIPIC_BINARY_FUNCTIONS(SEMIPIC_BINARY)
  for (const std::string& text : texts) {
    const Formula formula = compile_formula(text, {{"a", 7}}, "key");
    const formula::Program program = formula::program_of(formula);
    for (const Real3 place : {Real3{0.25, 0.75, 0.75}, Real3{0.25, 0.125, 0.5}, Real3{0.875, 0.5, 0.25},
                              Real3{0.625, 0.75, 0.875}}) {
      std::vector<double> stack(program.depth + 1, -1);
      CAPTURE(text, place.x, place.y);
      CHECK(formula::run(program.code.data(), static_cast<int>(program.code.size()), place, stack.data(),
                         1) == Evaluator(formula)(place));
      CHECK(stack.back() == -1);
    }
  }
}

TEST_CASE("files as people save them give the clean file's case") {
  const std::string clean = replaced(minimal, "{\"grid\"", "{\"name\": \"caf\u00E9 /* , ] \\\"\", \"grid\"");
  const std::string latin1 = replaced(clean, "\u00E9", "\xE9");
  const std::vector<std::string> variants{"\xEF\xBB\xBF" + clean,
                                          replaced(clean, "\n", "\r\n"),
                                          utf16(latin1, false),
                                          utf16(latin1, true),
                                          replaced(clean, "\n", " // a \"remark {\n /* , } */") + "// end",
                                          replaced(replaced(clean, "1]", "1,]"), "}]}", ",}, /* */ ],\n}"),
                                          replaced(replaced(clean, "1000", "1e3"), ": 4}", ": 4.0}")};
  const Json expected = resolved_json(parse_case(parse_json(clean, "clean")));
  for (const std::string& variant : variants) {
    CHECK(resolved_json(parse_case(parse_json(variant, "variant"))) == expected);
  }
  CHECK_THAT(refusal_of_text(latin1), contains("line 1") && contains("save the file as UTF-8"));
}

TEST_CASE("a broken file is refused with the line and the cause") {
  CHECK_THAT(refusal_of_text(replaced(minimal, "0.1", "0,1")),
             contains("line 2") && contains("decimal point"));
  CHECK_THAT(refusal_of_text(replaced(minimal, "0.1", "1e999")), contains("line 2") && contains("too large"));
  CHECK_THAT(refusal_of_text(replaced(minimal, "\"e\"", "'e'")),
             contains("line 3") && contains("double quotes"));
  CHECK_THAT(refusal_of_text(replaced(minimal, "\"steps\"", "\"\\u0064t\"")),
             contains("time.dt is repeated"));
  CHECK_THAT(refusal_of_text(minimal + std::string(1, '\0') + "more"),
             contains("line 4") && contains("zero byte"));
  CHECK_THAT(refusal_of_text(std::string(minimal).substr(0, 80)), contains("line 2"));
  CHECK_THAT(refusal_of_text(utf16(minimal, false) + "x"), contains("UTF-16"));
  CHECK_THAT(refusal_of_text("{\n/* open"), contains("line 2") && contains("never closed"));
  CHECK_THAT(refusal_of_text(replaced(minimal, "0.1", "NaN")), contains("line 2") && contains("finite"));
  CHECK_THAT(refusal_of_text("{,}"), contains("line 1"));
  CHECK_THAT(refusal_of_text(" \n"), contains("empty"));
  CHECK_THAT(refusal_of_text("[]"), contains("expected an object"));
  CHECK_THAT(refusal_of_text(std::string(100000, '[')), contains("limit of 64"));
  CHECK_THAT(refusal([] { read_case("no such file"); }), contains("cannot read no such file"));
  CHECK_THAT(refusal([] { read_case(SEMIPIC_SOURCE_DIR); }), contains("directory"));
}

TEST_CASE("doubtful physics is accepted with a warning") {
  CHECK(warnings_of({}).empty());
  CHECK(
      warnings_of({"species.0.density=1 + 0.5*cos(2*pi*x)", R"j(fields.B=["sin(2*pi*y)",0,"x"])j"}).empty());
  CHECK_THAT(warnings_of({"species.0.density=1.01"}), contains("net charge"));
  CHECK_THAT(warnings_of({"species.0.drift=[0.8,0.8,0]"}), contains("speed of light"));
  CHECK_THAT(warnings_of({R"j(fields.B=["1 + 1e-3*sin(2*pi*x)",0,0])j"}), contains("div B"));
}

TEST_CASE("a huge grid is surveyed with 64-bit counts") {
  const Changes huge{"grid.cells=[2048,2048,2048]", "species.*.particles_per_cell=64"};
  CHECK(survey_case(changed(huge)).particles == std::uint64_t{1} << 40);
  Changes half = huge;
  half.emplace_back("species.0.density=z < 0.5 ? 1 : 0");
  CHECK(survey_case(changed(half)).species[0].particles == std::uint64_t{1} << 38);
  Changes corner = huge;
  corner.emplace_back("species.0.density=x + y + z - 1e-4");
  CHECK_THAT(refusal([&] { survey_case(changed(corner)); }), contains("must not be negative"));
}

}  // namespace
}  // namespace semipic
