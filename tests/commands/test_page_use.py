"""Finding one's way in the page, on profiles whose numbers are known exactly."""
import re

import pytest

from handmade import CALLCHAIN, IDENTIFIER, USUAL, Recording
from harness import wait_until
from pages import LABEL_WIDTH, STACKS, Keys
from views import MARKUP, record_split

ROUTE = "GET /api/v1/users/list"
TRUNK = ";".join(f"level{depth}" for depth in range(1, 61))
DEEP = f"{TRUNK};left 500\n{TRUNK};right;needle 1\n{TRUNK};right 299\nother;malloc 700\n"
MS = 10**6


def test_back_undoes_one_step_and_views_keep_the_zoom(user, page):
    page.open(user, input=STACKS)
    page.click_frame(0.25, 2)
    zoomed = page.fragment()
    page.press("/", "l", "e", "x")
    assert page.frame() == ("30.00%", "lex")
    page.back()
    assert page.fragment() == zoomed == "#func=parse&zoom=main;parse" and len(page.rows()) == 5
    page.find("#show-about").click()
    page.press("2", "1")
    assert page.names_in_view() == ["all", "main", "parse", "lex", "alloc"]

    page.press("/", "r", Keys.ENTER, Keys.ENTER)
    assert (page.text("#found"), page.frame()[1]) == ("2 of 2", "run"), "even outside the zoom"
    page.press("!")
    assert page.text("#found") == "No match" and "r!" in page.text("#table-empty")


def test_what_matters_is_in_view_and_links_hold_names(user, page):
    page.open(user, input=DEEP, fragment=f"#zoom={TRUNK};right")
    assert page.frame() == ("20.00%", "right") and "right" in page.names_in_view()
    page.press(Keys.ARROW_DOWN, Keys.ARROW_UP, Keys.ENTER)
    link = page.run("return location.hash")
    page.press("2")
    assert page.names_in_view()[:3] == ["all", "malloc", "left"]
    page.press("1", Keys.ESCAPE, "/", "needle")
    assert page.frame() == ("0.07%", "needle") and "needle" in page.names_in_view()

    page.open(user, input="first;second 9\n" + DEEP, fragment=link)
    assert page.frame()[1] == page.text("#details h2") == "level60"
    assert {"level60", "left", "right"} < set(page.names_in_view())
    assert not page.find("#missing").text
    page.open(user, input="main;JS:*work a.js:9:1;f.part.0 1\nmain;JS:*work a.js:9:1;g 3\n",
              fragment="#zoom=main;JS:~work a.js:3:1;f")
    assert page.frame() == ("25.00%", "f.part.0")
    page.open(user, input=STACKS, fragment=link)
    assert "“level60”, which this profile lacks" in page.find("#missing").text

    page.open(user, input=f"{TRUNK};left 5\n{TRUNK};right 3\n")
    assert "right" in page.names_in_view(), "a long start-up is scrolled past"


def test_a_narrow_frame_keeps_the_end_of_its_name(user, page):
    scopes = "a_rather_long_name_for_a_scope"
    page.open(user, input=f"main;{scopes}.{scopes}.Queue.take 15\n"
              f"main;{scopes}::map<{scopes}, less<{scopes}>>::find 14\n"
              f"main;{scopes}_{scopes}.part.0 13\nmain;{scopes}::wide 58\n")
    *whole, native = page.names_in_view()
    assert whole == ["all", "main", f"{scopes}::wide", "…Queue.take", "…map<…>::find"]
    assert native.startswith("a_rather")


def test_a_row_gives_its_merged_callers_and_sorting_starts_at_the_top(user, page):
    many = "".join(f"main;f{i};{'new' if i % 4 else 'grow'};malloc;brk 1\n" for i in range(400))
    page.open(user, input=many + "main;work 3600\n")
    page.run("document.getElementById('table-scroller').scrollTop = 900")
    page.find("[data-sort=total]").click()
    assert page.run("return document.getElementById('table-scroller').scrollTop") == 0
    page.find(f"#rows tr:nth-child({list(page.rows()).index('malloc') + 1}) .name").click()
    assert page.frame() == ("10.00%", "malloc")
    assert page.names_in_view() == ["new", "grow", "malloc", "brk"]
    page.run("document.getElementById('flame').focus()")
    page.press(Keys.ARROW_UP, Keys.ARROW_RIGHT)
    assert page.frame() == ("2.50%", "grow") and page.text("#details h2") == "malloc"


def test_recursion_folds_and_a_dispatcher_does_not(user, page):
    page.open(user, input="main;walk;walk;walk;leaf 40\nmain;walk;leaf 10\n"
              "main;even;odd;even;odd;even;odd 30\nmain;call;a;call;b 20\n")
    rows = page.rows()
    page.press("r")
    assert page.names_in_view() == ["all", "main", "walk", "even", "call", "leaf", "odd", "a",
                                    "call", "b"]
    page.click_frame(0.1, 3)
    assert page.frame() == ("50.00%", "leaf") and page.rows() == rows


def test_a_library_folds_and_a_small_window_has_whole_lines(user, page):
    line = "for (volatile int i = 0; i < 4; i++) sum += i; /* " + "wide " * 70 + "*/"
    (user.folder / "sort.c").write_text(f"""#include <stdlib.h>
static int items[100000];
volatile int sum;
int order(const void *a, const void *b) {{
    {line}
    return *(int *)a - *(int *)b;
}}
int main(void) {{
    for (int i = 0; i < 100000; i++) items[i] = i * 7919 % 100003;
    qsort(items, 100000, sizeof *items, order);
}}""")
    user.run("gcc", "-O1", "-g", "sort.c")
    user.uncork("record", "-F", 10000, "./a.out")
    page.open(user, fragment="#func=order")
    before = page.rows()
    page.find("#folds summary").click()
    wait_until(lambda: "libc.so.6" in page.text("#fold-list"))  # the toggle event comes later
    page.run("return [...document.querySelectorAll('#fold-list label')]"
             ".find(label => label.textContent === 'libc.so.6')").click()
    after = page.rows()
    entry = page.text(".callers .name")
    assert entry.startswith("qsort") and not [name for name in after if "msort" in name]
    assert after["order"] == before["order"] and after[entry].total == before[entry].total
    assert after[entry].own > before[entry].own

    size = page.browser.get_window_size()
    page.browser.set_window_size(683, 650)
    try:
        page.open(user, fragment="#func=order")
        assert any(text.strip() == line for _, _, text in page.hot_lines())
        assert page.run("const {scrollWidth, clientWidth} = document.querySelector('.listing');"
                        "return scrollWidth <= clientWidth")
        old = page.find("#details").rect
        actions = page.pointer_at("#table-splitter", 40, 0).click_and_hold()
        page.pointer_at("#table-splitter", 40, -60, actions).release().perform()
        page.run("document.getElementById('side-splitter').focus()")
        page.press(Keys.ARROW_LEFT)
        new = page.find("#details").rect
        assert (new["height"] - old["height"], new["width"] - old["width"]) == \
            pytest.approx((60, 40), abs=3)
        assert old["height"] > page.run("return innerHeight") / 3
    finally:
        page.browser.set_window_size(size["width"], size["height"])


def leb128(*numbers):
    packed = bytearray()
    for number in numbers:
        while number > 127:
            packed.append(number & 127 | 128)
            number >>= 7
        packed.append(number)
    return packed


def server_recording(pid):
    """For 2 s, "ticker" works 1 ms in every 10, and "worker" all the time. The worker's 10,000
    calls take 100 µs each, except for one of 50 ms."""
    recording = Recording()
    for id, config in (1, 0), (2, 10):
        recording.event(config, USUAL | CALLCHAIN | IDENTIFIER, [id])
    recording.name_events("cpu-clock", "offcpu-time")
    recording.comm(b"server", tid=pid)
    for tid, name in (pid + 1, b"ticker"), (pid + 2, b"worker"):
        recording.sideband(3, recording.pack("ii", pid, tid) + name + b"\0", 0, pid)
    recording.comm(b"client", tid=pid + 3)
    calls = [leb128(3, 50000, 2, 50 * MS if call == 5000 else 100000) for call in range(10000)]
    start = leb128(0, pid, pid + 2, 1000 * MS, 1) + ROUTE.encode() + b"\0"
    recording.own(8, start + b"".join(calls))
    recording.sample(1000 * MS, id=1, tid=pid + 3, period=MS)
    for tick in range(1, 2001):
        time = (1000 + tick) * MS
        recording.sample(time, id=1, pid=pid, tid=pid + 2, period=MS)
        if tick % 10 == 1:
            recording.sample(time, id=1, pid=pid, tid=pid + 1, period=MS)
        if tick % 10 == 0:
            recording.sample(time, id=2, ip=0, pid=pid, tid=pid + 1, period=9 * MS)
    return recording.as_file()


def filled_share(page, top, height, colour):
    """How much of a strip of the timeline's plot is nearer to that colour than to the others."""
    return page.run("""
        const [left, top, height, name] = arguments, canvas = document.getElementById('timeline');
        const colours = [name, 'running', 'sleeping', 'page'].map(each => {
            const pen = document.createElement('canvas').getContext('2d');
            pen.fillStyle = getComputedStyle(canvas).getPropertyValue('--' + each);
            return pen.fillStyle.match(/\\w\\w/g).map(hex => parseInt(hex, 16));
        });
        const width = canvas.width - left - 14;
        const {data} = canvas.getContext('2d').getImageData(left, top, width, height);
        let count = 0;
        for (let at = 0; at < data.length; at += 4) {
            const far = colours.map(rgb => Math.hypot(...rgb.map((own, i) => own - data[at + i])));
            if (far[0] === Math.min(...far)) count += data[at + 3] / 255;
        }
        return count / (data.length / 4)""", LABEL_WIDTH, top, height, colour)


def test_the_timeline_and_the_calls_of_a_server(user, page):
    (user.folder / "perf.data").write_bytes(server_recording(pid=100))
    page.open(user)
    assert page.texts("#thread optgroup option") == \
        ["All of server 100", "worker 102", "ticker 101"]
    # Below the axis come the running threads, the process, the worker, its region and the others.
    assert filled_share(page, 81, 25, "running") == pytest.approx(1, abs=0.03)
    assert filled_share(page, 125, 25, "running") == pytest.approx(0.1, abs=0.03)
    assert filled_share(page, 125, 25, "sleeping") == pytest.approx(0.9, abs=0.05)
    assert page.pixels("#timeline", "slow") > 200
    page.pointer_at("#timeline", 60, 67).click().perform()
    assert page.text("#summary").startswith("2,400 samples")
    assert page.fragment() == "#process=server"
    page.press(Keys.ESCAPE, *[Keys.ARROW_DOWN] * 5, "n", "n")
    assert page.text("#tooltip") == "[sleeping]: 9 ms"
    wait_until(lambda: "from=11000&to=20000" in page.fragment())
    page.press(Keys.ESCAPE, Keys.ESCAPE)
    assert page.text("#thread :checked") == "All threads" and page.fragment() in ("", "#")

    page.press("5")
    assert page.texts("#region option") == ["All regions", ROUTE]
    assert ["10,000", "1.05 s", "100 µs", "100 µs", "50 ms", ROUTE] in page.cells()
    bars = page.run("return [...document.querySelectorAll('.histogram :enabled')]"
                    ".map(bar => bar.title)")
    assert [bar.split(" of ")[0] for bar in bars] == ["9,999 calls", "1 call"]
    page.find(".calls .item").click()
    assert page.text("#summary") == "50 samples in 50 ms"
    assert page.time_option() == ["--time", "1.750050000,1.800049999"]

    (user.folder / "perf.data").write_bytes(server_recording(pid=7000))
    page.open(user, fragment=page.run("return location.hash"))
    assert page.text("#thread :checked") == "worker 7002"


def open_comparison(page, user, *arguments):
    user.uncork("diff", "-o", "change.html", *arguments)
    page.visit((user.folder / "change.html").as_uri())


def assert_changes_agree(page, user, *arguments):
    def numbers(texts):
        return [float(re.sub(r"[^-.\d]", "", text)) for text in texts]
    listed = {line[52:]: line for line in user.uncork("diff", "-q", *arguments).stdout.splitlines()}
    shown = {cells[4].replace("\ninlined", ""): cells for cells in page.cells()}
    assert set(shown) == set(listed)
    for name, (change, error, old, new, *_) in shown.items():
        assert numbers([old, new, change, error]) == pytest.approx(
            numbers(listed[name][:47].split()), abs=0.51 if "time" in arguments else 0.011)
        assert change.endswith("*") == (listed[name][49] == "*")


def test_a_comparison_is_led_by_what_got_slower(user, page):
    (user.folder / "old").write_text(f"{TRUNK};slow 100\nmain;gone 3000\nmain;same 4000\n")
    (user.folder / "new").write_text(f"{TRUNK};slow 900\nmain;same 4000\nmain;{MARKUP} 500\n")
    open_comparison(page, user, "old", "new")
    assert page.texts("#verdict dt") == ["Slower", "Faster", "In all"]
    assert page.texts("#verdict .name") == ["slow", MARKUP, "gone"], "`same` grew only in share"
    assert page.frame()[1] == page.text("#details h2") == "slow" and "slow" in page.names_in_view()
    page.press("1")
    assert "slow" in page.names_in_view() and not page.texts("img")
    assert_changes_agree(page, user, "old", "new")
    page.choose("#by", "By count")
    page.choose("#of", "With callees")
    page.visit(page.browser.current_url)
    assert_changes_agree(page, user, "--by", "time", "--children", "old", "new")
    page.press("/", "gone")
    assert page.frame() == ("-3,000 *", "gone") and page.text("#matched") == "-3,000 *"


def test_a_comparison_of_recordings_has_their_warnings(user, program, page):
    record_split(user, program, "old", "--off-cpu", rounds=4)
    record_split(user, program, "new", rounds=4)
    open_comparison(page, user, "--percent-limit", 1.237, "old", "new")
    assert_changes_agree(page, user, "--percent-limit", 1.237, "old", "new")
    page.find("#warning-badge").click()
    assert "only old has waits" in page.find("#warnings").text
