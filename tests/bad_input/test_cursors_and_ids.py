"""Cursors and ids come back as they went out, and any other text is refused or read, never a crash."""

import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hubbub.runtime.webapp  # noqa: F401 - importing it makes every cursor format
from hubbub.core import cursors, ids
from hubbub.core.errors import Invalid
from hubbub.features.threads.cursors import cursor_for, place_of
from hubbub.features.threads.walk import Place
from tests.bad_input.odd import cursor_formats

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
any_id = st.integers(1, ids.MAX_ID)
any_text = st.text(st.characters(exclude_categories=())) | st.text("AQTz09_-=+/ \n")
any_format = st.sampled_from(cursor_formats())


@seeded
@given(any_id, st.sampled_from("pcum"))
def test_an_id_survives_as_people_retype_it(number, prefix):
    text = ids.format_id(prefix, number)
    assert ids.parse_id(prefix, text) == ids.parse_id(prefix, f" {text.upper()}\n") == number
    assert ids.parse_id("c" if prefix == "p" else "p", text) is None
    assert ids.time_of(number) >= ids.EPOCH


@seeded
@given(any_text | st.integers(ids.MAX_ID - 9, 2**70).map(ids.to_base36))
def test_what_is_read_as_an_id_fits_the_database_and_is_what_was_written(digits):
    if (number := ids.parse_id("p", f"p_{digits}")) is not None:
        assert 0 < number <= ids.MAX_ID
        assert ids.to_base36(number) == digits.rstrip().lower().lstrip("0")


@seeded
@given(any_format, st.data())
def test_a_cursor_survives_and_a_cut_one_is_refused(form, data):
    size = form._layout.size
    values = form._layout.unpack(data.draw(st.binary(min_size=size, max_size=size)))
    cursor = form.pack(*values)
    assert repr(form.unpack(f" {cursor}\n")) == repr(values)  # As text, since NaN equals nothing.
    with pytest.raises(Invalid, match="cursor"):
        form.unpack(cursor[: data.draw(st.integers(0, len(cursor) - 1))])


@seeded
@given(any_format, any_text | st.binary(max_size=60).map(cursors.encode))
def test_any_text_is_a_cursor_or_is_refused_by_name(form, text):
    try:
        values = form.unpack(text)
    except Invalid as refusal:
        assert refusal.field == "after"
    else:
        assert len(cursors.decode(text)) == 1 + len(struct.pack(form._layout.format, *values))


def test_a_negative_id_is_refused_rather_than_written_out_for_ever():
    with pytest.raises(Invalid, match="cursor"):
        place_of(cursor_for(Place(-1, ())))
    with pytest.raises(ValueError, match="negative"):
        ids.to_base36(-1)
