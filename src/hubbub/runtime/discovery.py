"""Finds what modules declare, so that a new route, consumer or job needs no second mention."""

import importlib
import importlib.util
import pkgutil
from typing import Any


def declared_in_modules(package: str, name: str) -> list[Any]:
    """The lists called `name` in all modules below a package, joined."""
    found = pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}.")
    return [item for module in found for item in getattr(importlib.import_module(module.name), name, ())]


def declared_by_features(module: str, name: str) -> list[Any]:
    """The lists called `name` in each feature's module of this name, joined."""
    features = pkgutil.iter_modules(importlib.import_module("hubbub.features").__path__, "hubbub.features.")
    modules = [f"{feature.name}.{module}" for feature in features]
    return [
        item
        for path in modules
        if importlib.util.find_spec(path)
        for item in getattr(importlib.import_module(path), name, ())
    ]
