import { useState } from 'preact/hooks';
import type { Preview, Selection } from '../../../../shared/operator/index.ts';
import { counted, figure } from '../../../words.ts';
import type { InputOf } from '../api.ts';
import { Notice, type Parent, Pattern } from '../parts/basics.tsx';
import { ReadingBodies } from '../parts/search.tsx';
import { Loaded } from '../parts/states.tsx';
import { sendCommand, useQuery, useStatus } from '../queries.ts';
import { readsBodies } from '../route.ts';
import { duration, leftOutNote } from '../words.ts';
import { type Answers, Checkbox, Dialog, Field } from './dialog.tsx';

interface Target {
  application: string;
  selection: Selection;
  scheduled?: boolean;
  onCommandSent?(): void;
}

export function ReplayDialog(target: Target) {
  const status = useStatus(target.application).value;
  const rungs = status?.ladder.flatMap(({ queue, name }) => (queue === 'dead' ? [] : [{ queue, name }])) ?? [];
  const to = (answers: Answers) => rungs.find(({ name }) => name === answers('to'))?.queue ?? 'input';
  return (
    <BulkDialog
      {...target}
      verb={target.scheduled ? 'Send' : 'Replay'}
      send={(bulk, answers) => sendCommand('replay', { ...bulk, to: to(answers) })}
    >
      <Field label="Start on" hint="The next attempt is now, and the rest of the ladder follows.">
        <select name="to">
          {rungs.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </Field>
      {status?.on === false && <Notice tone="warn">The queue is off, so nothing plays until it is turned on.</Notice>}
    </BulkDialog>
  );
}

export function DiscardDialog(target: Target) {
  const [erase, setErase] = useState(false);
  return (
    <BulkDialog
      {...target}
      verb="Discard"
      send={(bulk, answers) => sendCommand('discard', { ...bulk, reason: answers('reason') ?? '', erase })}
    >
      <Field label="Reason" hint="Kept in the history. A discarded message can be replayed for the retention period.">
        <input name="reason" required pattern=".*\S.*" maxLength={1000} autocomplete="off" />
      </Field>
      <Checkbox checked={erase} onCheck={setErase}>
        Also erase the body, the steps and the errors. This cannot be undone.
      </Checkbox>
    </BulkDialog>
  );
}

interface Props extends Target, Parent {
  verb: 'Replay' | 'Send' | 'Discard';
  send(bulk: Omit<InputOf<'replay'>, 'to'>, answers: Answers): Promise<unknown>;
}

/** The command uses the preview's selection, so it takes nothing that has changed since it was shown. */
function BulkDialog({ application, selection, onCommandSent, verb, send, children }: Props) {
  const query = useQuery('preview', { application, selection, toReplay: verb !== 'Discard' }, 'once');
  const [limit, setLimit] = useState<number>();
  const [rate, setRate] = useState<number>();
  const searched =
    typeof selection === 'object' && 'filter' in selection && readsBodies(selection.filter) && selection.filter;
  const found = query.value?.total ?? 0;
  const total = Math.min(found, limit ?? found);

  async function confirm(answers: Answers) {
    if (!query.value) return undefined;
    await send({ application, selection: query.value.selection, total, limit, rate }, answers);
    onCommandSent?.();
    return undefined;
  }
  return (
    <Dialog
      title={`${verb} in ${application}`}
      confirm={total > 0 ? `${verb} ${counted(total, 'message')}` : verb}
      danger={verb === 'Discard'}
      disabled={total === 0}
      onConfirm={confirm}
    >
      <div class="preview">
        <Loaded
          query={query}
          doing={searched ? <ReadingBodies application={application} filter={searched} /> : 'Counting the messages'}
        >
          {(preview) => <Causes preview={preview} />}
        </Loaded>
      </div>
      {query.value && <Skipped preview={query.value} />}
      {children}
      {found > 1 && (
        <div class="pair">
          <Field label="At most" hint="Try the oldest few, to check a fix.">
            <Amount placeholder={`All ${figure(found)}`} step="1" onAmount={setLimit} />
          </Field>
          <Field
            label="Per second"
            hint={rate ? `About ${duration((total / rate) * 1000)}.` : 'Go gradually, to spare other services.'}
          >
            <Amount placeholder="Full speed" step="0.01" onAmount={setRate} />
          </Field>
        </div>
      )}
    </Dialog>
  );
}

const Amount = ({ onAmount, ...input }: { placeholder: string; step: string; onAmount(amount?: number): void }) => (
  <input
    {...input}
    type="number"
    min={input.step}
    onInput={({ currentTarget: { valueAsNumber } }) => onAmount(valueAsNumber > 0 ? valueAsNumber : undefined)}
  />
);

const CAUSES_SHOWN = 4;

const Skipped = ({ preview: { changed, leftOut } }: { preview: Preview }) => (
  <>
    {changed.slice(0, CAUSES_SHOWN).map(({ id, message }) => (
      <Notice key={id} tone="warn">
        <strong>{id} is skipped.</strong> {message}
      </Notice>
    ))}
    {changed.length > CAUSES_SHOWN && (
      <Notice tone="warn">{figure(changed.length - CAUSES_SHOWN)} more had changed, and will be skipped.</Notice>
    )}
    {leftOut > 0 && <Notice tone="warn">{leftOutNote(leftOut)}</Notice>}
  </>
);

function Causes({ preview: { groups, total, ungrouped, leftOut } }: { preview: Preview }) {
  if (total === 0 && leftOut > 0) return null;
  if (total === 0) return <p class="hint">No such message is left. Somebody may have dealt with it already.</p>;
  const shown = groups.slice(0, CAUSES_SHOWN);
  const others = shown.reduce((rest, { count }) => rest - count, total);
  const alive = groups.reduce((rest, { dead }) => rest - dead, total - ungrouped);
  return (
    <ul>
      {shown.map(({ key, count, error }) => (
        <li key={key}>
          <b>{figure(count)}</b>{' '}
          <span>
            <Pattern text={error} />
          </span>
        </li>
      ))}
      {others > 0 && (
        <li>
          <b>{figure(others)}</b> <span>with other causes</span>
        </li>
      )}
      {alive > 0 && total > 1 && (
        <li class="muted">
          <b />{' '}
          <span>
            Of these, {figure(alive)} {alive === 1 ? 'is' : 'are'} not dead.
          </span>
        </li>
      )}
    </ul>
  );
}
