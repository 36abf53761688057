import numpy as np
import pytest

from ml_core.sensors.simulator import CONTEXT, FAULTS, MACHINES, simulate
from tests.sensors import START_S


@pytest.mark.parametrize("fault", [None, *FAULTS])
def test_second_by_second_is_the_same_signal_as_all_at_once(fault):
    options = {"fault": fault, "fault_start_s": START_S + 10, "stops": True, "gaps": 0.1}
    rows = [simulate("fan", START_S + row, 1, **options).values for row in range(40)]
    np.testing.assert_array_equal(np.vstack(rows), simulate("fan", START_S, 40, **options).values)


@pytest.mark.parametrize("machine_type", MACHINES)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_changes_nothing_before_it_starts_and_never_the_context(machine_type, fault):
    healthy = simulate(machine_type, START_S, 200)
    faulty = simulate(machine_type, START_S, 200, fault=fault, fault_start_s=START_S + 100)
    differs = healthy.values != faulty.values
    assert not differs[:100].any()
    assert differs[150:].any(axis=1).mean() > 0.9
    assert not differs[:, np.isin(healthy.channels, CONTEXT[machine_type])].any()
