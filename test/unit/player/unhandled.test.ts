import { execa } from 'execa';
import { expect, test } from 'vitest';

// As on nodejs24.x, the runtime has no listener of its own. The other listener stands for an error tracker's.
const program = (mistake) => `
  import { invoke } from './functions/lambda.ts';
  process.on('unhandledRejection', () => {}).on('uncaughtException', () => {});
  const monitor = { log: (_level, _text, { error }) => console.log(error.message) };
  await invoke({ monitor }, { getRemainingTimeInMillis: () => 60000 }, async () => {
    ${mistake};
    await new Promise((resolve) => setTimeout(resolve, 50));
    console.log('ran on');
  });
`;

test.each([
  ['a rejection', "Promise.reject(new Error('boom'))"],
  ['an exception in a timer', "setTimeout(() => { throw new Error('boom'); })"],
])('%s that nobody handles is logged, and ends the process before anything more runs', async (_, mistake) => {
  const args = ['--import', 'tsx', '--input-type=module', '--eval', program(mistake)];
  expect(await execa('node', args, { reject: false })).toMatchObject({ exitCode: 1, stdout: 'boom' });
});
