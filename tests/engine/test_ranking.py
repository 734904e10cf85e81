import numpy as np
import pytest
from scipy.stats import binomtest

import trajviz_engine as tv
from trajviz_engine.lab.explanations.ranks import explain_ranking
from trajviz_engine.lab.ranking import Contest, rank_measures


def by_length(a, b):
    return abs(len(a) - len(b))


def test_every_measure_is_judged_on_the_same_tracks_by_other_subjects():
    data = tv.sample("handwriting")
    ranking = rank_measures(data, [by_length, "dtw", "lcss"], tracks=50)
    tracks = data.subset([data.position(name) for name in ranking.tracks.ids])
    labels, subjects = (tracks.table[name].to_numpy() for name in ("label", "subject"))
    for score in ranking.scores:
        values = np.where(subjects[:, None] == subjects, np.inf, tv.pairwise(tracks, score.measure))
        assert score.right.tolist() == (labels[values.argmin(axis=1)] == labels).tolist()
    best, _, worst = ranking.scores
    assert (worst.measure.title, len(tracks)) == ("by_length", 50)
    won, lost, chance = best.against(worst)
    assert won - lost == best.right.sum() - worst.right.sum()
    assert chance == pytest.approx(binomtest(won, won + lost).pvalue)
    assert best.against(best) == (0, 0, 1)


def test_a_small_sample_keeps_to_few_labels_and_is_full():
    labels = [str(number // 20) for number in range(2000)]
    data = tv.Dataset.from_arrays([[(0, int(label)), (1, 0)] for label in labels], labels=labels)
    ranking = rank_measures(data, ["dtw"], tracks=60)
    assert (len(ranking.tracks), ranking.scores[0].accuracy) == (60, 1)


def test_a_measure_that_refuses_the_data_is_named_unless_it_is_the_one_under_study():
    data = tv.Dataset.from_arrays([np.arange(5.0) * (1 + k % 2) for k in range(8)], labels=list("ab" * 4))
    dtw, rst = tv.measure("dtw"), tv.measure("rst")
    shown = explain_ranking(data, [dtw, rst], Contest())
    assert shown.headline.text == "100.0 %, rank 1 of 1"
    assert shown.notes[-1].startswith("RST: ")
    with pytest.raises(tv.InputError):
        explain_ranking(data, [rst, dtw], Contest())
    with pytest.raises(tv.InputError, match="needs labels"):
        rank_measures(tv.sample("ships"))
