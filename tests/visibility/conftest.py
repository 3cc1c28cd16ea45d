from contextlib import ExitStack, closing

import pytest

from tests.visibility.asking import Asker
from tests.visibility.scene import Scene


@pytest.fixture(scope="package")
def scene(_sites):
    """With every item in its final state. Tests may only read it, or be refused."""
    with ExitStack() as stack:
        made = Scene(_sites(stack))
        made.hold()
        made.hide()
        made.add_latecomers()
        made.rest()
        yield made


@pytest.fixture(scope="package")
def asker(scene):
    with closing(Asker(scene.site)) as made:
        yield made
