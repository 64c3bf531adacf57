import pytest

from texsynth.errors import InputError
from texsynth.jobs.config import load_config

CLEAN = """\
jobs:
  - task: fill
    input: façades/**/*.jpg
    mask: masks/{name}.png
    output: filled/{name}.png
    grow: 10
    invert_mask: true
    hole_color: '#ff00ff'
    corners: 1,2 30,4 30,40 1,40
  - task: super-resolve
    input: filled/
    source: near.png
    scale: 2.5
    output: sharp/
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (path := tmp_path / "city.yaml").write_bytes(
            text.encode() if isinstance(text, str) else text
        )
        return load_config(str(path))

    return load


def test_paths_are_relative_to_the_file_and_points_become_rows_and_columns(load, tmp_path):
    fill, sharpen = load(CLEAN)
    assert fill.mask == f"{tmp_path}/masks/{{name}}.png"
    assert fill.corners == ((2, 1), (4, 30), (40, 30), (40, 1))
    assert (fill.grow, fill.hole_color) == (10, (255, 0, 255))
    assert (sharpen.source, sharpen.scale) == ((f"{tmp_path}/near.png",), 2.5)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("2.5", "25e-1").replace("10", "1e1"),
        CLEAN.replace("2.5", "'2.5'").replace("10", '"10"'),
        CLEAN.replace("invert_mask: true", "invert-mask: yes"),
        CLEAN.replace("near.png", "[near.png]").replace("'#ff00ff'", "[255, 0, 255]"),
        CLEAN.replace("1,2 30,4 30,40 1,40", "[[1, 2], [30, 4], [30, 40], [1, 40]]"),
        CLEAN.replace("grow: 10", "<<: &shared {grow: 10}"),
        f"---\n{CLEAN}...\n",
        f"%YAML 1.2\n---\n{CLEAN}",
    ],
    ids=range(12),
)
def test_other_ways_to_save_it_mean_the_same(load, text):
    assert load(text) == load(CLEAN)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("mask: m", "maks: m"), "job 1: unknown key 'maks': did you mean 'mask'"),
        (CLEAN.replace("jobs", "job"), "did you mean 'jobs'"),
        (CLEAN.replace("task: fill", "task: fil"), "did you mean 'fill'"),
        (CLEAN + "    scale: 3\n", 'line 15: found duplicate key "scale"'),
        (CLEAN.replace("grow: 10", "invert-mask: no"), "duplicate key 'invert_mask'"),
        (CLEAN.replace("10", "ten"), "grow is 'ten': give a whole number"),
        (CLEAN.replace("10", "1.5"), "grow is 1.5"),
        (CLEAN.replace("10", "true"), "grow is True"),
        (CLEAN.replace("2.5", "1e-3"), "job 2: scale is 0.001: give a number from 1.25 to 8"),
        (CLEAN.replace("2.5", ".nan"), "scale is nan"),
        (CLEAN.replace("near.png", "{a: 1}"), "source is {'a': 1}"),
        (CLEAN.replace("'#ff00ff'", "#ff00ff"), "hole_color is empty, or starts with # and needs"),
        (CLEAN.replace("'#ff00ff'", "000000"), "hole_color has no quotes, so YAML reads it as the"),
        (
            CLEAN.replace("sharp/", "2024-01-05"),
            "output has no quotes, so YAML reads it as the date",
        ),
        (CLEAN.replace("sharp/", "2024-31-12"), "for a date or a number"),
        (f"{CLEAN}---\n{CLEAN}", "line 15: a second YAML document starts here"),
        (CLEAN + "    window: 4\n", "window is 4: give a whole number from 8 to 48"),
        (CLEAN.replace("    output: sharp/\n", ""), "output is missing"),
        (CLEAN + "    size: 8x8\n", "give scale or size, not both"),
        (CLEAN.replace("façades/", ""), "quote a value that starts with"),
        (CLEAN.replace("filled/{", "{"), "quote a value that starts with"),
        (CLEAN.replace("near.png", '"c:\\photos"'), "single quotes"),
        (CLEAN.replace("near.png", '"photos\\near.png"'), "single quotes"),
        (CLEAN.replace("    grow", "\tgrow"), "indent with spaces"),
        (CLEAN.encode("cp1252"), "UTF-8"),
        (BOMB, "aliases expand too far"),
        ("jobs: &loop [*loop]", "aliases expand too far at 'jobs'"),
        ("jobs: " + "[" * 5000, "nest too deeply at 'jobs'"),
        ("# Nothing yet\n", "must start with 'jobs:'"),
        ("jobs: [fill]", "job 1: give keys and values"),
        ("jobs: [{task: fig5, output: x, windw: 8}]", "did you mean 'window'"),
        ("jobs: [{task: fig5, output: x, window: wide}]", "window is 'wide'"),
        ("jobs: [{task: klt, output: x, images: a.png, steps: [4, 0]}]", "steps is 0: give a"),
        ("jobs: [{task: klt, output: x, images: a.png, steps: []}]", "give one or more steps"),
        ("jobs: [{task: evaluate, images: a.png, scales: [], fill: no}]", "nothing to score"),
    ],
    ids=lambda value: f"{value[-24:]!r}",
)
def test_faults_name_the_file_and_the_cause(load, text, cause):
    with pytest.raises(InputError) as caught:
        load(text)
    assert "city.yaml" in str(caught.value)
    assert cause in str(caught.value)
    assert "\n" not in str(caught.value)


def test_source_points_are_one_value_or_a_list_with_gaps(load):
    text, pairs = "1,2=3,4 5,2=7,4 5,6=7,8 1,6=3,8", load(CLEAN)[1].source_points
    assert pairs == ()
    (pairs,) = load(f"{CLEAN}    source_points: {text}\n")[1].source_points
    assert pairs[1] == ((2, 5), (4, 7))
    three = CLEAN.replace("near.png", "[a.png, b.png, c.png]")
    assert load(f"{three}    source_points: [none, '{text}', ~]\n")[1].source_points == (
        (),
        pairs,
        (),
    )
