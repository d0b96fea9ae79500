"""Reads what uncork says about regions and waits."""
from counting import json_lines
from harness import ROOT

INCLUDE = f"-I{ROOT / 'include'}"


def per_region(user, *arguments, event="page-faults", **options):
    """Maps each region to its row of `stat -j` for one event; also returns all of stderr."""
    said = user.uncork("stat", "--per-region", "-j", "-e", event, *arguments, **options).stderr
    return {row["region"]: row for row in json_lines(said) if "region" in row}, said


def calls(rows):
    return {region: row["calls"] for region, row in rows.items()}


def value(row):
    return float(row["counter-value"])
