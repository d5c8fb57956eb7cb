"""`semipic ceilings`."""

import json


def test_the_cpu_has_a_memory_and_a_vector_roof(semipic):
    record = json.loads(semipic("ceilings", "--backend=cpu").stdout)
    assert list(record) == ["device", "processors", "bytes_per_second", "vector_flops"]
    # No one core is this fast, unless the compiler has dropped the work.
    assert 0 < record["bytes_per_second"] < 1e12
    assert 0 < record["vector_flops"] < 1e12
