"""Judges the stacks of programs/stacks/outer.c and outer.go, where root_N only leads to leaf_N."""
import re

# Each mode of outer.c and outer.go, and what must lie between the root and the leaf, or below that.
C_WAYS = {
    "deep": "deep;(recurse;){1001}LEAF",
    "deep-thread": "deep;(recurse;){1001}LEAF",
    "holes": "holes;(recurse_with_holes;){16}LEAF",
    "signal": "signals;(raise|gsignal);.*;handler;LEAF",
    "signal-thread": "signals;(raise|gsignal);.*;handler;LEAF",
}
C_CALL = r"main._Cfunc_call_\w+;runtime.cgocall;runtime.asmcgocall;([^;]*landingpad;)?"
CALLBACK = "calledBack;crosscall2;runtime.cgocallback;(runtime.cgocallbackg1?;)+_cgoexp[^;]*;"
GO_WAYS = {
    "deep": "[^;]*;(main.recurse;){1001}main.LEAF",
    "clock": "[^;]*;main.LEAF;[^;]*;time.Now;time.now",
    "allocate": "[^;]*;main.LEAF;[^;]*;runtime.makeslice;.*;runtime.systemstack;",
    "grow": "[^;]*;(main.recurse;)+runtime.morestack;runtime.newstack",
}
CGO_WAYS = {
    "cgo": f"[^;]*;{C_CALL}call_leaf;c_LEAF",
    "callback": f"[^;]*;({C_CALL}call_back;{CALLBACK}main.calledBack;){{2}}"
                f"{C_CALL}call_leaf;c_LEAF",
}


def count_wrong(stacks):
    """The samples that are not marked as cut, and yet lack the root of their leaf."""
    return sum(count for stack, count in stacks.counts.items()
               if "[truncated]" not in stack and (leaf := re.search(r"leaf_(\d)", stack))
               and re.findall(r"root_(\d)", stack) != [leaf[1]])


def count_on_way(stacks, way):
    pattern = re.compile(r"root_(?P<root>\d);" + way.replace("LEAF", "leaf_(?P=root)"))
    return sum(count for stack, count in stacks.counts.items() if pattern.search(stack))


def briefly(stacks):
    return re.sub(r"([^;]+;)\1+", r"\1...;", stacks.text)[:10000]
