// Zoom and search for the flame graph. Frames come callers first, from left to right.
'use strict';

const allFrames = Array.from(document.querySelectorAll('.frame'), (element) => ({
  element,
  name: element.querySelector('text').textContent,
  start: Number(element.dataset.start),
  size: Number(element.dataset.size),
  y: Number(element.getAttribute('y')),
}));
const root = allFrames[0];
const resetButton = document.getElementById('reset');
const searchButton = document.getElementById('search');
const details = document.getElementById('details');
let pattern = '';

function zoom(focus) {
  for (const frame of allFrames) {
    const overlaps = frame.start < focus.start + focus.size && focus.start < frame.start + frame.size;
    const isCaller = overlaps && frame.y > focus.y;
    frame.element.classList.toggle('hidden', !overlaps);
    frame.element.classList.toggle('caller', isCaller);
    if (overlaps) {
      const x = isCaller ? 0 : (frame.start - focus.start) / focus.size;
      const width = isCaller ? 1 : frame.size / focus.size;
      frame.element.setAttribute('x', `${100 * x}%`);
      frame.element.setAttribute('width', `${100 * width}%`);
    }
  }
  resetButton.classList.toggle('hidden', focus === root);
}

// Names such as "operator()" and "[truncated]" are meant literally; anything else may be a pattern.
function matcher(text) {
  const literally = (name) => name.includes(text);
  if (allFrames.some((frame) => literally(frame.name))) return literally;
  try {
    const expression = new RegExp(text);
    return (name) => expression.test(name);
  } catch (error) {
    return literally;
  }
}

function search(text) {
  pattern = text;
  const matches = matcher(text);
  let samples = 0;
  let countedUpTo = 0;
  for (const frame of allFrames) {
    const isMatch = text !== '' && frame !== root && matches(frame.name);
    frame.element.classList.toggle('match', isMatch);
    if (isMatch && frame.start >= countedUpTo) {
      samples += frame.size;
      countedUpTo = frame.start + frame.size;
    }
  }
  const percent = (100 * samples / root.size).toFixed(2);
  searchButton.textContent = text ? `Search: ${text} (${percent}%)` : 'Search';
}

function askAndSearch() {
  const text = window.prompt('Search for a name or a regular expression', pattern);
  if (text !== null) search(text);
}

if (root) {
  for (const frame of allFrames) {
    frame.element.addEventListener('click', () => zoom(frame));
    frame.element.addEventListener('mouseenter', () => {
      details.textContent = frame.element.querySelector('title').textContent;
    });
  }
  resetButton.addEventListener('click', () => zoom(root));
  searchButton.addEventListener('click', askAndSearch);
  window.addEventListener('keydown', (event) => {
    if (event.key === '/' || (event.key === 'f' && (event.ctrlKey || event.metaKey))) {
      event.preventDefault();
      askAndSearch();
    } else if (event.key === 'Escape') {
      zoom(root);
      search('');
    }
  });
}
