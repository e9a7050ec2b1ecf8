const { load } = require('./load.cjs');

// Node 20 parses its own root certificates before it takes any other CA, once a process, in about 30 ms. Another thread
// can do that while the bundle loads. Only `status` is short enough for it to matter.
function warmUpTls() {
  const [command, ...rest] = process.argv.slice(2);
  if (!process.version.startsWith('v20.') || command !== 'status' || rest.includes('--help')) return undefined;
  return new Promise((resolve) => {
    const { Worker } = require('node:worker_threads');
    const worker = new Worker("require('node:tls').createSecureContext()", { eval: true, stdout: true, stderr: true });
    worker.once('error', resolve).once('exit', resolve);
  }).catch(() => undefined);
}

exports.start = function start(client) {
  const warmUp = warmUpTls();
  return load().main(client, warmUp);
};
