import { useState } from 'preact/hooks';
import type { Status } from '../../../../shared/operator/index.ts';
import { call } from '../api.ts';
import { Ago, Notice } from '../parts/basics.tsx';
import { sendCommand, useStatus } from '../queries.ts';
import { Dialog, Field } from './dialog.tsx';

/** With `keep`, a poison message has turned the queue off, and this makes it a person's decision. */
export const TurnOffDialog = ({ application, keep }: { application: string; keep?: boolean }) => (
  <Dialog
    title={`${keep ? 'Keep' : 'Turn'} ${application} off`}
    confirm={keep ? 'Keep it off' : 'Turn off'}
    danger
    onConfirm={(answers) => sendCommand('disableQueue', { application, reason: answers('reason') })}
  >
    <p>No message is played while the queue is off. Sends still succeed, and wait.</p>
    {keep && <p>A responder that deals with the poison message will then leave the queue off.</p>}
    <Field label="Reason" hint="Optional. It is shown here, and announced.">
      <input name="reason" maxLength={1000} autocomplete="off" />
    </Field>
  </Dialog>
);

type Change = Status['changed'];

export const TurnedOff = ({ changed: { by, at, reason } }: { changed: NonNullable<Change> }) => (
  <>
    <strong>
      Turned off by {by}, <Ago at={at} />:
    </strong>{' '}
    {reason}
  </>
);

/** A reason that appears while the dialog is open may go unread. So the first press after it is refused. */
export function TurnOnDialog({ application, changed }: { application: string; changed: Change }) {
  const [read, setRead] = useState(changed);
  const status = useStatus(application).value;
  const latest = status?.on === false && (status.changed?.at ?? 0) > (read?.at ?? 0) ? status.changed : read;

  async function turnOn() {
    const result = await sendCommand('enableQueue', { application, offSince: read?.at });
    const now = result.result === 'not-done' ? await call('status', { application }).catch(() => undefined) : undefined;
    if (now?.on === false) setRead(now.changed);
    return result;
  }
  return (
    <Dialog
      title={`Turn ${application} on`}
      confirm={read === changed ? 'Turn on' : 'Turn on anyway'}
      onConfirm={turnOn}
    >
      {latest && (
        <Notice tone={latest === changed ? 'plain' : 'warn'}>
          <TurnedOff changed={latest} />
        </Notice>
      )}
      <p>The messages that have been waiting will be played. Deal with the cause first.</p>
    </Dialog>
  );
}
