import csv
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from texsynth import InputError, subwindow
from texsynth.experiments.eigenpatches import draw_basis
from texsynth.experiments.fig4 import groups_of
from texsynth.experiments.fig6 import joint_ranks
from texsynth.experiments.run import run_study
from texsynth.experiments.samples import SAMPLES, path_of
from texsynth.experiments.settings import PAPER
from texsynth.files.finding import bundled
from texsynth.jobs.config import load_config, parse_step

SMALL = {"images": [{"file": "sample:astronaut", "size": "72x64"}], "window": 6, "components": 8}


def run(name, folder, **given):
    study = parse_step({"task": name, "output": "out", **given}, str(folder))
    report = run_study(study, lambda share: None)
    (again,) = load_config(str(folder / "out/config.yaml"))
    assert replace(again, output=study.output) == study
    assert any(path.suffix == ".png" and np.ptp(Image.open(path)) for path in report.files)
    return report


def table(folder, stem):
    with (folder / "out" / f"{stem}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("name", PAPER)
def test_shipped_configs_are_valid_and_name_real_files(name):
    (study,) = load_config(str(bundled("configs") / f"{name}.yaml"))
    assert study.task == name
    assert {path.is_file() for path in study.inputs()} == {True}


def test_every_sample_is_installed():
    assert all(path_of(name).is_file() for name in SAMPLES)


def test_table1_sets_the_papers_times_beside_ours(tmp_path):
    run("table1", tmp_path, images={"file": "sample:brick", "size": "64x64"}, repeats=1)
    paper = {
        (row["work"], row["method"]): row["paper_seconds"] for row in table(tmp_path, "table1")
    }
    assert (paper["rgb", "direct"], paper["projection", "fft"], paper["rgb", "exact"]) == (
        "6",
        "0.1",
        "",
    )


def test_fig3_finds_only_the_exact_method_exact(tmp_path):
    run("fig3", tmp_path, **SMALL)
    assert [row["method"] for row in table(tmp_path, "fig3") if float(row["error"]) < 1e-10] == [
        "exact"
    ]


def test_fig4_finds_no_angle_for_the_exact_method(tmp_path):
    run("fig4", tmp_path, **SMALL)
    rows = table(tmp_path, "fig4_groups") + table(tmp_path, "fig4_sizes")
    assert all(float(row["exact"]) < 1e-3 < float(row["random"]) for row in rows)
    groups = groups_of(np.array([9, 5, 4.5, 4, 2]), 1.2)
    assert [list(group) for group in groups] == [[0], [1, 2, 3], [4]]


def test_fig5_finds_true_pca_optimal(tmp_path):
    run("fig5", tmp_path, **SMALL)
    assert (
        min(table(tmp_path, "fig5"), key=lambda row: float(row["rms_error"]))["method"] == "exact"
    )


def test_fig6_distances_in_pca_space_are_lower_bounds(tmp_path):
    run("fig6", tmp_path, **SMALL, queries=50, apart=3)
    for row in table(tmp_path, "fig6"):
        assert 0 < float(row["distance_in_coefficients"]) < float(row["distance_in_pixels"])
    assert list(joint_ranks(np.array([[1, 2]]), np.array([[2, 3]]))) == [1, 1.5, 2, 2]


def test_klt_packs_best_and_fisher_space_sees_through_light(tmp_path):
    run("klt", tmp_path, images="sample:camera", max_side=96, people=15)
    lost = np.reshape([float(row["lost"]) for row in table(tmp_path, "klt_energy")], (2, -1))
    assert (lost[0] <= lost[1]).all()
    errors = {row["basis"]: float(row["error"]) for row in table(tmp_path, "klt_recognition")}
    assert errors["Fisher space"] < errors["eigenspace"] / 2


def test_fig7_runs_both_tasks_both_ways(tmp_path):
    boxes = {"crop": [300, 280, 200, 120], "source": [0, 0, 90, 120], "zoom": [100, 0, 80, 60]}
    texture = {"texture": {"file": "sample:brick", "size": "128x96"}, "hole": [50, 40, 20, 20]}
    run("fig7", tmp_path, facade="sample:hawa_mahal", window=16, **boxes, **texture)
    bicubic, patches, default, *filled = (
        float(row["psnr"]) for row in table(tmp_path, "fig7_scores")
    )
    assert bicubic < min(patches, default) and patches != default
    assert len(set(filled)) == 2 and min(filled) > 12


def test_evaluate_lets_a_bad_photograph_fail_alone(facade, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    Image.fromarray(facade[280:411, 300:501]).save(photos / "wall.png")
    Image.fromarray(facade[:20, :20]).save(photos / "tiny.png")
    (photos / "torn.png").write_bytes(b"not a picture")
    report = run("evaluate", tmp_path, images="photos", scales=2.5, degradations=["area", "camera"])
    assert ["tiny.png" in report.failures[0], "torn.png" in report.failures[1]] == [True, True]
    rows = table(tmp_path, "scores")
    assert [row["trial"] for row in rows] == ["×2.5 area", "×2.5 camera", "fill"]
    assert all(float(row["sharpness"]) > float(row["baseline_sharpness"]) for row in rows)


def test_a_files_name_stays_text(facade, tmp_path):
    Image.fromarray(facade[300:340, 300:340]).save(tmp_path / "=$^$.png")
    run("fig5", tmp_path, **SMALL | {"images": "=$^$.png"})
    assert table(tmp_path, "fig5")[0]["image"].startswith("'=$^$")


def test_no_file_of_the_users_is_replaced(facade, tmp_path):
    (out := tmp_path / "out").mkdir()
    Image.fromarray(facade[300:340, 300:340]).save(out / "fig5.png")
    with pytest.raises(InputError, match="replace the input"):
        run("fig5", tmp_path, **SMALL | {"images": "out/fig5.png"})
    (out / "config.yaml").write_text("jobs: []")
    with pytest.raises(InputError, match=r"replace .*config\.yaml"):
        run("fig5", tmp_path, **SMALL)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"images": "sample:wall"}, "no sample sample:wall"),
        ({"images": {"file": "a.png", "size": "64"}}, "images: size is '64': give width x height"),
        ({"images": {"file": "a.png", "sise": "64x64"}}, "did you mean 'size'"),
        ({"images": []}, "images is missing"),
        ({"images": 2024}, "images has no quotes"),
        ({"max_side": 5000}, "max_side is 5000: give a whole number from 1 to 4096"),
        ({"windows": 3}, "windows"),
        ({"images": "missing.png"}, "missing.png"),
        ({"window": 40}, "too small"),
    ],
)
def test_a_bad_request_writes_nothing(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        run("fig5", tmp_path, **SMALL | change)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("image", [np.zeros((9, 9)), np.random.default_rng(0).random((9, 9, 3))])
def test_a_basis_is_drawn_even_for_a_flat_picture(image):
    figure = draw_basis(subwindow.pca(image, 3, 5))
    assert figure.dtype == np.uint8 and figure.shape[2] == 3 and np.ptp(figure) == 255
