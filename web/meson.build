# The page's parts, for src/formats/page.c.
embed = find_program('../scripts/embed')

# Each module comes after those that it imports.
page_script = custom_target(
  input: [
    'format.js', 'dom.js', 'profile.js', 'state.js', 'selection.js', 'tree.js', 'flame.js',
    'timeline.js', 'table.js', 'details.js', 'about.js', 'main.js',
  ],
  output: 'page_script.js',
  command: [find_program('../scripts/join-modules'), '@INPUT@'],
  capture: true,
)

foreach output, input : {
  'page_script.inc': page_script,
  'page_css.inc': 'page.css',
  'page_html.inc': 'page.html',
}
  sources += custom_target(input: input, output: output, command: [embed, '@INPUT@'], capture: true)
endforeach
