// Writes the fixture of a format that is not yet released: node infra/local/run.mjs test/formats/record.ts
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { FORMATS } from '../../shared/core/table/format.ts';
import { fixtureFile, RELEASED_FORMAT, toJson } from './fixtures.ts';
import { snapshot } from './scenario.ts';

if (FORMATS.newest <= RELEASED_FORMAT)
  throw new Error(`Format ${FORMATS.newest} is released, so its fixture never changes.`);

// Stack traces name files, and are made to look as they do on Lambda before they are compressed.
Error.prepareStackTrace = (error, frames) =>
  [error, ...frames].join('\n    at ').replaceAll(process.cwd(), '/var/task');

const file = fileURLToPath(fixtureFile(FORMATS.newest));
writeFileSync(file, toJson(await snapshot()));
await execa('biome', ['format', '--write', file], { preferLocal: true });
