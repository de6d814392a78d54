"""A short random walk. tools/walk.py takes the long one."""

import pytest

from support import walk


@pytest.mark.parametrize("episode", range(8))
def test_an_episode_is_clean(episode, tmp_path):
    steps = range(episode * walk.EPISODE, (episode + 1) * walk.EPISODE)
    done = [walk.step(0, index, tmp_path) for index in steps]
    assert any("FINISHED" in line for line in done if "_button" in line)


def test_an_episode_in_a_window_is_clean(window, tmp_path):
    done = [walk.step_in(window, 1, index, tmp_path) for index in range(walk.EPISODE)]
    window.reset()  # refusals are printed as errors; each step has looked for tracebacks
    assert any("FINISHED" in line for line in done if "_button" in line)
