import needs

import nlewrap


def test_a_summary_can_be_plotted(tmp_path):
    needs.module("matplotlib").use("Agg")
    outcomes = nlewrap.evaluate(
        "nlewrap/NetHackScore-v0", lambda obs, ids: ids % 9, range(20), character="@", max_episode_steps=5
    )
    summary = nlewrap.summarize(outcomes)
    figure = summary.plot(["explored", "median_score"])
    figure.savefig(tmp_path / "summary.png")
    groups = summary.overall, *summary.by_role.values()
    assert figure.axes[0].lines[0].get_xdata().tolist() == [group.explored.value for group in groups]
