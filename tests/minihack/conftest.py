import minihack_oracle
import pytest


@pytest.fixture(scope="session")
def puzzles(tmp_path_factory):
    return minihack_oracle.write_puzzles(tmp_path_factory.mktemp("boxoban"))
