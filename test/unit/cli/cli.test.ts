import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseTime } from '../../../cli/grammar/options.ts';
import { draftsIn } from '../../../cli/input/drafts.ts';
import { selectionOf } from '../../../cli/input/selection.ts';
import { table } from '../../../cli/output/table.ts';
import { jsonOf, safe } from '../../../cli/output/terminal.ts';
import { createProgram } from '../../../cli/program.ts';
import { send } from '../../../cli/verbs/send.ts';
import { describeMessage } from '../../../cli/verbs/show.ts';
import manifest from '../../../package.json' with { type: 'json' };
import { builtCommand } from '../../support/command.ts';
import { failure, stubAws } from '../../support/stub-aws.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';

async function read(content, bodies = false) {
  const path = join(temporaryFolder(), 'messages');
  writeFileSync(path, content);
  const drafts = [];
  for await (const { label: _, ...draft } of draftsIn(path, bodies)) drafts.push(draft);
  return drafts;
}

describe('a file to send', () => {
  const [a, b] = ['{"body":"café\u2028","id":"a"}', '{"body":{"n":12345678901234567890}}'];
  const wanted = [{ body: 'café\u2028', id: 'a' }, { body: '{"n":12345678901234567890}' }];

  test.each([
    ['clean', `${a}\n${b}\n`],
    ['with a BOM, CRLF and blank lines', `\uFEFF\r\n${a}\r\n  \r\n${b}\r\n\r\n`],
    ['joined from two with BOMs', `\uFEFF${a}\n\uFEFF${b}`],
    ['as an array', `\uFEFF[\r\n  ${a},\r\n  ${b}\r\n]`],
    ['as two arrays', `[${a}]\n[]\n[${b}]\n`],
    ['indented, one after another', `{\n${a.slice(1)}\n{\n${b.slice(1)}\n`],
  ])('gives the same messages %s', async (_, content) => {
    expect(await read(content)).toEqual(wanted);
  });

  test.each([
    [`${a}\n\n{"body":`, 'Line 3 is not valid JSON'],
    [`[\n${a},\n${b}}\n]`, 'Line 3 is not valid JSON'],
    [`${a}\n{"order":7}`, /Line 2: "body" is missing.*--bodies/],
    ['{"body":"x","converstion":"c"}', 'Line 1: "converstion" is not a known field'],
    [`[\n${a},\n${b},\n]`, 'Line 4 is not valid JSON'],
    [`[\n${a},\n${b}`, 'Line 3 is not valid JSON: The file ends too early'],
    [`[\n${a}\n${b}]`, 'Line 3 is not valid JSON'],
    [`[${a}]\n7`, 'Line 2 is not valid JSON'],
    [`${a}\n{"body":${'['.repeat(5000)}${']'.repeat(5000)}}`, 'Line 2 is nested more than 500 deep'],
    ['{"body":"x","attributes":["a"]}', 'Line 1: "attributes" must be an object'],
    ['{"body":"x","attributes":{"on":true}}', 'Line 1: "attributes.on" must be'],
    [Buffer.from(`${b}\n{"body":"café"}\n`, 'latin1'), 'Line 2 is not UTF-8'],
    [Buffer.from(`\uFEFF${a}\r\n${b}`, 'utf16le'), 'Line 1 is not UTF-8'],
  ])('has its bad line named: %#', async (content, message) => {
    await expect(read(content)).rejects.toThrow(message);
  });

  test.each(['constructor', 'prototype', '__proto__', '\\u005f_proto__'])('keeps the key %s', async (key) => {
    const name = JSON.parse(`"${key}"`);
    const [draft] = await read(`{"body":{"${key}":{"n":1.10},"s":"\\"__proto__\\":"},"attributes":{"${key}":"x"}}`);
    expect(draft.body).toBe(`{"${name}":{"n":1.10},"s":"\\"__proto__\\":"}`);
    expect(Object.entries(draft.attributes)).toEqual([[name, 'x']]);
  });

  test.each([
    ['Line 1', '{"body":"', '"}'],
    ['Message 1', '[{"body":"', '"}]'],
  ])('refuses %s if it is too large', async (label, start, end) => {
    await expect(read(start + 'x'.repeat(17 * 2 ** 20) + end)).rejects.toThrow(`${label} is larger than 16 MiB`);
  });

  test('is cut at the right places, whatever its strings hold and wherever a chunk ends', async () => {
    const messages = Array.from({ length: 9000 }, (_, n) => ({ body: `\uFEFF],{"é\\${'😀'.repeat(n % 7)}` }));
    expect(await read(JSON.stringify(messages))).toEqual(messages);
    expect(await read(messages.map((one) => JSON.stringify(one)).join('\r\n'))).toEqual(messages);
  });

  const system = { MessageGroupId: 'g' };
  const fromApi = {
    MessageId: 'm',
    Body: 'a',
    Attributes: system,
    MessageAttributes: { t: { DataType: 'String', StringValue: 'x' } },
  };
  const fromLambda = {
    messageId: 'm',
    body: 'a',
    eventSource: 'aws:sqs',
    attributes: system,
    messageAttributes: { t: { dataType: 'String', stringValue: 'x', binaryValue: null, stringListValues: [] } },
  };

  test.each([{ Messages: [fromApi] }, { Records: [fromLambda] }, fromApi, [fromLambda]])(
    'may be what AWS wrote: %#',
    async (value) => {
      const content = JSON.stringify(value, undefined, 4);
      const attributes = { t: { dataType: 'String', stringValue: 'x' } };
      expect(await read(content)).toEqual([{ body: 'a', attributes, received: { messageId: 'm', group: 'g' } }]);
      await expect(read(content, true)).rejects.toThrow('leave out --bodies');
    },
  );

  test('may hold bodies that are arrays, unless that is ambiguous', async () => {
    expect(await read('[1,2]\n[3]\n', true)).toEqual([{ body: '[1,2]' }, { body: '[3]' }]);
    expect(await read('[\n[1],\n2\n]', true)).toEqual([{ body: '[1]' }, { body: '2' }]);
    await expect(read('[1,2]\n', true)).rejects.toThrow('one body or many');
  });

  test('may hold bare bodies', async () => {
    expect(await read('{"price":1.10}\n"plain"', true)).toEqual([{ body: '{"price":1.10}' }, { body: 'plain' }]);
  });
});

describe("a stranger's text", () => {
  const hostile = 'a\u001b]0;x\u0007\u009b2J\r\u202eb';

  test('is spelled out, and keeps its meaning in JSON', () => {
    expect(safe(hostile)).toBe('a\\u001b]0;x\\u0007\\u009b2J\\u000d\\u202eb');
    expect(jsonOf(hostile)).toMatch(/^[ -~]+$/);
    expect(JSON.parse(jsonOf(hostile))).toBe(hostile);
  });

  test('cannot forge a row', () => {
    expect(table(['ID'], [['a\nb']])).toEqual(['ID', 'a b']);
  });

  test.each([
    ['', 'Body: empty'],
    ['{"n":12345678901234567890}', '"n": 12345678901234567890'],
    ['<a>1</a>', 'Body (XML, 8 bytes)\n  <a>1</a>'],
    ['H4sIAAAAAAAAA8tIzcnJBwCGphA2BQAAAA==', '00000000  1f 8b 08 00'],
    ['0123456789abcdef0123456789abcdef', 'Body (text'],
  ])('is shown by its kind: %j', (body, text) => {
    expect(describeMessage('App', { id: 'a', status: 'dead', history: [], body }).join('\n')).toContain(text);
  });
});

describe('the arguments', () => {
  test('a command needs ids, a filter or --all, and not two of them', () => {
    expect(() => selectionOf('App', [], {})).toThrow('Say which messages');
    expect(() => selectionOf('App', ['a'], { error: 'x' })).toThrow('not both');
    expect(selectionOf('App', [], { queue: 'App_0' })).toEqual({ filter: { queue: 0 } });
  });

  test('an age needs a unit, and a time a zone', () => {
    expect((Date.now() - parseTime('1h30m')) / 60_000).toBeCloseTo(90, 1);
    expect(parseTime('2030-01-01T00:00Z')).toBe(Date.UTC(2030, 0, 1));
    for (const text of ['5', '2030-01-01T00:00', 'yesterday']) expect(() => parseTime(text)).toThrow('Use an age');
  });

  test("every verb's help has an example of that verb", () => {
    const leaves = (command, path) =>
      command.commands.length > 0
        ? command.commands.flatMap((sub) => leaves(sub, `${path} ${sub.name()}`))
        : [[command, path]];
    for (const [command, path] of leaves(createProgram(), 'sqs-antidote')) {
      let help = '';
      command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
      expect(help).toContain(`Examples:\n  ${path}`);
    }
  });
});

test('a send under new ids that was cut short does not advise a second run', async () => {
  let said = '';
  const session = { answer: async (_, lines) => (said = lines().join('\n')) };
  const report = {
    done: 1,
    sent: 1,
    replayed: 0,
    skipped: 0,
    failed: 0,
    problems: [],
    changed: [],
    stopped: 'aborted',
  };
  const stubbed = { ...session, interruptible: () => undefined, operator: () => ({ send: async () => report }) };
  await send(stubbed, 'App', import.meta.filename, { newIds: true });
  expect(said).toMatch(/interrupted\. Another run .* a second time\.$/);
});

const command = builtCommand();

test("the built command prints the package's version", async () => {
  expect(await command('--version')).toMatchObject({ exitCode: 0, stdout: manifest.version });
});

test('keys in the environment outrank AWS_PROFILE but not --profile, as in the AWS CLI', async () => {
  const { config, requests } = await stubAws({ body: { Parameters: [] } });
  const status = `status --endpoint-url ${config.endpoint}`;
  expect(await command(status, { env: { AWS_PROFILE: 'other' } })).toMatchObject({ exitCode: 0, stderr: '' });
  const { exitCode, stderr } = await command(`${status} --profile other`);
  expect([exitCode, stderr.split('\n'), requests.length]).toEqual([5, [expect.stringMatching(/profile.*other/)], 1]);

  const AWS_SHARED_CREDENTIALS_FILE = join(temporaryFolder(), 'credentials');
  writeFileSync(AWS_SHARED_CREDENTIALS_FILE, '[other]\naws_access_key_id = other\naws_secret_access_key = test\n');
  const env = { AWS_SHARED_CREDENTIALS_FILE };
  expect(await command(`${status} --profile other`, { env })).toMatchObject({ exitCode: 0, stderr: '' });
});

test('a bad option is reported as JSON under --json', async () => {
  const { exitCode, stderr } = await command('list Bank --limit 0 --json');
  expect([exitCode, JSON.parse(stderr).error]).toEqual([
    2,
    { code: 'invalid', message: expect.stringMatching(/--limit/) },
  ]);
});

describe('the built command says in one line what to do about', () => {
  const denial = { message: 'User: x is not authorized to perform: ssm:GetParameter on resource: arn:aws:ssm:r:1:p' };
  const noKeys = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };

  test.each([
    ['an unknown application', failure('ParameterNotFound'), {}, 3, /no application named Bank in us-east-1/],
    ['a denied call', failure('AccessDeniedException', denial), {}, 5, /denied ssm:GetParameter on arn.*grantOperate/],
    ['missing credentials', {}, noKeys, 5, /No AWS credentials.*--profile/],
    ['a missing region', {}, { AWS_REGION: undefined, AWS_DEFAULT_REGION: undefined }, 2, /--region/],
  ])('%s', async (_, reply, env, code, text) => {
    const { config } = await stubAws(reply);
    const { exitCode, stderr } = await command(`status Bank --endpoint-url ${config.endpoint}`, { env });
    expect([exitCode, stderr.split('\n')]).toEqual([code, [expect.stringMatching(text)]]);
  });

  test('an unreachable endpoint', async () => {
    // Unit tests are pointed at a loopback port where nothing listens.
    const { exitCode, stderr } = await command('list Bank --json');
    expect([exitCode, JSON.parse(stderr).error.message]).toEqual([6, expect.stringMatching(/reached.*--endpoint-url/)]);
  });
});
