import type { Circuit } from '../../core/model/items.ts';
import { PLAIN_CIRCUIT } from '../../core/retry/circuit-flags.ts';
import { keys } from '../../core/table/keys.ts';
import { readCounts } from '../../engine/counts.ts';
import type { Engine } from '../../engine/engine.ts';
import { readSwitch } from '../../engine/switch.ts';
import { UnitOfWork } from '../../engine/unit-of-work.ts';
import type { CommandResult } from '../commands/result.ts';
import { walkMessages } from '../queries/walk.ts';
import { LISTED_STATUSES } from '../rules/statuses.ts';

/**
 * Runs a command, and adds a note if its name may be misspelt. It is not refused, because the table keeps no list of
 * components, and one that has never failed has left no trace.
 */
export async function withNameCheck(
  engine: Engine,
  name: string,
  run: () => Promise<CommandResult>,
): Promise<CommandResult> {
  const seen = name === PLAIN_CIRCUIT ? [name] : await componentsSeen(engine);
  const { result, message } = await run();
  if (seen.includes(name)) return { result, message };
  const others = seen.length > 0 ? ` Seen: ${seen.join(', ')}.` : '';
  return {
    result,
    message: `${message} No component named ${JSON.stringify(name)} has been seen among the failed or paused messages, so check its spelling.${others}`,
  };
}

const SAMPLE = 1000;

/** The components of the newest listed messages, and those that have paused messages or have failed lately. */
async function componentsSeen(engine: Engine): Promise<string[]> {
  const { ports } = engine;
  const [{ pausedBy = {} }, { circuits = [] }] = await Promise.all([readCounts(ports), readSwitch(engine)]);
  const unit = new UnitOfWork(engine);
  await unit.load(circuits.map(({ name }) => keys.circuit(name)));
  const hasFailed = (circuit: Circuit | undefined) => circuit?.lastError ?? circuit?.open?.error;
  const failing = circuits.map(({ name }) => name).filter((name) => hasFailed(unit.item(keys.circuit(name))));
  const seen = new Set([...Object.keys(pausedBy), ...failing]);
  let read = 0;
  const statuses = LISTED_STATUSES.filter((status) => status !== 'paused');
  for await (const run of walkMessages(ports, statuses, { newestFirst: true, expected: SAMPLE / 10 })) {
    for (const { summary } of run) if (summary.component) seen.add(summary.component);
    read += run.length;
    if (read >= SAMPLE) break;
  }
  return [...seen].sort();
}
