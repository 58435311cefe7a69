import { move } from '../../core/lifecycle/commands.ts';
import { OrderRefusedError } from '../../core/model/errors.ts';
import type { MessageItem } from '../../core/model/items.ts';
import { queueName, type Rung } from '../../core/model/settings.ts';
import { hasRung } from '../../core/retry/ladder.ts';
import type { Engine } from '../../engine/engine.ts';
import { readSwitch } from '../../engine/switch.ts';
import type { BulkOptions } from '../bulk/bulk.ts';
import { addIfRoom } from '../bulk/report.ts';
import type { Selection } from '../bulk/selection.ts';
import { applyToAll } from './apply-to-all.ts';
import { revisionOf, type Seen } from './seen.ts';

export interface MoveOptions extends BulkOptions {
  /** Called with each message that is taken, also beyond those that the report lists. */
  readonly onTaken?: ((message: Seen) => void) | undefined;
}

export async function moveMessages(engine: Engine, selection: Selection, to: Rung, by: string, options: MoveOptions) {
  const { ladder, application } = engine.ports.settings;
  if (!hasRung(ladder, to)) {
    const rungs = ['input', ...ladder.retryQueues.map(({ queue }) => queue)].join(', ');
    throw new OrderRefusedError(`${queueName(application, to)} is not one of this ladder's queues. Use ${rungs}.`);
  }
  const { on } = await readSwitch(engine);
  const taken: Seen[] = [];
  const onChanged = (item: MessageItem) => {
    const message = { id: item.id, revision: revisionOf(item) };
    addIfRoom(taken, message);
    options.onTaken?.(message);
  };
  const report = await applyToAll(
    engine,
    selection,
    { rule: (current, context) => move(current, to, by, context), replays: true, onChanged },
    options,
  );
  return { ...report, taken, queueOff: !on };
}
