// Starts a child in another folder, and one that outlives it.
const {execFileSync, fork} = require('child_process');
const fs = require('fs');
fs.appendFileSync(process.env.PIDS, `${process.pid}\n`);
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGUSR2'])
  process.on(signal, () => console.log(signal));
if (process.argv[2] === 'late') {
  setTimeout(() => fs.writeFileSync('done', ''), 100);
} else {
  fs.mkdirSync('inner');
  const listing = execFileSync(process.execPath, ['-p', 'fs.readdirSync(\'.\')'], {cwd: 'inner'});
  console.log(`${listing}`, fs.readdirSync('.'), process.execArgv, process.argv.length);
  const late = fork(__filename, ['late'], {detached: true, stdio: 'ignore'});
  late.disconnect();
  late.unref();
  process.exitCode = 4;
}
