"""The choice between a linear and a logarithmic scale for regression rules."""

import numpy as np
import pytest

from orangecontrib.intervalrough.core.estimators.rules.objectives import RuleTargetTransform


@pytest.mark.parametrize("factor", [1e-200, 1, 1e200])
def test_rule_target_transform_is_logarithmic_only_for_skewed_target_at_any_magnitude(factor):
    z = np.random.default_rng(0).normal(size=(500, 1))

    assert RuleTargetTransform.fit(factor * np.exp(z)).is_logarithmic
    assert not RuleTargetTransform.fit(factor * (z + 6)).is_logarithmic


def test_rule_target_transform_is_linear_for_intervals_with_constant_center():
    radii = np.arange(1.0, 11)[:, None]

    assert not RuleTargetTransform.fit(20 + radii * [-1, 1]).is_logarithmic
