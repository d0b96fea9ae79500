// Serves a page of rows as JSON or HTML, and ends after the number of requests in its argument.
// It prints its port.
const crypto = require('crypto');
const http = require('http');

const rows = Array.from({length: 500}, (_, id) => ({id, name: `row <${id}>`, score: Math.sin(id)}));
let left = Number(process.argv[2]);

function escapeHtml(text) {
  return text.replace(/[<>&]/g, character => `&#${character.charCodeAt(0)};`);
}

function choose(query) {
  const least = Number(query.get('least'));
  return rows.filter(row => row.score > least).sort((a, b) => a.score - b.score).slice(0, 30);
}

function render(chosen) {
  return chosen.map(row => `<tr><td>${escapeHtml(row.name)}<td>${row.score.toFixed(2)}`).join('');
}

async function handle(request, response) {
  const chosen = await choose(new URL(request.url, 'http://localhost').searchParams);
  const body = left % 2 ? JSON.stringify(chosen) : render(chosen);
  response.setHeader('ETag', crypto.createHash('sha1').update(body).digest('hex'));
  response.end(body);
  if (--left === 0) process.exit();
}

const server = http.createServer(handle).listen(0, '127.0.0.1', () => console.log(server.address().port));
