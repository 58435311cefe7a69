// `npm run build`. It fills dist/, which is all that an installed package runs.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { bundleCommand } from '../../cli/build/bundle.ts';
import { writePage } from '../../cli/console/bundle.ts';
import { SPLIT_SCRIPT } from '../../infra/bundling.ts';
import { SUPERVISOR_ENTRY } from '../../infra/supervisor-entry.ts';
import { writeDeclarations } from './declarations.ts';
import { DIST, ENTRY_POINTS } from './layout.ts';
import { writeLicenses } from './licenses.ts';
import { writeCommonJs, writeEsModules } from './modules.ts';

await rm(DIST, { recursive: true, force: true });
const [page, commonJs] = await Promise.all([
  writePage(),
  writeCommonJs(ENTRY_POINTS),
  writeEsModules([...ENTRY_POINTS, SUPERVISOR_ENTRY, SPLIT_SCRIPT]),
  bundleCommand(join(DIST, 'cli')),
]);
writeLicenses(page, commonJs);
await writeDeclarations(ENTRY_POINTS);
