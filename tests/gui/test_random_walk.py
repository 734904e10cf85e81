from random_walk import Walk


def test_a_short_walk_ends_with_no_fault_and_no_stale_result(app):
    walk = Walk(app, seed=1, measures=("dtw", "td", "aal"))
    walk.take(250)
    walk.look(None)
    assert not walk.faults
