import { type CircuitStatus, type Status, statusOfAll } from '../../shared/operator/index.ts';
import type { Exit } from '../exit.ts';
import { ago, duration, errorText } from '../output/format.ts';
import { facts, table } from '../output/table.ts';
import { line } from '../output/terminal.ts';
import type { Session } from '../session.ts';
import { figure } from '../words.ts';

export async function status(session: Session, app: string | undefined, { check }: { check?: boolean }): Promise<Exit> {
  // Reading every application's mappings within Lambda's quota is slow, so only a check waits for that.
  const options = { waitForMappings: check === true || app !== undefined };
  const all =
    app === undefined ? await statusOfAll(session.aws, options) : [await session.operator(app).status(options)];
  await session.answer(app === undefined ? all : all[0], () => {
    if (all.length === 0) return ['No application is deployed here. Check the region and the account.'];
    const blocks = all.map((one) =>
      'error' in one ? [line(`${one.application}: ${one.error.message}`)] : describe(one),
    );
    return blocks.flatMap((block) => ['', ...block]).slice(1);
  });
  const [unread] = all.filter((one) => 'error' in one);
  if (unread) return unread.error.code;
  return check && !all.every((one) => 'healthy' in one && one.healthy) ? 'unhealthy' : 'ok';
}

function describe(status: Status): string[] {
  const { application, on, changed, ladder, fifo, dead, held, parked, oldestWaitMs, warnings } = status;
  const rows = ladder.map(({ queue, name, depth, delayMs, attempts }) =>
    queue === 'dead' ? [name, depth] : [name, depth, attempts, delayMs > 0 ? duration(delayMs) : 'none'],
  );
  const why =
    changed && [changed.reason, changed.messageId && `Message: ${changed.messageId}`].filter(Boolean).join(' ');
  return [
    ...table(['QUEUE', 'MESSAGES', 'ATTEMPTS', 'WAIT'], rows),
    '',
    ...facts({
      Queue: on ? 'on' : `OFF${changed ? `, by ${changed.by}, ${ago(changed.at)}. ${why}` : ''}`,
      Mappings: describeMappings(status),
      'Oldest wait': oldestWaitMs === undefined ? 'none' : duration(oldestWaitMs),
      Dead: dead > 0 ? `${figure(dead)}. See why: sqs-antidote list ${application} --group` : 'none',
      Scheduled: status.scheduled > 0 ? `${status.moreScheduled ? 'over ' : ''}${figure(status.scheduled)}` : undefined,
      Conversations: fifo ? `${figure(held)} held, with ${figure(parked)} parked` : undefined,
    }),
    ...status.circuits.flatMap((circuit) => ['', ...describeCircuit(circuit)]),
    ...warnings.map(({ message }) => line(`Warning: ${message}`)),
  ];
}

function describeCircuit({ name, state, paused, since, cause, lastProbe }: CircuitStatus): string[] {
  const probe = lastProbe && `${ago(lastProbe.at)}, ${lastProbe.id}: ${errorText(lastProbe.error) || 'no result yet'}`;
  return facts({
    Circuit: `${name} is ${cause ? `OPEN, by ${cause.by}` : state}${since === undefined ? '' : `, since ${ago(since)}`}`,
    Cause: cause && [cause.reason, errorText(cause.error)].filter(Boolean).join(' '),
    Paused: figure(paused),
    'Last probe': cause && (probe ?? (cause.byHand ? 'none, as it was opened by hand' : 'none yet')),
  });
}

function describeMappings({ application, mappings }: Status): string {
  const count = (wanted: string) => mappings.filter(({ state }) => state === wanted).length;
  const known = `${count('on')} of ${mappings.length} on${count('changing') > 0 ? ', some changing' : ''}`;
  if (count('unknown') === 0) return known;
  const lead = count('unknown') === mappings.length ? '' : `${known}, ${count('unknown')} `;
  return `${lead}unknown, because Lambda has not answered within its quota. Try: sqs-antidote status ${application}`;
}
