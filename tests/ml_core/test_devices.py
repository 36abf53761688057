import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ml_core import devices


def device_with_room_for(most, count):
    def work(part):
        if len(items := range(count)[part]) > most:
            raise torch.OutOfMemoryError
        return list(items)

    return work


@given(count=st.integers(0, 100), most=st.integers(1, 64), room=st.integers(1, 64))
def test_a_batch_is_halved_until_it_fits_and_nothing_is_done_twice(count, most, room):
    parts = devices.in_parts(device_with_room_for(room, count), count, most)
    assert [item for part in parts for item in part] == list(range(count))


def test_a_device_with_room_for_nothing_says_so():
    with pytest.raises(torch.OutOfMemoryError):
        devices.in_parts(device_with_room_for(0, 9), 9, 8)
