from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from PIL import Image
from ruamel.yaml import YAML

import texsynth
from texsynth.files.colour import in_profile
from texsynth.files.reading import read_picture
from texsynth.files.writing import write_picture
from texsynth.jobs.common_settings import Hole
from texsynth.jobs.holes import marked
from texsynth.jobs.loading import load


def read(name):
    return read_picture(name).pixels


def same_from_yaml(command, outputs, **job):
    expected = [Path(name).read_bytes() for name in outputs]
    for name in outputs:
        Path(name).unlink()
    YAML().dump({"jobs": [job]}, Path("job.yaml"))
    command("run job.yaml")
    assert [Path(name).read_bytes() for name in outputs] == expected


def test_fill_is_the_same_through_every_interface(command, save, wall, hole, facade):
    near, avoid = facade[400:480, 400:500], np.roll(hole, 40, axis=1)
    usable = np.tri(80, 100, 40, dtype=bool)
    for name, pixels in {"near": near, "avoid": avoid, "usable": usable}.items():
        save(f"{name}.png", pixels)
    save("keep.png", ~hole)
    command(
        "fill wall.png --mask keep.png --invert-mask --grow 2 --avoid avoid.png --source near.png "
        "--source-mask usable.png --window 9 --seed 3 --quality draft -o out.png "
        "--debug-dir debug --corners 2,3,120,8,118,90,4,93"
    )
    result = texsynth.fill_holes(
        wall,
        hole,
        sources=[texsynth.Source(near, usable)],
        avoid=avoid,
        corners=[(3, 2), (8, 120), (90, 118), (93, 4)],
        grow=2,
        window=9,
        seed=3,
        quality="draft",
        trace=True,
    )
    assert np.array_equal(read("out.png"), result.image)
    assert {path.stem for path in Path("debug").iterdir()} == set(result.stages)
    same_from_yaml(
        command,
        ["out.png"],
        task="fill",
        input="wall.png",
        mask="mask.png",
        grow=2,
        avoid="avoid.png",
        source="near.png",
        source_mask="usable.png",
        window=9,
        seed=3,
        quality="draft",
        output="out.png",
        corners=[[2, 3], [120, 8], [118, 90], [4, 93]],
    )


def test_a_companion_map_is_filled_at_its_own_depth(command, save, wall, hole):
    save("wall_height.png", height := wall[..., 1] * np.uint16(251))
    command("fill wall.png --mask mask.png --also wall_height.png -o out.jpg")
    assert np.array_equal(
        read("out_height.png"), texsynth.fill_holes(wall, hole, also=[height]).maps[0]
    )


def test_super_resolve_is_the_same_through_every_interface(command, save, wall):
    Image.fromarray(np.roll(wall, 1, axis=1)).reduce(2).save("view.png")
    save("near.png", wall[:, :80])
    said = command(
        "super-resolve low.png --source near.png --view view.png --size 128x96 -o out.png "
        "--confidence sure.png"
    )
    result = texsynth.super_resolve(
        read("low.png"), [wall[:, :80]], views=[read("view.png")], shape=(96, 128)
    )
    assert np.array_equal(read("out.png"), result.image)
    assert np.array_equal(read("sure.png"), result.confidence)
    assert len(said.out.splitlines()) == len(result.notes) + 1
    assert said.out.startswith("Source near.png overlaps")
    same_from_yaml(
        command,
        ["out.png", "sure.png"],
        task="super-resolve",
        input="low.png",
        source="near.png",
        view="view.png",
        size="128x96",
        output="out.png",
        confidence="sure.png",
    )


def test_maps_are_enlarged_by_a_command_a_batch_and_a_config(command, save):
    low = np.asarray(Image.open("low.png"))
    save("in/a.png", low)
    for name in "low_height.png", "height/a.png":
        save(name, height := low[..., 0] * np.uint16(200))
    Path("job.yaml").write_text(
        "jobs: [{task: super-resolve, input: low.png, scale: 2, output: o.png, "
        "also: low_height.png, also_output: h.tif}]"
    )
    command("super-resolve low.png --source wall.png --scale 2 --also low_height.png -o near.png")
    command("super-resolve low.png --scale 2 --also low_height.png -o big.png")
    command("super-resolve in --scale 2 --also height -o out")
    command("run job.yaml")
    (expected,) = texsynth.super_resolve(low, scale=2, also=height).maps
    for name in "big_height.png", "out/a_height.png", "h.tif":
        assert np.array_equal(Image.open(name), expected)
    assert Image.open("near_height.png").size == (128, 96)
    said = command("super-resolve low.png --scale 2 --also wall.png -o x.png", status=1).err
    assert "wall.png is 128x96 but low.png is 64x48" in said


def test_synthesize_is_the_same_through_every_interface(command, save, wall, hole, facade):
    other = facade[400:480, 400:500]
    for name, pixels in {
        "other": other,
        "keep": ~hole,
        "h1": wall[..., 0],
        "h2": other[..., 0],
    }.items():
        save(f"{name}.png", pixels)
    command(
        "synthesize wall.png other.png --mask keep.png --mask none --size 150x110 --tileable x "
        "--also h1.png --also h2.png --also-output h.png -o out.png"
    )
    result = texsynth.synthesize(
        [texsynth.Source(wall, ~hole), other],
        (110, 150),
        tileable="x",
        also=[[wall[..., 0], other[..., 0]]],
    )
    assert np.array_equal(read("out.png"), result.image)
    assert np.array_equal(read("h.png"), result.maps[0])
    same_from_yaml(
        command,
        ["out.png"],
        task="synthesize",
        input="wall.png",
        examples="other.png",
        mask=["keep.png", None],
        size="150x110",
        tileable="x",
        output="out.png",
    )


def test_tileable_alone_means_both_axes_wherever_it_stands(command, wall):
    command("synthesize --tileable wall.png --size 100x100 -o out.png")
    assert np.array_equal(
        read("out.png"), texsynth.synthesize(wall, (100, 100), tileable=True).image
    )


def test_extending_keeps_the_picture_at_x_y(command, wall):
    command("synthesize wall.png --size 200x120 --keep-at 30,10 -o out.png")
    assert np.array_equal(read("out.png")[10:106, 30:158], wall)


def test_each_way_to_mark_a_hole_gives_one_result(command, save, wall, hole):
    command("fill wall.png --mask mask.png -o masked.png")
    save("black.png", wall * ~hole[..., None])
    command("fill black.png --hole-color black -o painted.png")
    save("erased.png", np.dstack([wall, ~hole * np.uint8(255)]))
    command("fill erased.png -o clear.bmp")
    assert np.array_equal(read("painted.png"), read("masked.png"))
    assert np.array_equal(read("clear.bmp"), read("masked.png"))


@pytest.mark.parametrize("suffix", [".png", ".tif", ".ppm"])
def test_16_bits_come_back_exactly_outside_the_hole(command, wall, hole, suffix):
    noise = np.random.default_rng(0).integers(0, 256, wall.shape, np.uint16)
    write_picture(f"deep{suffix}", deep := wall * np.uint16(256) + noise)
    command(f"fill deep{suffix} --mask mask.png -o out{suffix}")
    assert np.array_equal(read(f"out{suffix}")[~hole], deep[~hole])


def test_a_mask_lines_up_with_the_upright_view(command, save, wall):
    exif = Image.Exif()
    exif[274] = 6
    save("turned.png", np.rot90(wall), exif=exif)
    command("fill turned.png --mask mask.png -o turned_out.png")
    command("fill wall.png --mask mask.png -o out.png")
    assert np.array_equal(read("turned_out.png"), read("out.png"))


def test_a_source_is_converted_to_the_targets_profile(command, save, wall):
    adobe = imagecodecs.cms_profile("adobergb")
    save("adobe.png", wall, icc_profile=adobe)
    save("srgb.png", in_profile(wall, adobe, None, "wall"))
    for source in "adobe", "srgb":
        command(f"fill wall.png --mask mask.png --source {source}.png -o from_{source}.png")
    assert np.array_equal(read("from_adobe.png"), read("from_srgb.png"))


def test_an_input_is_replaced_only_on_request(command, wall, hole):
    assert "--overwrite" in command("fill wall.png --mask mask.png -o wall.png", status=1).err
    assert np.array_equal(read("wall.png"), wall)
    command("fill wall.png --mask mask.png -o wall.png --overwrite")
    assert not np.array_equal(read("wall.png")[hole], wall[hole])


def test_names_work_and_print_as_typed(command, save, wall):
    save("./[red] façade 北.PNG", wall)
    said = command("fill --mask mask.png", "./[red] façade 北.PNG", "-o", "./new/[b] ü*.TIF")
    assert said.out.endswith("Wrote ./new/[b] ü*.TIF\n")


def test_basis_draws_and_saves(command, wall):
    command("basis wall.png --window 6 --components 9 --save basis.npz")
    expected = texsynth.subwindow.pca(wall / 255, 6, 9)
    saved = texsynth.subwindow.Basis.load("basis.npz")
    assert saved.variances == pytest.approx(expected.variances, rel=1e-2)
    assert read("outputs/wall_basis.png").std() > 10


def test_evaluate_scores_a_folder(command, save, facade):
    save("photos/a.png", facade[200:392, 300:556])
    command("evaluate photos --scale 2 --degradation area --no-fill --quality draft -o scores")
    (job,) = YAML().load(Path("scores/config.yaml"))["jobs"]
    assert (job["scales"], job["degradations"], job["fill"]) == ([2], ["area"], False)


def test_pictures_of_the_steps_never_replace_an_input(command, save, wall):
    save("layout.png", wall)
    refusal = command("fill layout.png --mask mask.png --debug-dir . -o out.png", status=1)
    assert "layout.png would be replaced" in refusal.err
    assert np.array_equal(read("layout.png"), wall)
    assert not Path("out.png").exists()


@pytest.mark.parametrize(
    ("function", "line"),
    [
        ("fill_holes", "fill wall.png --mask mask.png"),
        ("super_resolve", "super-resolve wall.png --scale 2"),
    ],
)
def test_source_points_reach_the_task_as_rows_and_columns(command, monkeypatch, function, line):
    seen = []

    def task(image, *arguments, sources=None, **options):
        seen.extend(source.points for source in sources or arguments[0])
        return texsynth.Result(image)

    monkeypatch.setattr(texsynth, function, task, raising=False)
    sources = "--source wall.png --source low.png --source mask.png"  # The first is left out.
    points = "--source-points none --source-points none --source-points"
    command(f"{line} -o o.png {sources} {points}", "1,2=3,4 5,6=7,8 9,10 = 11,12 13,14=15,16.5")
    pairs = ((2, 1), (4, 3)), ((6, 5), (8, 7)), ((10, 9), (12, 11)), ((14, 13), (16.5, 15))
    assert seen == [None, pairs]


def test_a_mask_that_seems_inverted_is_taken_at_its_word_on_request(command, save, wall):
    inside = np.pad(np.ones((60, 90), bool), ((18, 18), (19, 19)))
    save("frame.png", ~inside)
    command("fill wall.png --mask frame.png --no-invert-mask --quality draft -o out.png")
    assert np.array_equal(read("out.png")[inside], wall[inside])
    assert (read("out.png") != wall).any(axis=2)[~inside].mean() > 0.9


@pytest.mark.parametrize(("lossless", "exact"), [(True, True), (False, False)])
def test_a_profile_does_not_make_a_webp_lossy(save, wall, lossless, exact):
    painted = wall.copy()
    painted[40:52, 60:72] = 255, 0, 255
    save("a.webp", painted, lossless=lossless, icc_profile=imagecodecs.cms_profile("srgb"))
    hole = marked(Hole(None, None, (255, 0, 255), 0, None, False), load("a.webp"))
    assert hole[40:52, 60:72].all()
    assert (hole.sum() == 144) == exact


@pytest.mark.parametrize(
    ("task", "function", "least"),
    [("fill", "fill_holes", 3), ("super-resolve", "super_resolve", 8)],
)
def test_a_command_and_its_task_allow_the_documented_windows(command, wall, task, function, least):
    assert f"[{least} to 48]" in " ".join(command(f"{task} --help").out.split())
    for window in range(60):
        with pytest.raises(texsynth.InputError) as refusal:  # Of the picture, if not the window.
            getattr(texsynth, function)(wall[:0], window=window)
        said = command(f"{task} gone.png -o o.png --source a.png --window {window}", status=1).err
        is_refused = not least <= window <= 48
        assert (refusal.value.subject == "window", "--window" in said) == (is_refused, is_refused)
