"""One installation, which the tests of this folder share."""

import pytest
from installed import BUILD, call


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    call("cmake", "--install", BUILD, "--prefix", folder, cwd=folder)
    return folder
