import { expect, test } from 'vitest';
import manifest from '../../../package.json' with { type: 'json' };
import lock from '../../../package-lock.json' with { type: 'json' };
import { TSCONFIG } from '../../../scripts/build/layout.ts';

test.each(Object.entries(TSCONFIG.compilerOptions.paths))('%s is exported from its own source', (name, [source]) => {
  const built = (extension) => source.replace(/^\.(.*)\.ts$/, `./dist$1.${extension}`);
  expect(manifest.exports[name.replace(manifest.name, '.')]).toEqual({
    module: built('js'),
    require: built('cjs'),
    default: built('js'),
  });
});

test('the lock file names no registry, so it installs from whichever one npm is set to', () => {
  expect(Object.values(lock.packages).flatMap(({ resolved }) => resolved ?? [])).toEqual([]);
});
