import os
from pathlib import Path

import pytest

from texsynth.errors import InputError
from texsynth.jobs import identity
from texsynth.jobs.config import parse_step
from texsynth.jobs.history import History
from texsynth.jobs.plan import plan


@pytest.fixture(autouse=True)
def city(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    touch("in/a.jpg", "in/west/b [2].TIF", "masks/a.png", "masks/west/b [2].bmp")


def touch(*names):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def planned(*entries, made=None):
    history = History()
    history.made = made or {}
    return plan([parse_step({"task": "fill"} | entry, "") for entry in entries], history)


def files(*entries, made=None):
    return [(*job.inputs, *job.outputs) for job in planned(*entries, made=made)]


def test_folders_are_mirrored_in_a_lossless_format():
    assert files({"input": "in", "mask": "masks", "output": "out"}) == [
        ("in/a.jpg", "masks/a.png", "out/a.png"),
        ("in/west/b [2].TIF", "masks/west/b [2].bmp", "out/west/b [2].TIF"),
    ]


def test_name_is_the_path_below_the_fixed_part():
    assert files({"input": "in/**/*.tif", "mask": "all.png", "output": "o/{name}_x.webp"}) == [
        ("in/west/b [2].TIF", "all.png", "o/west/b [2]_x.webp")
    ]


def test_a_wildcard_gives_each_picture_all_of_its_sources():
    touch("near/a_1.jpg", "near/a_2.JPG", "near/ab_1.jpg")
    first, second = planned({"input": "in", "source": "near/{name}_*.jpg", "output": "out"})
    assert first.settings.source == ("near/a_1.jpg", "near/a_2.JPG")
    assert "near/west/b [2]_*.jpg" in second.problem


def test_a_missing_or_doubtful_mask_is_one_pictures_problem():
    touch("in/c.png", "masks/a.tif")
    problems = [job.problem for job in planned({"input": "in", "mask": "masks", "output": "out"})]
    assert "both masks/a.png and masks/a.tif" in problems[0]
    assert "no picture named c" in problems[1]
    assert problems[2] is None


def test_masks_among_the_pictures_are_not_pictures():
    touch("in/a_mask.png")
    entry = {"input": "in/*", "mask": "in/{name}_mask.png", "output": "out"}
    assert files(entry) == [("in/a.jpg", "in/a_mask.png", "out/a.png")]


@pytest.mark.parametrize(
    ("also", "output"),
    [
        ("normal.png", "big_normal.png"),
        ("maps/a_height.tif", "big_height.tif"),
        ("rough.jpg", "big_rough.png"),
        ("normals/{name}.png", "big_normals.png"),
        ("masks", "big_masks.png"),
    ],
)
def test_where_companion_maps_go(also, output):
    assert files({"input": "in/a.jpg", "also": also, "output": "big.jpg"})[0][-1] == output


def test_a_later_step_sees_what_an_earlier_one_will_write():
    jobs = planned({"input": "in", "output": "mid"}, {"input": "mid/**/*.png", "output": "end"})
    assert [(job.label, job.needs) for job in jobs[2:]] == [("mid/a.png", ("mid/a.png",))]


def test_last_runs_results_are_not_new_inputs():
    touch("in/out/a.png")
    entry = {"input": "in", "output": "in/out"}
    made = {str(Path("in/out/a.png").absolute()): str(Path("in/out").absolute())}
    assert len(planned(entry, made=made)) == 2
    with pytest.raises(InputError, match=r"in/out/a\.png is an input"):
        planned(entry)


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([{"input": "in/**", "output": "one.png"}], "would both write one.png"),
        ([{"input": "in", "output": "one.png"}], "in is a folder, but one.png is one file"),
        ([{"input": "in", "output": "o"}, {"input": "in", "output": "./o/"}], "would both write"),
        ([{"input": "in/a.jpg", "output": "in/../in/a.jpg"}], "--overwrite"),
        ([{"input": "in/a.jpg", "mask": "masks", "output": "masks/a.png"}], "--overwrite"),
        ([{"input": "in/a.jpg", "output": "link.jpg"}], "--overwrite"),
        (
            [{"input": "b.png", "output": "c.png"}, {"input": "in/a.jpg", "output": "b.png"}],
            "list the step that writes it first",
        ),
        (
            [{"input": "in/a.jpg", "output": "masks/a.png"}, {"input": "masks", "output": "o"}],
            "this config did not make",
        ),
        ([{"input": "none/*.png", "output": "o"}], "found no pictures"),
        ([{"input": "in", "output": "o/{name}.xyz"}], "cannot tell a picture format"),
    ],
)
def test_accidents_are_refused(entries, cause):
    Path("link.jpg").symlink_to("in/a.jpg")
    with pytest.raises(InputError, match=cause):
        planned(*entries)


@pytest.mark.parametrize("task", [{"mask": "all.png"}, {"task": "super-resolve", "scale": 2}])
def test_a_picture_is_never_its_own_source(task):
    touch("in/c.jpg")
    jobs = planned({"input": "in/*.jpg", "source": "./in/*.jpg", "output": "o"} | task)
    assert [[Path(path).name for path in job.settings.source] for job in jobs] == [
        ["c.jpg"],
        ["a.jpg"],
    ]
    masked = {"source": ["in/a.jpg", "b.png"], "source_mask": ["m.png", "n.png"]}
    (job,) = planned({"input": "in/a.jpg", "output": "o.png"} | masked | task)
    assert (job.settings.source, job.settings.source_mask) == (("b.png",), ("n.png",))


def test_files_are_told_apart_on_a_drive_that_numbers_none(monkeypatch):
    def unnumbered(path, stat=os.stat, **options):
        mode, _, *rest = stat(path, **options)
        return os.stat_result((mode, 0, *rest))

    touch("near.jpg", "out.png")
    monkeypatch.setattr(os, "stat", unnumbered)
    step = {"input": "in/a.jpg", "source": ["near.jpg", "in/../in/a.jpg"], "output": "out.png"}
    assert files(step) == [("in/a.jpg", "near.jpg", "out.png")]
    with pytest.raises(InputError, match="both an input and an output"):
        planned(step | {"output": "./near.jpg"})


def test_names_that_differ_in_case_are_one_output_where_the_disk_says_so(monkeypatch):
    steps = [{"input": "in/a.jpg", "output": name} for name in ("new/Wall.png", "new/wall.png")]
    if not Path("IN").exists():
        assert len(planned(*steps)) == 2
    assert identity.ignores_case(str(Path("new").resolve())) == Path("IN").exists()
    monkeypatch.setattr(os.path, "exists", lambda path: Path(Path(path).name.lower()).is_file())
    with pytest.raises(InputError, match="would both write"):
        planned(*steps)


def test_a_picture_is_not_its_own_source_through_a_link():
    Path("near").symlink_to("in")
    step = {"input": "in/a.jpg", "mask": "all.png", "source": "near/a.jpg", "output": "o.png"}
    assert planned(step)[0].settings.source == ()
