"""Prints where under a prefix a Python module belongs. Usage: python_dir.py PREFIX

Meson's own answer is one that Debian's Python does not search in /usr/local.
"""
import os
import site
import sys
import sysconfig

prefix = sys.argv[1]
searched = [folder for folder in site.getsitepackages()
            if folder.startswith(os.path.join(prefix, "lib", ""))]
usual = sysconfig.get_path("purelib", "posix_prefix", {"base": prefix})
print(os.path.relpath(searched[0] if searched else usual, prefix))
