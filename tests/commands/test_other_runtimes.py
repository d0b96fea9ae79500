"""--quality says what would name the functions of the runtimes that uncork does not read."""
import shutil

import pytest

from stacks import record


@pytest.mark.parametrize("files, runtime, remedy", [
    (["ruby3.1", "libruby-3.1.so.3.1.2"], "Ruby", "--yjit-perf"),
    (["php", "php-fpm8.2", "libphp8.2.so"], "PHP", "opcache.jit_debug=16"),
    (["lua5.4", "luajit-2.1.0-beta3", "libluajit-5.1.so.2"], "Lua", "-DLUAJIT_USE_PERFTOOLS"),
    (["libcoreclr.so"], ".NET", "DOTNET_PerfMapEnabled=1"),
    (["rubyist", "phpunit", "evaluate"], None, None)])
def test_a_runtime_is_known_by_its_file(user, files, runtime, remedy):
    for file in files:
        shutil.copy("/bin/dash", user.folder / file)
        record(user, f"./{file}", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done",
               options=["-f"])
        text = " ".join(user.uncork("report", "--quality").stdout.split())
        assert text.count("does not read") == bool(runtime)
        assert not runtime or f"the functions of {runtime} programs" in text and remedy in text
