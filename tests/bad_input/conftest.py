import pytest

from tests.bad_input.scene import Scene


@pytest.fixture(scope="module")
def scene(module_site):
    """On a site of its own, since these tests delete, ban and reconfigure whatever they can."""
    return Scene(module_site())
