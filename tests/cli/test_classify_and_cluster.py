import polars as pl
import pytest

import trajviz_engine as tv


@pytest.mark.parametrize(("name", "accuracy"), [("Libras", 0.872), ("PenDigits", 0.977)])
def test_the_published_accuracies(command, real_file, name, accuracy):
    files = (real_file(f"uea/{name}_{part}.ts") for part in ("TRAIN", "TEST"))
    result = command("classify", *files, "--measure", "dtw", "--cost", "squared", "--json").json
    assert round(result["accuracy"], 3) == accuracy
    assert name != "Libras" or (result["correct"], result["tested"]) == (157, 180)


def test_two_ts_files_and_flags_between_them(command, tmp_path):
    head = "@problemName synthetic\n@univariate true\n@classLabel true up down\n@data\n"
    train, test, out = tmp_path / "train.ts", tmp_path / "test.ts", tmp_path / "out.csv"
    train.write_text(head + "0,1,2:up\n2,1,0:down\n")
    test.write_text(head + "0,1,3:up\n3,1,0:down\n0,2,2:down\n")
    result = command("classify", train, "--measure", "dtw", test, "--json", "-o", out).json
    assert (result["accuracy"], result["confusion"]) == (2 / 3, [[1, 1], [0, 1]])
    assert len(out.read_text().splitlines()) == 4
    assert command("classify", train, test, "-o", test).status == 2
    assert test.read_text().startswith(head)


def test_classify_by_subject_and_without_labels(command):
    expected = tv.classify(tv.sample("signs"), "dtw", by="subject", tests=30)
    outcome = command("classify", "sample:signs", "--by", "subject", "--tests", 30)
    assert f"{expected.correct} of 30 right" in outcome.out
    assert "leave one subject out" in outcome.out
    refused = command("classify", "sample:ships")
    assert (refused.status, "needs labels" in refused.err) == (2, True)


def test_cluster_prints_and_writes_what_the_engine_finds(command, tmp_path):
    data, out = tv.sample("signs"), tmp_path / "clusters.csv"
    expected = tv.cluster(data, "dtw", method="medoids", clusters=4, sample=50)
    words = "cluster", "sample:signs", "--method", "medoids", "--clusters", 4, "--sample", 50
    result = command(*words, "--json", "-o", out).json
    assert result["clusters"] == expected.names.to_list()
    assert result["medoids"] == [data.ids[medoid] for medoid in expected.medoids]
    assert pl.read_csv(out, infer_schema=False)["cluster"].to_list() == result["clusters"]
    assert "a random 50 of 300" in command(*words).out
    assert command(*words, "--clusters", 0).status == 2


@pytest.mark.parametrize("name", ["classify", "cluster"])
def test_no_measure_has_a_flag_of_the_command(command, name):
    assert {command(name, "--measure", key, "--help").status for key in tv.MEASURES} == {0}
