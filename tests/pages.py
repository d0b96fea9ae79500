"""Uses the page as a person would, and reads what it shows."""
import pytest

from harness import wait_until
from views import Row

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys

FRAME_HEIGHT = 20
LABEL_WIDTH = 210
STACKS = "main;parse;lex 30\nmain;parse;alloc 20\nmain;run;run;alloc 40\nmain;run 10\n"


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, user, *options, fragment="", **how):
        user.uncork("export", "-o", "page.html", *options, **how)
        self.visit((user.folder / "page.html").as_uri() + fragment)

    def visit(self, address):
        assert not self.errors()
        self.browser.get("about:blank")
        self.browser.get(address)
        wait_until(lambda: self.run("return performance.getEntriesByName('usable').length"))
        self.run("document.body.errors = []; addEventListener('error', "
                 "event => document.body.errors.push(event.message))")

    def errors(self):
        logged = [entry for entry in self.browser.get_log("browser") if entry["level"] == "SEVERE"]
        return logged + self.run("return document.body && document.body.errors || []")

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".map(element => element.textContent)", selector)

    def text(self, selector):
        return self.texts(selector)[0]

    def cells(self):
        return self.run("return [...document.querySelectorAll('#rows tr')]"
                        ".map(row => [...row.cells].map(cell => cell.innerText))")

    def time_option(self):
        return self.run("return document.getElementById('range').title").split()

    def fragment(self):
        return self.run("return decodeURIComponent(location.hash)")

    def back(self):
        self.run("window.hasMoved = false; "
                 "addEventListener('hashchange', () => window.hasMoved = true); history.back()")
        wait_until(lambda: self.run("return window.hasMoved"))

    def rows(self):
        return {name.replace("\ninlined", " (inlined)"):
                Row(float(total[:-1]), float(own[:-1] or 0), int(samples.replace(",", "")))
                for own, total, samples, name, _ in self.cells()}

    def hot_lines(self):
        """Each one's share, number and text, the hottest first: a prologue is sampled at times."""
        lines = self.run("return [...document.querySelectorAll('.line.hot')]"
                         ".map(line => [...line.children].map(cell => cell.textContent))")
        return sorted(((float(share[:-1]), int(number), text) for share, number, text in lines),
                      reverse=True)

    def frame(self):
        """The share and the name of the frame that was last clicked or moved to."""
        return self.text("#flame-status .share"), self.text("#flame-status .name")

    def neighbours(self, kind):
        return dict(zip(self.texts(f".{kind} .name"), self.texts(f".{kind} .number")))

    def pointer_at(self, selector, x, y, actions=None):
        box = self.find(selector).rect
        actions = actions or webdriver.ActionChains(self.browser, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(int(box["x"] + x), int(box["y"] + y))
        return actions

    def click_frame(self, across, depth):
        x = across * self.find("#flame").rect["width"]
        self.pointer_at("#flame", x, (depth + 0.5) * FRAME_HEIGHT).click().perform()

    def drag_time(self, start, end):
        width = self.find("#timeline").rect["width"] - LABEL_WIDTH
        actions = self.pointer_at("#timeline", LABEL_WIDTH + start * width, 35).click_and_hold()
        self.pointer_at("#timeline", LABEL_WIDTH + end * width, 35, actions).release().perform()

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def choose(self, menu, start):
        options = self.find(menu).find_elements("css selector", "option")
        next(option for option in options if option.text.startswith(start)).click()

    def names_in_view(self):
        """What the flame graph writes when it is drawn again, from the top left on."""
        return self.run("""
            const pens = CanvasRenderingContext2D.prototype, {fillText} = pens, names = [];
            pens.fillText = function(text, x, y) {
                const top = y + this.getTransform().f / devicePixelRatio;
                if (top > 0 && top < this.canvas.clientHeight) names.push(text);
                fillText.call(this, text, x, y);
            };
            document.getElementById('flame-scroller').dispatchEvent(new Event('scroll'));
            pens.fillText = fillText;
            return names""")

    def pixels(self, canvas, colour):
        """How many have the first colour of that name in the style sheet."""
        return self.run("""
            const [id, name] = arguments, canvas = document.querySelector(id);
            const hex = getComputedStyle(canvas).getPropertyValue('--' + name).trim().slice(1, 7);
            const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
            const wanted = parseInt('ff' + hex.match(/../g).reverse().join(''), 16);
            return new Uint32Array(data.buffer).filter(pixel => pixel === wanted).length""",
                        canvas, colour)
