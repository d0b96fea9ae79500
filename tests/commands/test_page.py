"""The page and the SVG in a headless browser, with their numbers held against report's."""
import os
import re
import shutil

import pytest

from handmade import Recording, waiting_recording
from harness import ROOT, wait_until
from pages import FRAME_HEIGHT, STACKS, Keys
from views import MARKUP, folded, record_phases, record_split, report_rows, totals


def assert_agrees(page, user, names, *filters):
    shown, expected = page.rows(), report_rows(user, *filters)
    for name in names:
        assert shown[name] == pytest.approx(expected[name], abs=0.011)
    samples = sum(row.samples for row in expected.values())
    assert page.text("#summary").startswith(f"{samples:,} sample")


def test_numbers_search_and_source_agree_with_report(anyone, program, page):
    record_split(anyone, program, "perf.data", rounds=30)
    page.open(anyone)
    assert_agrees(page, anyone, ["main", "half", "third", "fifth", "descend",
                                 "inner_loop (inlined)"])
    rows = report_rows(anyone)
    page.press("/", "^descend$")  # the kernel has mas_descend
    assert float(page.text("#matched")[:-1]) == pytest.approx(rows["descend"].total, abs=0.011)
    assert list(page.rows()) == ["descend"]
    page.press(Keys.ESCAPE, "/", "^(half|third)$")
    assert float(page.text("#matched")[:-1]) == \
        pytest.approx(rows["half"].total + rows["third"].total, abs=0.02)
    assert page.text("#details h2") == "half"
    shares, numbers, _ = zip(*page.hot_lines())
    assert numbers[0] == 34 and sum(shares) == pytest.approx(rows["half"].own, abs=0.02)
    assert page.run("return performance.getEntriesByType('resource')") == []


def test_source_is_quoted_only_while_it_is_true(user, page):
    source = shutil.copy(ROOT / "examples/known_split.c", user.folder)
    user.run("gcc", "-O2", "-g", source)
    user.uncork("record", "./a.out", 15)
    page.open(user)
    assert page.hot_lines()[0][2] == "    inner_loop(5000000);"
    page.open(user, "--no-source")
    assert set(page.texts(".line code")) == {""} and "--no-source" in page.text(".absence")
    os.utime(source, (2**32, 2**32))
    page.open(user)
    assert set(page.texts(".line code")) == {""} and "has changed" in page.text(".absence")
    os.remove(source)
    page.open(user)
    assert f"{source} is left out, because the file was not found" in page.text(".absence")


def test_dragging_over_the_timeline_restricts_every_view(user, program, page):
    record_phases(user, program)
    page.open(user)
    everything = page.rows()
    page.drag_time(0.98, 0.45)
    chosen = page.time_option()
    assert_agrees(page, user, ["main", "second_phase"], *chosen)
    rows = page.rows()
    assert rows != everything
    page.press("/", "second_phase")
    assert page.text("#matched") == f"{rows['second_phase'].total:.2f}%"
    page.press(Keys.ESCAPE, "2", Keys.ARROW_DOWN)
    hottest = next(iter(rows))
    assert page.frame() == (f"{rows[hottest].own:.2f}%", hottest), "bottom up starts with self"
    assert page.text(".figure b") == page.frame()[0] and rows["spin (inlined)"].own == 0
    page.visit(page.browser.current_url)
    assert page.rows() == rows

    page.press("z")
    page.drag_time(0.3, 0.7)
    narrower = page.time_option()
    (start, end), (first, last) = (map(float, times[1].split(",")) for times in (chosen, narrower))
    assert (first - start) / (end - start) == pytest.approx(0.3, abs=0.02)
    page.press(Keys.ARROW_RIGHT)
    moved = page.time_option()[1].split(",")
    assert float(moved[1]) == pytest.approx(last + (end - start) / 20, abs=1e-5)
    page.press(Keys.ESCAPE)
    assert page.rows() == everything


def test_filters_regions_and_waits(anyone, program, page):
    record_phases(anyone, program, "--off-cpu")
    page.open(anyone)
    assert_agrees(page, anyone, ["main", "first_phase", "beside"])
    assert page.rows()["[sleeping]"].own > 0
    assert page.pixels("#timeline", "sleeping") > 100 and page.pixels("#timeline", "region") > 0
    for region in "outer", "outer/inner":
        page.choose("#region", region.replace("/", " › "))
        assert_agrees(page, anyone, ["main", "second_phase"], "--region", region)
    page.choose("#region", "All")
    page.choose("#thread", "helper")
    assert_agrees(page, anyone, ["beside"], "--tid", page.text("#thread :checked").split()[1])
    assert "main" not in page.rows()


def test_a_chosen_time_has_the_part_of_a_wait_within_it(user, page):
    recording = waiting_recording([(10**9, 4 * 10**9)])
    recording.comm(b"other", tid=11)
    recording.sample(3 * 10**9, ip=0x1000, tid=11, period=5 * 10**8)
    (user.folder / "perf.data").write_bytes(recording.as_file())
    # The first wait fills this second, and the other one half of it.
    page.open(user, fragment="#view=functions&from=1000000&to=2000000")
    assert page.rows()["[unattributed]"].total == 66.67
    page.open(user, fragment="#view=functions&from=500000&to=600000")
    assert page.rows()["[unattributed]"].total == 100


def test_events_and_several_inputs(user, program, page):
    for name in "a", "b":
        record_split(user, program, name, "-e", "cpu-clock/period=1000000/,page-faults/period=1/")
    page.open(user, "-i", "a", "b")
    assert_agrees(page, user, ["half", "main"], "-i", "a", "b", "--event", "cpu-clock")
    page.choose("#event", "page-faults")
    assert_agrees(page, user, [], "-i", "a", "b", "--event", "page-faults")
    assert page.texts("#inputs h2") == ["a", "b"]
    assert os.uname().release in page.texts("#inputs dd")


def test_zoom_by_mouse_and_back(user, page):
    page.open(user, input=STACKS)
    page.click_frame(0.25, 2)
    assert page.frame() == ("50.00%", "parse")
    page.click_frame(0.9, 3)
    assert page.frame() == ("20.00%", "alloc")
    zoomed = page.browser.current_url
    page.browser.back()
    wait_until(lambda: page.text("#details h2") == "parse")
    page.find("#reset-zoom").click()
    page.click_frame(0.85, 3)
    assert page.frame() == ("40.00%", "run")
    page.visit(zoomed)
    page.pointer_at("#flame", 5, 3.5 * FRAME_HEIGHT).perform()
    assert page.text("#tooltip .name") == "alloc"


def test_keys_bottom_up_neighbours_and_sorting(user, page):
    page.open(user, input=STACKS)
    page.press("2", Keys.ARROW_DOWN)
    assert page.frame() == ("60.00%", "alloc")
    assert page.neighbours("callers") == {"run": "40.00%", "parse": "20.00%"}
    page.press(Keys.ENTER, Keys.ARROW_DOWN, Keys.ARROW_RIGHT)
    assert page.frame() == ("20.00%", "parse")
    assert page.neighbours("callees") == {"lex": "30.00%", "alloc": "20.00%"}
    page.find(".callers button").click()
    assert page.neighbours("callees") == {"parse": "50.00%", "run": "50.00%"}
    assert page.rows()["run"] == (50, 10, 10), "recursion counts once"

    assert list(page.rows())[:3] == ["alloc", "lex", "run"]
    page.find("[data-sort=name]").click()
    assert list(page.rows()) == ["alloc", "lex", "main", "parse", "run"]
    page.find("[data-sort=name]").click()
    page.press("3", Keys.ARROW_DOWN)
    assert page.text("#details h2") == "lex"
    page.press(Keys.ESCAPE)
    assert not page.find("#flame").rect["height"]
    light = page.find("body").value_of_css_property("background-color")
    page.press("t")
    assert page.find("body").value_of_css_property("background-color") != light


@pytest.mark.parametrize("fragment", ["#event=9&thread=-5&func=1e9&zoom=..7&view=x&sort=%00&to=z",
                                      "#from=9&to=1&search=(", "#%"])
def test_a_senseless_address_does_no_harm(user, page, fragment):
    page.open(user, input=STACKS, fragment=fragment)
    assert page.text("#summary") == ("0 samples" if "from" in fragment else "100 samples")


def test_warnings_and_a_recording_without_samples(user, page):
    recording = Recording().event()
    recording.sideband(2, recording.pack("QQ", 0, 7), time=5)
    (user.folder / "perf.data").write_bytes(recording.as_file())
    page.open(user)
    assert page.text("#summary") == "0 samples"
    page.find("#warning-badge").click()
    assert "7 samples (100.0%) were lost" in page.find("#warnings").text


def test_python_has_a_colour_of_its_own_and_notices_are_no_warnings(user, page):
    (user.folder / "job.py").write_text("def work():\n    for i in range(3000000): pass\nwork()\n")
    said = user.uncork("record", "-v", "/usr/bin/python3", "job.py").stderr
    page.open(user, fragment="#func=work")
    assert page.texts("#details h2 .swatch.interpreted") and "interpreted" in page.text("#legend")
    assert page.hot_lines()[0][1:] == (2, "    for i in range(3000000): pass")
    notices = re.findall(r"^uncork: note: (.*)", said, re.MULTILINE)
    assert notices and page.texts(".notice") == notices
    assert not set(notices) & set(page.texts("#warnings .warning"))


def test_names_stay_text_in_the_page(user, program, page):
    short = "<img src=x>"
    record_phases(user, program, thread=short)
    (user.folder / "<img src=y>").write_text(f"{MARKUP};{MARKUP} 5000\n")
    page.open(user, "-i", "perf.data", "<img src=y>", "--label", f"note={MARKUP}")
    page.click_frame(0.5, 1)
    page.press("/", MARKUP)
    assert page.frame()[1] == page.text("#details h2") == page.text("#tooltip .name") == MARKUP
    assert list(page.rows()) == [MARKUP] and MARKUP in page.texts("#inputs dd")
    assert short in page.texts("#region option")
    assert any(text.startswith(short) for text in page.texts("#thread option"))
    assert not page.texts("img") and len(page.texts("script")) == 2

    record_phases(user, program, "-f", thread="</title>" + MARKUP)
    page.open(user)
    assert "</title>" + MARKUP in page.browser.title and not page.texts("img")


def svg_frame(page, name):
    return page.run("return [...document.querySelectorAll('.frame')].find("
                    "frame => frame.querySelector('text').textContent === arguments[0])", name)


def svg_search(page, text):
    page.run("const text = arguments[0]; window.prompt = () => text", text)
    page.find("#search").click()
    return float(re.search(r"\(([\d.]+)%\)$", page.text("#search"))[1])


def test_svg_zoom_and_search(user, program, page):
    record_split(user, program, "perf.data")
    user.uncork("export", "-o", "graph.svg")
    page.browser.get((user.folder / "graph.svg").as_uri())
    stacks = folded(user)
    shares = {name: 100 * count / stacks.total() for name, count in totals(stacks).items()}

    def width(name):
        return page.run("return arguments[0].querySelector('rect').getBoundingClientRect().width",
                        svg_frame(page, name))
    assert 100 * width("half") / width("all") == pytest.approx(shares["half"], abs=0.2)
    svg_frame(page, "third").find_element("css selector", "rect").click()
    assert width("third") == pytest.approx(width("all"), abs=1) and width("half") == 0
    page.find("#reset").click()
    assert 0 < width("third") < width("all")
    assert svg_search(page, "descend") == pytest.approx(shares["descend"], abs=0.011)
    assert svg_search(page, "^(half|third)$") == \
        pytest.approx(shares["half"] + shares["third"], abs=0.011)
    assert sorted(page.texts(".match text")) == ["half", "third"]


def test_names_stay_text_in_the_svg(user, page):
    user.uncork("export", "-o", "graph.svg", input=f"main;{MARKUP} 1\nmain 3\n")
    page.browser.get((user.folder / "graph.svg").as_uri())
    assert page.texts(".frame text") == ["all", "main", MARKUP]
    assert svg_search(page, MARKUP) == 25
    assert not page.texts("img, parsererror") and len(page.texts("script")) == 1
