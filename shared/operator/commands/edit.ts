import { editByCommand, forgetByCommand, move } from '../../core/lifecycle/commands.ts';
import { attributesFrom } from '../../core/message/message.ts';
import type { Engine } from '../../engine/engine.ts';
import { readSwitch } from '../../engine/switch.ts';
import type { Edit } from '../../player/api/options.ts';
import { describeSteps } from '../bulk/step-notes.ts';
import { showMessage } from '../queries/show.ts';
import { isSamePayload } from '../rules/resend.ts';
import { applyCommand, type Rule } from './apply.ts';
import { already, type CommandResult, done, hasChanged } from './result.ts';
import { checkUnchanged } from './seen.ts';
import { removeStaleCopies } from './stale-copies.ts';

export interface MessageEdit extends Edit {
  /** From `show`. With it, the edit is refused if the message has changed since. */
  readonly revision?: string | undefined;
  /** The names of `tx.once` steps to clear, so that the next attempt runs them again. */
  readonly forget?: readonly string[] | undefined;
  /** Also replays it. Both happen in one write, so no other command can come between them. */
  readonly replay?: boolean | undefined;
}

export async function editMessage(engine: Engine, id: string, change: MessageEdit, by: string): Promise<CommandResult> {
  const { body = '', attributes = {}, revision } = await showMessage(engine, id);
  const payload = { body: change.body ?? body, attributes: attributesFrom(change.attributes ?? attributes) };
  const { forget = [] } = change;
  const differs = !isSamePayload(payload, { body, attributes });
  const rule: Rule = (current, context) => {
    // The fields that the edit does not set come from our read above, so that read must still be current.
    checkUnchanged(current.message, revision);
    const forgotten = forget.length > 0 ? forgetByCommand(current, forget, by, context) : current;
    // This runs even if nothing is to change, so that a message which cannot be edited is refused.
    const edited = differs || forget.length === 0 ? editByCommand(forgotten, payload, by, context) : forgotten;
    if (!differs && forget.length === 0) return undefined;
    return change.replay ? move(edited, 'input', by, context) : edited;
  };
  const waits = change.replay && !(await readSwitch(engine)).on;
  const { item, ...result } = await applyCommand(engine, id, rule, { seen: change.revision });
  if (!hasChanged(result)) return already('Nothing differs, so nothing was done.');
  if (result.result === 'finishing') return result;
  if (change.replay) await removeStaleCopies(engine, {});
  const sentences = [
    change.replay ? 'Edited and replayed.' : `Edited. It is still ${item?.status}.`,
    differs && 'The original is kept.',
    forget.length > 0 && `Forgotten, so run again: ${forget.map((name) => JSON.stringify(name)).join(', ')}.`,
    describeSteps(item),
    waits && 'It plays once the queue is turned on.',
  ];
  return done(sentences.filter(Boolean).join(' '));
}
