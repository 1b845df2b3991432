import dataclasses
import json
from collections.abc import Mapping
from types import UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spheredrag.data import protocol
from spheredrag.data.area import Area, Bitmap, Stroke
from spheredrag.data.edit import Drag, Edit
from spheredrag.errors import SphereDragError
from spheredrag.geometry.sphere import as_direction, from_angles
from spheredrag.geometry.views import Equirect

# Within one hemisphere, so that no two are opposite.
directions = st.builds(from_angles, st.floats(-1.5, 1.5), st.floats(-1.5, 1.5)).map(as_direction)
bitmaps = st.integers(0, 99).map(
    lambda seed: Bitmap.of(
        np.random.default_rng(seed).integers(0, 256, (4, 8), np.uint8), Equirect.whole(8, 4)
    )
)


def tuples(items, least=0):
    return st.lists(items, min_size=least, max_size=3).map(tuple)


strokes = st.builds(Stroke, tuples(directions, 1), st.floats(0, 180), st.booleans())
edits = st.builds(
    Edit,
    drags=tuples(st.builds(Drag, directions, directions)),
    mask=st.none() | st.builds(Area, st.none() | bitmaps, tuples(strokes)),
    prompt=st.text(),
    overrides=st.fixed_dictionaries({}, optional={"iterations": st.integers(0, 1000)}),
)
LEAVES = {
    Edit: edits,
    Bitmap: bitmaps,
    float: st.floats(allow_nan=False, allow_infinity=False),
    str: st.text(),
    type(None): st.none(),
}


def values_of(kind):
    """Made from the annotations, so that a new message or field is covered unasked."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind in LEAVES:
        return LEAVES[kind]
    if dataclasses.is_dataclass(kind):
        return st.builds(kind, **{n: values_of(k) for n, k in get_type_hints(kind).items()})
    if origin in (Union, UnionType):
        return st.one_of(*map(values_of, arguments))
    if origin is tuple and arguments[-1] is ...:
        return tuples(values_of(arguments[0]))
    if origin is tuple:
        return st.tuples(*map(values_of, arguments))
    return st.sampled_from(arguments) if origin is Literal else st.from_type(kind)


messages = values_of(protocol.Message)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@pytest.mark.parametrize("kind", get_args(protocol.Message), ids=lambda kind: kind.__name__)
@given(data=st.data(), job=st.integers(0))
def test_every_message_survives_as_one_line(kind, data, job):
    message = data.draw(values_of(kind))
    line = protocol.to_line(job, message)
    assert line.isascii() and line.count(b"\n") == 1
    assert protocol.from_line(line) == (job, message)


def decodes_or_is_refused_in_words(line):
    try:
        _, message = protocol.from_line(line)
    except SphereDragError as error:
        return bool(str(error))
    return isinstance(message, protocol.Message)


@given(st.binary() | json_values.map(lambda value: json.dumps(value).encode()))
def test_noise_is_refused(line):
    assert decodes_or_is_refused_in_words(line)


@given(messages, json_values, st.data())
def test_a_message_with_one_wrong_value_is_decoded_or_refused(message, wrong, data):
    place = envelope = json.loads(protocol.to_line(1, message))
    while True:
        key = data.draw(
            st.sampled_from(list(place) if isinstance(place, Mapping) else range(len(place)))
        )
        if not (isinstance(place[key], dict | list) and place[key] and data.draw(st.booleans())):
            break
        place = place[key]
    place[key] = wrong
    assert decodes_or_is_refused_in_words(json.dumps(envelope).encode())
