"""Runs each cmocka test as a pytest item, so that one command counts them all."""
import re
import subprocess

import pytest

from harness import BUILD


def pytest_collect_file(parent, file_path):
    if file_path.match("test_*.c"):
        return CmockaFile.from_parent(parent, path=file_path)


class CmockaFile(pytest.File):
    def collect(self):
        for name in re.findall(r"cmocka_unit_test\w*\(\s*(\w+)", self.path.read_text()):
            yield CmockaTest.from_parent(self, name=name)


class CmockaTest(pytest.Item):
    def runtest(self):
        done = subprocess.run([BUILD / "tests/unit" / self.path.stem, self.name], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=120)
        if done.returncode == 0 and "[  SKIPPED ]" in done.stdout:
            pytest.skip(done.stdout)
        if done.returncode != 0 or "[  PASSED  ] 1 test" not in done.stdout:
            pytest.fail(done.stdout, pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.name
