// Usage: node run.mjs SCRIPT [ARGUMENT...]
//
// What `npm start`, `npm run dev` and `npm test` call. It must work before anything is installed.
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { installNodeModules } from './node-modules.mjs';

// npm passes Ctrl-C and SIGTERM on, but a killed npm passes on nothing.
const parent = process.ppid;
setInterval(() => process.ppid === parent || process.kill(process.pid, 'SIGTERM'), 500).unref();

if (!(await installNodeModules(process.cwd()))) {
  console.error('`npm ci` failed; its output is above.');
  process.exit(1);
}

// The script runs in this process, so signals reach it directly.
const script = resolve(process.argv[2]);
process.argv.splice(1, 2, script);
if (script.endsWith('.ts')) (await import('tsx/esm/api')).register();
await import(pathToFileURL(script).href);
