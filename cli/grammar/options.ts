import { type Command, InvalidArgumentError, Option } from 'commander';
import parseDuration from 'parse-duration';
import { LISTED_STATUSES } from '../../shared/operator/browser.ts';

export interface GlobalOptions {
  readonly region?: string;
  readonly profile?: string;
  readonly endpointUrl?: string;
  readonly by?: string;
  readonly json?: boolean;
  readonly yes?: boolean;
}

export interface FilterOptions {
  readonly queue?: string;
  readonly status?: string;
  readonly component?: string;
  readonly conversation?: string;
  readonly kind?: string;
  readonly error?: string;
  readonly search?: string;
  readonly cause?: string;
  readonly where?: string[];
  readonly body?: string;
  /** Both are timestamps: an age has already been subtracted from now. */
  readonly olderThan?: number;
  readonly newerThan?: number;
}

export interface SelectionOptions extends FilterOptions {
  readonly all?: boolean;
}

export interface WaitOptions {
  readonly wait?: boolean;
  /** In milliseconds. */
  readonly timeout?: number;
}

export interface PaceOptions {
  readonly limit?: number;
  readonly rate?: number;
  readonly batchSize?: number;
  readonly dryRun?: boolean;
}

export function count(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Use a whole number of at least 1.');
}

function rate(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('Use a number above 0.');
}

const durationIn = (text: string) => (/^(\d+(\.\d+)? ?[a-z]+ ?)+$/.test(text) ? parseDuration(text) : null);

function duration(text: string): number {
  const ms = durationIn(text);
  if (ms !== null) return ms;
  throw new InvalidArgumentError('Use a time such as 90s or 15m.');
}

/** An age, or a time with its zone. A bare number or a local time could mean several things. */
export function parseTime(text: string): number {
  const age = durationIn(text);
  const time = /^\d{4}-\d\d-\d\d[T ].*(Z|[+-]\d\d:?\d\d)$/.test(text) ? Date.parse(text) : Number.NaN;
  if (age !== null) return Date.now() - age;
  if (!Number.isNaN(time)) return time;
  throw new InvalidArgumentError('Use an age such as 90s, 15m, 2h or 3d, or a time such as 2030-01-31T22:00Z.');
}

/** An unset shell variable would otherwise match every message. */
function text(value: string): string {
  if (value.trim() !== '') return value;
  throw new InvalidArgumentError('It is empty.');
}

export const repeated = (value: string, before: string[] = []): string[] => [...before, value];

export function withFilter(command: Command): Command {
  return command
    .optionsGroup('Filters (all must match):')
    .option('--queue <queue>', 'input, 0 to 4, dead, or a name such as Bank_2', text)
    .option('--status <list>', `any of ${LISTED_STATUSES.join(', ')}, with commas`, text)
    .option('--cause <key>', 'one group of `list --group`', text)
    .option('--component <name>', 'sent to this component', text)
    .option('--conversation <handle>', 'in this conversation', text)
    .option('--kind <kind>', 'how it died, such as rejected, exhausted or outcome-unknown', text)
    .option('--error <text>', 'its last error, its code or its root cause has this text', text)
    .option('--search <words>', 'its id, component, conversation, error or discard reason has each word', text)
    .option('--where <path=value>', 'its JSON body or an attribute has this value (repeatable)', repeated)
    .option('--body <text>', 'its body has this text', text)
    .option('--older-than <age>', 'sent before: 2h, 3d or 2030-01-31T22:00Z', parseTime)
    .option('--newer-than <age>', 'sent since', parseTime)
    .optionsGroup('Options:');
}

export function withSelection(command: Command): Command {
  return withFilter(command.argument('[ids...]', 'message ids').option('--all', 'every dead message'));
}

export function withPace(command: Command): Command {
  return command
    .option('--limit <n>', 'take at most this many messages', count)
    .option('--rate <n>', 'at most this many a second', rate)
    .option('--batch-size <n>', 'how many are under way at once (default: 250)', count)
    .option('--dry-run', 'say what would happen, and change nothing');
}

export function withWait(command: Command): Command {
  return command
    .addOption(new Option('--wait', 'follow them until each has committed or failed again').conflicts('dryRun'))
    .addOption(
      new Option('--timeout <time>', 'wait at most this long (default: 5m)')
        .argParser(duration)
        .implies({ wait: true })
        .conflicts('dryRun'),
    );
}

export function withPaging(command: Command): Command {
  return command
    .option('--limit <n>', 'how many to show (default: 50)', count)
    .option('--cursor <cursor>', 'go on from an earlier page')
    .option('--oldest-first', 'list the oldest first');
}

export function withReason(command: Command): Command {
  return command
    .requiredOption('--reason <text>', 'why, for the history and the event', text)
    .option('--erase', 'also remove the payload and the steps, for good');
}
