"""Holds docs/case.schema.json and docs/case.md to the parser."""

import copy
import json
import math
import re

import pytest

jsonschema = pytest.importorskip("jsonschema")


def without_comments(text):
    return re.sub(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', lambda m: m[1] or "", text, flags=re.S)


@pytest.fixture(scope="module")
def schema(root):
    return json.loads((root / "docs/case.schema.json").read_text())


@pytest.fixture(scope="module")
def validator(schema):
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


@pytest.fixture(scope="module")
def every_key(root):
    return json.loads((root / "tests/setup/every_key.json").read_text())


@pytest.fixture(scope="module")
def places(schema, validator, every_key):
    """For each rule of the schema that the sample meets, the first path that it applies to."""
    found = {}

    def visit(rule, value, path):
        found.setdefault(id(rule), (path, rule, value))
        if "$ref" in rule:
            visit(schema["$defs"][rule["$ref"].split("/")[-1]], value, path)
        for branch in rule.get("anyOf", []):
            if validator.evolve(schema={**branch, "$defs": schema["$defs"]}).is_valid(value):
                visit(branch, value, path)
        if "properties" in rule:
            for key in value:
                visit(rule["properties"][key], value[key], (*path, key))
        if "items" in rule:
            for index, item in enumerate(value):
                visit(rule["items"], item, (*path, index))

    visit(schema, every_key, ())
    return list(found.values())


@pytest.fixture
def check_with(semipic, write_case, every_key):
    """Checks the sample with another value at `path`."""

    def check(path, value, status):
        holder = {"case": copy.deepcopy(every_key)}
        *parents, last = ("case", *path)
        node = holder
        for key in parents:
            node = node[key]
        node[last] = value
        lines = semipic("check", write_case(holder["case"]), status=status).stderr.splitlines()
        return "\n".join(line for line in lines if not line.startswith("warning:"))

    return check


def dotted(path):
    return ".".join(map(str, path))


def test_the_manual_holds_the_schema_that_the_program_prints(semipic, schema):
    printed = json.loads(semipic("list", "--schema").stdout)
    assert schema == printed, "run: semipic list --schema > docs/case.schema.json"


def test_the_schema_accepts_the_shipped_and_the_resolved_cases(root, validator, every_key, run_case):
    folder = root / "experiments/cases"
    cases = [*folder.glob("*.json"), *folder.glob("workloads/*.json")]
    assert cases
    for case in cases:
        validator.validate(json.loads(without_comments(case.read_text())))
    validator.validate(every_key)
    validator.validate(run_case(every_key).record["input"])


def test_the_schema_and_the_parser_know_the_same_keys_and_names(places, check_with):
    for path, rule, value in places:
        if "properties" in rule:
            known, wrong = rule["properties"], {**value, "nonsense": 1}
        elif isinstance(value, str) and "enum" in rule and path[0] not in ("parallel", "grid"):
            known, wrong = rule["enum"], "nonsense"
        else:
            continue
        refusal = check_with(path, wrong, 2)
        assert "(valid: " in refusal, dotted(path)
        offered = re.search(r"\(valid: (.*)\)", refusal)[1]
        assert sorted(offered.split(", ")) == sorted(known), dotted(path)


def test_the_parser_needs_what_the_schema_requires(places, check_with):
    for path, rule, value in places:
        for key in rule.get("required", []):
            dropped = {name: item for name, item in value.items() if name != key}
            assert f"{dotted((*path, key))}: this required key" in check_with(path, dropped, 2)


def test_the_parser_has_the_bounds_of_the_schema(places, check_with):
    for path, rule, _ in places:
        step = 1 if rule.get("$ref", "").endswith("count") else 1e-9
        for bound, beyond in [("minimum", -step), ("maximum", step)]:
            if bound in rule:
                assert dotted(path) not in check_with(path, rule[bound], None)
                assert dotted(path) in check_with(path, rule[bound] + beyond, 2)
        for bound in rule.keys() & {"exclusiveMinimum", "exclusiveMaximum"}:
            assert dotted(path) in check_with(path, rule[bound], 2)


def test_the_defaults_are_those_of_the_schema(schema, run_case):
    least = {"grid": {"cells": [2, 1, 1], "length": [1, 1, 1]}, "time": {"dt": 0.1, "steps": 0}}
    resolved = run_case(least).record["input"]
    for section, rules in schema["properties"].items():
        pairs = [(rule, resolved[section].get(key)) for key, rule in rules.get("properties", {}).items()]
        for rule, value in [(rules, resolved.get(section)), *pairs]:
            assert rule.get("default", "auto") in ("auto", value), (section, rule)


def test_the_manual_names_every_key_and_its_example_runs(root, schema, run_case):
    manual = (root / "docs/case.md").read_text()
    sections = [schema, *schema["properties"].values(), schema["$defs"]["species"], schema["$defs"]["mode"]]
    for key in {key for section in sections for key in section.get("properties", {})}:
        assert re.search(rf'[`."]{re.escape(key)}[`."]', manual), key
    example = json.loads(re.search(r"```jsonc\n(.*?)```", manual, flags=re.S)[1])
    electric = run_case(example, {"time.steps": 32}).history["energy_electric"]
    assert electric[:32].argmin() == round(math.pi / 2 / 0.1)  # a quarter of the plasma period
