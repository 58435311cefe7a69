import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

// The CommonJS build has a path here, and the others a URL.
const HERE = import.meta.url.startsWith('file:') ? fileURLToPath(import.meta.url) : import.meta.url;

/** The folder that has `infra/`, `functions/` and `shared/`: the checkout, or `dist/` once built. */
export const PACKAGE_CODE = join(HERE, '../..');

export const RUNS_FROM_SOURCE = HERE.endsWith('.ts');
