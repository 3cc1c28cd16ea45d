"""Turns admins' forms into what the features take."""

from collections.abc import Mapping
from typing import TypeVar

import msgspec

from hubbub.core.errors import Invalid
from hubbub.features.siteadmin.configuration import SiteChanges
from hubbub.site.forms import Form

T = TypeVar("T")


def converted(values: Mapping[str, object], shape: type[T]) -> T:
    try:
        return msgspec.convert(values, shape)
    except msgspec.ValidationError as error:
        field = str(error).rpartition("$.")[2].rstrip("`")
        raise Invalid(field, f"That is not a valid value for “{field.replace('_', ' ')}”.") from None


def site_changes(form: Form) -> SiteChanges:
    """Only the settings that this form holds."""
    values: dict[str, object] = {"launch_hours": form.number("launch_hours")}
    values |= {
        name: form.text(name) for name in ("name", "signup", "community_creators") if name in form.typed
    }
    values |= {
        name: form.checked(name) for name in ("signups_paused", "hold_new_accounts") if name in form.typed
    }
    return converted(values, SiteChanges)
