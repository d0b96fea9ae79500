# The page's parts, for src/formats/page.c.
embed = find_program('../scripts/embed')

# Each module comes after those that it imports.
page_script = custom_target(
  input: [
    'format.js', 'dom.js', 'canvas.js',
    # The profile, and what is worked out from it.
    'columns.js', 'stacks.js', 'heap.js', 'profile.js', 'links.js', 'state.js', 'selection.js',
    'comparison.js', 'calls.js', 'scene.js',
    # The flame graph.
    'tree.js', 'flame_layout.js', 'flame_drawing.js', 'flame.js',
    # The timeline.
    'track.js', 'span_tracks.js', 'heap_tracks.js', 'thread_tracks.js', 'process_tracks.js',
    'timeline_drawing.js', 'timeline.js',
    # The other panels.
    'listings.js', 'table.js', 'source.js', 'function_details.js', 'call_details.js', 'details.js',
    'verdict.js', 'about.js', 'waits.js', 'header.js', 'menus.js', 'search.js', 'splitters.js',
    'address.js', 'main.js',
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
