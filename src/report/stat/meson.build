sources += files(
  'stat.c',
  'stat_csv.c',
  'stat_json.c',
  'stat_regions.c',
  'stat_style.c',
  'stat_text.c',
)
